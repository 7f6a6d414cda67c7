// Tells headers, titles and rows apart. Each check only ever refuses a file.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/load/batch.h"

namespace privsq {

// Whether a cell of `row` is a number or a date, or stands again lower in its column.
bool HasValues(const Batch& sample, size_t row);

// Column names are public, so this refuses a line that HasValues. With `need_proof`, it also
// refuses one that does not stand out from the rows below it in three columns, or in all if there
// are fewer. That is a heuristic: a row that is unlike every other in that many columns passes.
absl::Status CheckHeader(const Batch& sample, size_t header, bool need_proof);

// Refuses a line of units, or a second line of names, below the header.
absl::Status CheckBelowHeader(const Batch& sample, size_t header);

// For a file with no header. Refuses a first row that may be a title.
absl::Status CheckFirstRow(const Batch& sample, size_t row);

absl::Status NotUtf8(int64_t line);

}  // namespace privsq
