#include "common/load/report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/model/printable.h"

namespace privsq {
namespace {

void Describe(const std::string& column, const Mishaps& mishaps, absl::string_view fate,
              std::string& out) {
  if (mishaps.count == 0) return;
  absl::StrAppend(&out, "  ", Printable(column), ": ", mishaps.count,
                  mishaps.count == 1 ? " value " : " values ", fate);
  absl::string_view lead = " (";
  for (const Mishaps::Example& example : mishaps.examples) {
    absl::StrAppend(&out, lead, "line ", example.line, ": ", Quoted(example.text));
    lead = ", ";
  }
  out += ")\n";
}

}  // namespace

void Mishaps::Add(int64_t line, absl::string_view cell) {
  if (count++ < kExamples) examples.push_back({line, std::string(cell.substr(0, 100))});
}

void Mishaps::Merge(const Mishaps& later) {
  count += later.count;
  for (const Example& example : later.examples) {
    if (examples.size() < kExamples) examples.push_back(example);
  }
}

bool LoadReport::changed_values() const {
  return std::any_of(columns.begin(), columns.end(), [](const ColumnReport& column) {
    return column.clamped.count + column.made_missing.count > 0;
  });
}

std::string LoadReport::ToString() const {
  std::string out = absl::StrCat("Read ", rows_read, rows_read == 1 ? " row" : " rows");
  if (people > 0) absl::StrAppend(&out, " of ", people, people == 1 ? " person" : " people");
  out += ".\n";
  if (people_cut > 0) {
    absl::StrAppend(&out, "  Dropped ", rows_read - rows_kept - nameless.count, " rows of the ",
                    people_cut, " who had more than --max-rows (the most was ", most_rows,
                    "); kept ", rows_kept, ".\n");
  }
  if (nameless.count > 0) {
    absl::StrAppend(&out, "  Dropped ", nameless.count, nameless.count == 1 ? " row" : " rows",
                    " with no value in the person column, the first on line ",
                    nameless.examples[0].line, ".\n");
  }
  for (const std::string& note : notes) absl::StrAppend(&out, "  ", Printable(note), "\n");
  for (const ColumnReport& column : columns) {
    Describe(column.name, column.clamped, "clamped to the bounds", out);
    Describe(column.name, column.made_missing, "did not fit and became missing", out);
  }
  return out;
}

}  // namespace privsq
