#include "common/load/load.h"

#include "common/load/encode.h"

namespace privsq {
namespace {

absl::StatusOr<Loaded> Load(const LoadRequest& request) {
  const std::vector<Field>& fields = request.schema.fields;
  std::vector<bool> wanted(fields.size(), !request.columns);
  for (const std::string& name : request.columns.value_or(std::vector<std::string>())) {
    PRIVSQ_ASSIGN_OR_RETURN(const int index, request.schema.Find(name));
    wanted[index] = true;
  }
  Expected expected{.headerless_width = fields.size()};
  for (const Field& field : fields) expected.names.push_back(field.name);
  PRIVSQ_ASSIGN_OR_RETURN(Source source, Source::Open(request.file, request.options, expected,
                                                      std::nullopt, request.progress));
  const Layout& layout = source.layout();
  if (layout.header.empty() && layout.width != fields.size()) {
    return BadInput("it has ", layout.width, " columns and the schema has ", fields.size(),
                    "; give it a header line that names them");
  }

  Schema schema{.missing_values = request.schema.missing_values};
  std::vector<size_t> columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!wanted[i]) continue;
    schema.fields.push_back(fields[i]);
    schema.fields.back().required &= !request.allow_missing;
    columns.push_back(i);
    if (layout.header.empty()) continue;
    PRIVSQ_ASSIGN_OR_RETURN(columns.back(), FindColumn(layout.header, fields[i].name));
  }
  if (columns.empty()) {  // A table needs a column to have rows.
    schema.fields.push_back({.name = "first column"});
    columns.push_back(0);
  }
  return Encode(source, schema, columns);
}

}  // namespace

absl::StatusOr<Loaded> LoadFile(const LoadRequest& request) {
  absl::StatusOr<Loaded> loaded = Load(request);
  if (!loaded.ok()) return InFile(request.file, loaded.status());
  return loaded;
}

}  // namespace privsq
