// What a statement does to its noisy answers. It is post-processing, so it costs nothing.

#include <algorithm>
#include <map>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "client/sql/statement.h"
#include "client/stats/formula.h"

namespace privsq::sql {
namespace {

// The summary's columns and then the totals, by the expressions that stand for them.
class Answers {
 public:
  Answers(const Summary& summary, ResultTable table)
      : table_(std::move(table)), rows_(table_.rows()) {
    for (const GroupBy& key : summary.keys) keys_.push_back(key.value);
    for (size_t i = 0; i < summary.aggregates.size(); ++i) {
      places_[AggregateColumn(i).node().name] = keys_.size() + i;
    }
    std::iota(rows_.begin(), rows_.end(), 0);
  }

  // The rows that are kept, in order.
  std::vector<size_t>& rows() { return rows_; }

  void AddColumn(const Expr& name, ResultColumn column) {
    places_[name.node().name] = table_.columns.size();
    table_.columns.push_back(std::move(column));
  }

  // One value for each of `rows`.
  ResultColumn Evaluate(const Expr& expr, bool noisy, const std::vector<size_t>& rows) const {
    std::vector<Expr> inputs = keys_;
    std::vector<size_t> places(keys_.size());
    std::iota(places.begin(), places.end(), 0);
    for (const std::string& name : ColumnsOf(expr)) {
      if (const auto place = places_.find(name); place != places_.end()) {
        inputs.push_back(Col(name));
        places.push_back(place->second);
      }
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (SameExpr(expr, inputs[i])) return Pick(table_.columns[places[i]], rows);
    }
    Formula formula = *Formula::Create(expr, inputs);
    std::vector<Estimate> values(inputs.size());
    ResultColumn column{.noisy = noisy};
    for (const size_t row : rows) {
      for (size_t i = 0; i < places.size(); ++i) values[i] = table_.columns[places[i]].At(row);
      column.Add(formula.Evaluate(values));
    }
    return column;
  }

  // One value for each row of the summary, kept or not.
  ResultColumn Evaluate(const Expr& expr) const {
    std::vector<size_t> all(table_.rows());
    std::iota(all.begin(), all.end(), 0);
    return Evaluate(expr, true, all);
  }

 private:
  static ResultColumn Pick(const ResultColumn& column, const std::vector<size_t>& rows) {
    ResultColumn picked{.noisy = column.noisy, .counts = column.counts};
    for (auto part : {&ResultColumn::values, &ResultColumn::lows, &ResultColumn::highs}) {
      if ((column.*part).empty()) continue;
      (picked.*part).reserve(rows.size());
      for (const size_t row : rows) (picked.*part).push_back((column.*part)[row]);
    }
    return picked;
  }

  ResultTable table_;
  std::vector<size_t> rows_;
  std::vector<Expr> keys_;
  absl::flat_hash_map<std::string, size_t> places_;
};

ResultColumn Totals(const Statement::Total& total, Answers& answers) {
  const ResultColumn values = answers.Evaluate(total.value);
  std::vector<std::vector<Value>> parts(values.values.size());
  for (const Expr& key : total.partition) {
    const ResultColumn column = answers.Evaluate(key);
    for (size_t row = 0; row < parts.size(); ++row) parts[row].push_back(column.values[row]);
  }
  const std::array<Expr, 2> terms = {Col("sum"), Col("next")};
  Formula add = *Formula::Create(terms[0] + terms[1], terms);
  std::map<std::vector<Value>, Estimate> sums;
  for (const size_t row : answers.rows()) {
    if (IsMissing(values.values[row])) continue;
    Estimate& sum = sums[parts[row]];
    sum = IsMissing(sum.value) ? values.At(row) : add.Evaluate(std::array{sum, values.At(row)});
  }
  ResultColumn column{.noisy = true};
  for (const std::vector<Value>& part : parts) column.Add(sums[part]);
  return column;
}

}  // namespace

ResultTable Shape(const Statement& statement, ResultTable table) {
  Answers answers(statement.summary, std::move(table));
  std::vector<size_t>& rows = answers.rows();
  if (statement.having) {
    const ResultColumn kept = answers.Evaluate(*statement.having);
    std::erase_if(rows, [&](size_t row) { return AsNumber(kept.values[row]) != 1; });
  }
  for (size_t i = 0; i < statement.totals.size(); ++i) {
    answers.AddColumn(TotalColumn(i), Totals(statement.totals[i], answers));
  }
  for (auto order = statement.order.rbegin(); order != statement.order.rend(); ++order) {
    const std::vector<Value> values = answers.Evaluate(order->value).values;
    std::ranges::stable_sort(rows, [&](size_t a, size_t b) {
      const bool by_null = IsMissing(values[a]) || IsMissing(values[b]);
      const bool reversed = by_null ? order->nulls_first : order->descending;
      return SqlOrder(values[reversed ? b : a], values[reversed ? a : b]) < 0;
    });
  }
  rows.erase(rows.begin(), rows.begin() + std::min(statement.offset, rows.size()));
  rows.resize(std::min(statement.limit, rows.size()));

  ResultTable shaped;
  for (const auto& [name, value] : statement.outputs) {
    const bool noisy = value.noisy && value.type != Type::kString;
    shaped.columns.push_back(answers.Evaluate(value.expr, noisy, rows));
    shaped.columns.back().name = name;
  }
  return shaped;
}

}  // namespace privsq::sql
