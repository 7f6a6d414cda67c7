// Chooses how each cube is counted: by bits, as a histogram, or by summing down a wider histogram
// that serves several cubes. A histogram costs about the same whatever its size, while it stays in
// cache, so one of four columns gives six two-way tables for the price of one.
#pragma once

#include <cstdint>
#include <vector>

#include "common/scan/batch.h"

namespace privsq::scan {

// Adds the wider cubes to `batch`, and returns the cubes to count. Every other is a part of one.
std::vector<int32_t> Cover(Batch& batch);

// How many counts of bits one cell of `measure` takes.
int BitCountsACell(const Batch& batch, const Measure& measure);

}  // namespace privsq::scan
