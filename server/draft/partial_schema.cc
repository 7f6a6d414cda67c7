#include "server/draft/partial_schema.h"

#include "common/model/json.h"
#include "nlohmann/json.hpp"

namespace privsq {

absl::StatusOr<PartialSchema> ParsePartialSchema(absl::string_view text) {
  PRIVSQ_ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  PartialSchema partial;
  PRIVSQ_ASSIGN_OR_RETURN(partial.schema, SchemaFromJson(json));
  for (size_t i = 0; i < partial.schema.fields.size(); ++i) {
    const Field& field = partial.schema.fields[i];
    if (!json["fields"][i].contains("type") && field.open() && !field.max_length) {
      partial.untyped.push_back(field.name);
    }
  }
  return partial;
}

}  // namespace privsq
