// The JSON forms of values, schemas and expressions, which saved files are built from.
#pragma once

#include <string>
#include <vector>

#include "common/model/expr.h"
#include "common/model/schema.h"
#include "nlohmann/json_fwd.hpp"

namespace privsq {

using Json = nlohmann::ordered_json;

// Parses without throwing. The error names the line and column.
absl::StatusOr<Json> ParseJson(absl::string_view text);
// Never throws: bytes that are not UTF-8 are replaced. A negative `indent` gives one line.
std::string DumpJson(const Json& json, int indent = -1);

// Dates become ISO strings and a missing value becomes null.
Json ToJson(const Value& value);
absl::StatusOr<Value> ValueFromJson(const Json& json, Type type);

// A Frictionless Table Schema. A field with no "type" is a string, as in the specification.
Json ToJson(const Schema& schema);
absl::StatusOr<Schema> SchemaFromJson(const Json& json);
absl::StatusOr<Schema> ParseSchema(absl::string_view text);

// A flat list of nodes, in which shared sub-expressions stand once.
Json ToJson(const std::vector<Expr>& expressions);
absl::StatusOr<std::vector<Expr>> ExprsFromJson(const Json& json);

}  // namespace privsq
