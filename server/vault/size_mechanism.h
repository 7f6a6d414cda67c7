// Releases the number of rows that scans see.
//
// Neighbours: add or remove one person, with at most k = max_rows rows.
// Claim: plan.cost(), as rho-zCDP or, on a pure dataset, as epsilon-DP.
// Proof: the integer rows * 2^shift moves by at most d = k * 2^shift. Discrete Gaussian noise then
// costs d^2 / (2 scale^2), and discrete Laplace noise d / scale. SizePlan rounds the scale up, in
// exact arithmetic, until that is within the cost.
#pragma once

#include "common/table/table.h"
#include "server/noise/random.h"
#include "server/plan/size_plan.h"

namespace privsq {

// Fails only if `random` does.
absl::StatusOr<NoisySize> RunSize(const SizePlan& plan, const Table& table, Random& random);

}  // namespace privsq
