// One draw of the exponential mechanism among all the values of a column.
//
// Scores change only at the values that occur, so the line falls into a few pieces for each. A
// piece is drawn by its length times its weight, and then a position in it. The law is that of a
// draw among all positions, and the time does not grow with their number.
#pragma once

#include <span>

#include "common/model/calls.h"
#include "server/noise/exponential.h"
#include "server/vault/key_column.h"

namespace privsq {

// `totals` rise by key. A score is the total at a value, up to it, or above it, as `rows` says.
Pick DrawValue(const ValueLine& line, std::span<const KeyTotal> totals, ValueCandidates::Rows rows,
               LogWeight rate, Random& random);

// An ample time for that.
double DrawValueNanoseconds(const ValueLine& line, double most_keys);

}  // namespace privsq
