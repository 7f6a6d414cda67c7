// One pass over a file that turns its rows into a Table.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "common/load/load.h"
#include "common/load/source.h"

namespace privsq {

// The rows of a file to use, by their number. Null stands for all.
using RowChoice = const std::vector<bool>*;

// Removes from `batch` the rows that are not chosen.
void KeepChosen(RowChoice choice, Batch& batch);

// Field i of `schema` is read from the file's column `columns[i]`.
//
// A cell has one reading, fixed by its own text, the delimiter and the options. Other rows can only
// stop the load: when they show that 1.234 or 1,234 may not mean what it was read as, or that most
// of a column is written in a way that we cannot read.
absl::StatusOr<Loaded> Encode(Source& source, const Schema& schema, std::span<const size_t> columns,
                              RowChoice choice = nullptr);

}  // namespace privsq
