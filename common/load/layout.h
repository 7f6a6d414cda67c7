// Finds the table in a file's first lines: its delimiter, any title above it, and its header.
//
// None of this lets one row change how another is read. Every row of the file must then split into
// the same number of cells, so a guess that is not the writer's own dialect stops the load, as do
// two guesses that fit equally well.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/load/options.h"

namespace privsq {

// What the caller knows of the columns.
struct Expected {
  // The header must have some of these. If there are none, the header's own names become public,
  // and it must be plain that it is not a row.
  std::vector<std::string> names;
  // A file that has none of `names`, and this many columns, has no header. 0 if it may not.
  size_t headerless_width = 0;
};

struct Layout {
  char delimiter = ',';
  int64_t skipped_lines = 0;  // Above the header, or above the first row if there is none.
  int64_t first_line = 1;     // Of the rows.
  size_t width = 0;           // Of every row.
  // As written, without empty cells at its end. Empty if there is none.
  std::vector<std::string> header;
};

// `head` is whole records from the start of the file.
absl::StatusOr<Layout> FindLayout(absl::string_view head, const ReadOptions& options,
                                  const Expected& expected);

// The column of `header` that `name` means: the one spelled the same, or else the same but for
// letter case, or else but for spaces and punctuation. An error if there is none, or several.
absl::StatusOr<size_t> FindColumn(const std::vector<std::string>& header, absl::string_view name);

// A column's name as its header cell gives it.
std::string NameInHeader(absl::string_view cell);

// Where the line after the first `lines` lines of `text` starts.
size_t SkipLines(absl::string_view text, int64_t lines);

}  // namespace privsq
