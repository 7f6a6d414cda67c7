// Releases points of given rank in each group.
//
// Neighbours: add or remove one person, with at most k = max_rows rows.
// Claim: plan.cost(), as rho-zCDP or, on a pure dataset, as epsilon-DP. The prefix method is
// delta-approximate rho-zCDP.
// Proof: rank_cut.md and prefix_point.md.
#pragma once

#include "common/table/table.h"
#include "server/noise/random.h"
#include "server/plan/quantile_plan.h"

namespace privsq {

// Fails only if `random` does.
absl::StatusOr<QuantileReply> RunQuantile(const QuantilePlan& plan, const Table& table,
                                          Random& random);

}  // namespace privsq
