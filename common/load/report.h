// What happened to a file's rows. It is exact, so only whoever holds the file may see it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace privsq {

// The cells of one column that met one fate.
struct Mishaps {
  struct Example {
    int64_t line = 0;
    std::string text;
  };
  static constexpr size_t kExamples = 3;

  int64_t count = 0;
  std::vector<Example> examples;  // The first few.

  void Add(int64_t line, absl::string_view cell);
  // Adds cells that stand later in the file.
  void Merge(const Mishaps& later);
};

struct ColumnReport {
  std::string name;
  Mishaps clamped;
  Mishaps made_missing;  // They did not fit. Blanks and declared missing values are not counted.
};

struct LoadReport {
  int64_t rows_read = 0;
  int64_t rows_kept = 0;
  std::vector<ColumnReport> columns;
  std::vector<std::string> notes;  // How the file was read, where that was not plain.

  // With a person column.
  int64_t people = 0;
  int64_t people_cut = 0;  // Who had more rows than the bound.
  int64_t most_rows = 0;   // Of one person, before the bound.
  Mishaps nameless;        // Rows that were dropped for having no id.

  // Whether any value was clamped or made missing.
  bool changed_values() const;
  // Whole lines, safe for a terminal.
  std::string ToString() const;
};

}  // namespace privsq
