// Releases the common values of a column, or its one clear winner, with no public list of values.
//
// Neighbours: add or remove one person, with at most k = max_rows rows.
// Claim: delta-approximate rho-zCDP, for plan.cost(). Noise Z is discrete Gaussian with
// k^2 / (2 sigma^2) <= rho, and the threshold t has k * P(k + Z >= t) <= delta.
//
// Proof, common values: at most k values occur in only one of the two tables, each at most k times,
// so but for delta none of them reaches t. The counts of the others move by at most k in L2, and
// the reply is a function of their noisy counts. Missing cells are never counted.
//
// Proof, winner: the lead is the largest count less the second largest, with absent values at 0 and
// ties going to the lesser value. Added rows raise both by 0 to k, so the lead moves by at most k.
// If the two tables have the same winner, the reply is a function of the noisy lead. If not, the
// added rows overturned a lead of at most k and left one of at most k, so but for delta both
// replies are empty. An empty table has no winner, and its neighbours' leads are at most k.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "common/table/table.h"
#include "server/noise/random.h"
#include "server/plan/frequent_plan.h"

namespace privsq {

// Fails only if `random` does.
absl::StatusOr<FrequentReply> RunFrequent(const FrequentPlan& plan, const Table& table,
                                          Random& random);

// The common values among `counts`, which the caller has tallied: each value that occurs, once.
// Its time is not padded.
absl::StatusOr<FrequentReply> ReleaseCommon(const FrequentPlan& plan,
                                            std::vector<std::pair<Value, int64_t>> counts,
                                            Random& random);

}  // namespace privsq
