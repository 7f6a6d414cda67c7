// Matches a schema and a person column to a file's columns. Sees the layout, and no row.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "common/load/layout.h"
#include "server/draft/partial_schema.h"

namespace privsq {

struct Columns {
  PartialSchema partial;       // As declared, or else an untyped field for each named column.
  std::vector<size_t> places;  // In the file, for each field.
  std::optional<size_t> person;
};

// The columns of a file with no header are the schema's in order, or column1, column2 and so on.
absl::StatusOr<Columns> MatchColumns(const Layout& layout,
                                     const std::optional<PartialSchema>& declared,
                                     const std::string& person);

}  // namespace privsq
