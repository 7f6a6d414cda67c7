// An interior point from a number of rows that hardly grows with the length of the values.
// The claim and its proof are in prefix_point.md.
#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/plan/prefix_plan.h"
#include "server/vault/key_column.h"
#include "server/vault/value_line.h"

namespace privsq {

// One draw: an index, with the log-weights rate * scores[i]. It is the method's only randomness.
using DrawIndex = absl::FunctionRef<size_t(std::span<const int64_t> scores, absl::int128 rate)>;

// A position on `line`, from the rising `counts` of a group's keys. Empty if the method declines.
std::optional<mpz_class> PrefixPoint(const PrefixPlan& plan, const ValueLine& line,
                                     std::span<const KeyTotal> counts, DrawIndex draw);

// The counts of the 2 * `half` rows around `share` (as in Cut) of the way through `sorted`. The
// line's ends stand in for rows before the first and after the last.
std::vector<KeyTotal> CountsAround(const ValueLine& line, std::span<const uint64_t> sorted,
                                   uint64_t share, int64_t half);

}  // namespace privsq
