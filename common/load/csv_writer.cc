#include "common/load/csv_writer.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "common/load/text.h"
#include "common/model/files.h"

namespace privsq {
namespace {

std::string CsvCell(const Value& value) {
  if (IsMissing(value)) return "";
  const auto* raw = std::get_if<std::string>(&value);
  if (raw == nullptr) return ToString(value);
  const std::string text = Guarded(*raw);
  // Every delimiter is quoted, since a spreadsheet may split on any of them.
  if (text.find_first_of(",;\t|\"\r\n") == std::string::npos && Trim(text) == text) return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

// Turns the last comma of the line that begins at `start` into a line feed.
void EndLine(size_t start, std::string& out) {
  // A line of nothing but commas would be skipped as empty.
  if (out.find_first_not_of(',', start) == std::string::npos) out.insert(start, "\"\"");
  if (out.back() == ',') out.pop_back();
  out += '\n';
}

}  // namespace

std::string CsvLine(std::span<const Value> values) {
  std::string line;
  for (const Value& value : values) absl::StrAppend(&line, CsvCell(value), ",");
  EndLine(0, line);
  return line;
}

std::string CsvHeader(const Schema& schema) {
  std::vector<Value> names;
  names.reserve(schema.fields.size());
  for (const Field& field : schema.fields) names.emplace_back(field.name);
  return CsvLine(names);
}

void AppendCsvRows(const Schema& schema, std::span<const Cells> columns, std::string& out) {
  const size_t rows = columns.empty() ? 0 : columns[0].size();
  // Columns of few values are spelled once for each value.
  std::vector<std::vector<std::string>> spelled(columns.size());
  std::vector<int64_t> lowest(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const Field& field = schema.fields[i];
    if (field.open()) continue;
    lowest[i] = field.lowest_rank();
    const uint64_t span = static_cast<uint64_t>(field.highest_rank()) - lowest[i];
    for (int64_t step = 0; span < rows && step <= span; ++step) {
      spelled[i].push_back(CsvCell(field.ValueOfRank(lowest[i] + step)));
    }
  }
  for (size_t row = 0; row < rows; ++row) {
    const size_t start = out.size();
    for (size_t i = 0; i < columns.size(); ++i) {
      const Cells& cells = columns[i];
      if (cells.is_missing(row)) {
        // An empty cell.
      } else if (!spelled[i].empty()) {
        out += spelled[i][cells.ranks[row] - lowest[i]];
      } else {
        const Field& field = schema.fields[i];
        out +=
            CsvCell(field.open() ? Value(cells.texts[row]) : field.ValueOfRank(cells.ranks[row]));
      }
      out += ',';
    }
    EndLine(start, out);
  }
}

std::string ToCsv(const Table& table) {
  constexpr int64_t kStep = 16384;
  std::string out = CsvHeader(table.schema());
  std::vector<Cells> columns(table.schema().fields.size());
  for (int64_t first = 0; first < table.rows(); first += kStep) {
    for (int i = 0; i < columns.size(); ++i) {
      columns[i] = table.Read(i, first, std::min(kStep, table.rows() - first));
    }
    AppendCsvRows(table.schema(), columns, out);
  }
  return out;
}

absl::Status WriteCsv(const Table& table, const std::filesystem::path& path) {
  return WriteFile(path, ToCsv(table));
}

}  // namespace privsq
