// Seeded schemas and rows, with every kind of column and the values at their edges.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "common/table/table.h"
#include "tests/support/reference/reference.h"

namespace privsq::testing {

using Rng = std::mt19937_64;

// From `low` to `high`, both included. The same with every standard library.
int64_t Uniform(Rng& rng, int64_t low, int64_t high);
inline bool OneIn(Rng& rng, int64_t n) { return Uniform(rng, 1, n) == 1; }
template <typename T>
T Pick(Rng& rng, const std::vector<T>& items) {
  return items[Uniform(rng, 0, std::ssize(items) - 1)];
}

// Has at least one column of each type and kind, named c0, c1 and so on.
Schema RandomSchema(Rng& rng);

// A value that fits `field`, and is not missing.
Value RandomValue(Rng& rng, const Field& field);

std::vector<Row> RandomRows(Rng& rng, const Schema& schema, int64_t count);

// A table whose row i is rows[picks[i]]. A reference need then evaluate only the few `rows`.
Table TableOfPicks(const Schema& schema, const std::vector<Row>& rows,
                   std::span<const int32_t> picks);

}  // namespace privsq::testing
