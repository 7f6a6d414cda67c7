#include "server/draft/columns.h"

#include <algorithm>

#include "common/model/limits.h"

namespace privsq {
namespace {

absl::StatusOr<std::vector<std::string>> HeaderOf(const Layout& layout,
                                                  const std::optional<PartialSchema>& declared) {
  if (!layout.header.empty()) return layout.header;
  std::vector<std::string> numbered;
  for (size_t i = 1; i <= layout.width; ++i) numbered.push_back(absl::StrCat("column", i));
  if (!declared) return numbered;

  std::vector<std::string> names;
  for (const Field& field : declared->schema.fields) names.push_back(field.name);
  const auto is_numbered = [&numbered](const std::string& name) {
    return std::count(numbered.begin(), numbered.end(), name) != 0;
  };
  if (std::all_of(names.begin(), names.end(), is_numbered)) return numbered;
  if (names.size() == layout.width) return names;
  return BadInput("it has ", layout.width, " columns and the schema has ", names.size(),
                  "; with --no-header, list them all in order, or name them column1, column2 ...");
}

}  // namespace

absl::StatusOr<Columns> MatchColumns(const Layout& layout,
                                     const std::optional<PartialSchema>& declared,
                                     const std::string& person) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<std::string> header, HeaderOf(layout, declared));
  Columns columns;
  if (declared) {
    columns.partial = *declared;
  } else if (header.size() > limits::kColumns) {
    return BadInput("it has more than ", limits::kColumns, " columns; pick some with --schema");
  } else {
    // NA is left out: it is also Namibia, and among numbers it becomes missing anyway.
    columns.partial.schema.missing_values = {"",     "?",    "N/A", "n/a", "#N/A",
                                             "NULL", "null", "NaN", "\\N"};
    for (const std::string& cell : header) {
      const std::string name = NameInHeader(cell);
      if (name.empty()) continue;
      columns.partial.schema.fields.push_back({.name = name});
      columns.partial.untyped.push_back(name);
    }
  }
  for (const Field& field : columns.partial.schema.fields) {
    PRIVSQ_ASSIGN_OR_RETURN(columns.places.emplace_back(), FindColumn(header, field.name));
  }
  if (!person.empty()) {
    const absl::StatusOr<size_t> place = FindColumn(header, person);
    if (!place.ok()) return Within("--person", place.status());
    columns.person = *place;
  }
  return columns;
}

}  // namespace privsq
