#include "client/cli/result_output.h"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "client/cli/terminal.h"
#include "client/stats/text.h"
#include "common/load/csv_writer.h"
#include "common/model/json.h"

namespace privsq::cli {
namespace {

using Align = TextTable::Align;

std::string IntervalHeading(double confidence) {
  return absl::StrFormat("%.10g%% interval", 100 * confidence);
}

bool HasIntervals(const ResultColumn& column) {
  return column.noisy && column.lows != column.highs;
}

bool HasText(const ResultColumn& column) {
  return std::ranges::any_of(column.values,
                             [](const Value& value) { return TypeOf(value) == Type::kString; });
}

// A result may have millions of values, so only text goes through the JSON library.
void AppendJson(const Value& value, std::string& out) {
  const std::optional<Type> type = TypeOf(value);
  out += type == Type::kString || type == Type::kDate ? DumpJson(ToJson(value)) : ToString(value);
}

void AppendJson(const ResultColumn& column, size_t row, std::string& out) {
  if (!column.noisy) return AppendJson(column.values[row], out);
  AppendJson(column.values[row], out += "{\"value\":");
  AppendJson(column.lows[row], out += ",\"low\":");
  AppendJson(column.highs[row], out += ",\"high\":");
  out += '}';
}

}  // namespace

void PrintTable(const ResultTable& table, double confidence) {
  TextTable text;
  const ResultColumn* bars = nullptr;
  std::vector<bool> intervals;
  for (const ResultColumn& column : table.columns) {
    text.AddColumn(column.name, HasText(column) ? Align::kLeft : Align::kRight);
    intervals.push_back(HasIntervals(column));
    if (intervals.back()) text.AddColumn(IntervalHeading(confidence));
    if (bars == nullptr && column.counts && table.rows() > 1) bars = &column;
  }
  double most = 0;
  if (bars != nullptr) {
    text.AddColumn("");
    for (const Value& value : bars->values) most = std::max(most, AsNumber(value).value_or(0));
  }
  for (size_t row = 0; row < table.rows(); ++row) {
    std::vector<std::string> cells;
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const Estimate estimate = table.columns[i].At(row);
      cells.push_back(ValueText(estimate));
      if (intervals[i]) cells.push_back(IntervalText(estimate));
    }
    if (most > 0) cells.push_back(Bar(AsNumber(bars->values[row]).value_or(0) / most));
    text.AddRow(std::move(cells));
  }
  text.Print();
  if (table.rows() == 0) PrintLine("(no rows)");
}

void PrintTableDownwards(const ResultTable& table, size_t labels, double confidence) {
  TextTable text;
  for (size_t i = 0; i < labels; ++i) text.AddColumn(table.columns[i].name);
  text.AddColumn("statistic");
  text.AddColumn("value", Align::kRight);
  if (std::ranges::any_of(table.columns, HasIntervals)) text.AddColumn(IntervalHeading(confidence));
  for (size_t row = 0; row < table.rows(); ++row) {
    std::vector<std::string> names;
    for (size_t i = 0; i < labels; ++i) names.push_back(ToString(table.columns[i].values[row]));
    for (size_t i = labels; i < table.columns.size(); ++i) {
      const Estimate estimate = table.columns[i].At(row);
      if (IsMissing(estimate.value)) continue;
      std::vector<std::string> cells = std::exchange(names, std::vector<std::string>(labels));
      cells.insert(cells.end(),
                   {table.columns[i].name, ValueText(estimate), IntervalText(estimate)});
      text.AddRow(std::move(cells));
    }
  }
  text.Print();
}

void PrintCsv(const ResultTable& table) {
  std::vector<Value> cells;
  for (const ResultColumn& column : table.columns) {
    cells.emplace_back(column.name);
    if (column.noisy) cells.insert(cells.end(), {column.name + "_low", column.name + "_high"});
  }
  std::cout << CsvLine(cells);
  for (size_t row = 0; row < table.rows(); ++row) {
    cells.clear();
    for (const ResultColumn& column : table.columns) {
      cells.push_back(column.values[row]);
      if (column.noisy) cells.insert(cells.end(), {column.lows[row], column.highs[row]});
    }
    std::cout << CsvLine(cells);
  }
}

std::string TablesJson(const std::vector<ResultTable>& tables) {
  std::string out = "[";
  for (const ResultTable& table : tables) {
    out += out.size() == 1 ? "[" : ",[";
    std::vector<std::string> starts;
    for (const ResultColumn& column : table.columns) {
      starts.push_back(absl::StrCat(starts.empty() ? "{" : ",", DumpJson(column.name), ":"));
    }
    for (size_t row = 0; row < table.rows(); ++row) {
      if (row > 0) out += ',';
      for (size_t i = 0; i < starts.size(); ++i)
        AppendJson(table.columns[i], row, out += starts[i]);
      out += '}';
    }
    out += ']';
  }
  return out + "]";
}

}  // namespace privsq::cli
