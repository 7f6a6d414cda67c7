// A schema as the curator wrote it, which may leave types and bounds to be drafted.
#pragma once

#include <string>
#include <vector>

#include "common/model/schema.h"

namespace privsq {

struct PartialSchema {
  Schema schema;
  std::vector<std::string> untyped;  // Fields with no "type" and no "enum". Strings in `schema`.
};

// Reads a Table Schema.
absl::StatusOr<PartialSchema> ParsePartialSchema(absl::string_view text);

}  // namespace privsq
