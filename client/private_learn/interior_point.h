// Two reductions to an interior point that relabel or rewrite rows by their ranks. No oracle allows
// that, so they run on values that the caller holds. They show that learning thresholds is at least
// as hard as an interior point, and that an interior point needs more rows as its domain grows.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "common/model/status.h"
#include "common/table/table.h"

namespace privsq {

// From a table with the integer "x" and the boolean "y", the t of a rule x <= t.
using ThresholdLearner = std::function<absl::StatusOr<int64_t>(const Table&)>;

// Labels the lower half of `values` true, with ties broken by random low bits. A threshold that
// errs on fewer than half of those rows, rounded down, lies among them. An added value adds one row
// and changes at most one label, so an epsilon-private learner makes this 3 epsilon-private.
absl::StatusOr<int32_t> InteriorPointByLearning(std::span<const int32_t> values,
                                                const ThresholdLearner& learn, uint64_t seed);

using StringSolver = std::function<absl::StatusOr<std::string>(const std::vector<std::string>&)>;

// The step of the log* lower bound: an interior point of n values from 0 to `last`, by a solver for
// n + 1 strings of `last` letters. It draws a random string, and for each value x one that agrees
// with it in the first x letters. It returns how many letters the solver's answer shares with the
// first string. An interior answer shares at least the least x. It shares more than the greatest x
// only by revealing a letter that one row alone holds, which a private solver does with probability
// at most e^epsilon / 94 + delta. So each row fewer costs an exponential in the domain's size.
absl::StatusOr<int32_t> InteriorPointByLongerStrings(std::span<const int32_t> values, int32_t last,
                                                     const StringSolver& solve, uint64_t seed);

}  // namespace privsq
