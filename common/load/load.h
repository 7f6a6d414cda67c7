// Reads a data file against a schema: CSV or Parquet, plain or in gzip, or "-" for standard input.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/load/options.h"
#include "common/load/report.h"
#include "common/table/table.h"

namespace privsq {

struct LoadRequest {
  std::filesystem::path file;
  ReadOptions options;
  // Unless `options.header` says otherwise, a file that starts with data has these columns, in
  // this order.
  Schema schema;
  // The columns to read; the file need have no others. All of the schema's if absent.
  std::optional<std::vector<std::string>> columns;
  bool allow_missing = false;  // No field of the table is `required`.
  LoadProgress progress;
};

struct Loaded {
  Table table;  // The columns asked for, in the schema's order; the rows in the file's.
  LoadReport report;
};

absl::StatusOr<Loaded> LoadFile(const LoadRequest& request);

}  // namespace privsq
