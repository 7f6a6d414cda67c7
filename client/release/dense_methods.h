// The release methods `mw`, `mwem` and `from-learner`, from a user's request.
#pragma once

#include <map>

#include "client/release/dense_domain.h"
#include "client/release/methods.h"

namespace privsq {

absl::StatusOr<ReleaseResult> ReleaseByWeights(Oracle& oracle, const ReleaseRequest& request);

// The tables that the request's `way`, `target` and `tables` name, with their weights.
absl::StatusOr<std::map<AxisSet, double>> TablesOf(const DenseDomain& domain,
                                                   const ReleaseRequest& request);

}  // namespace privsq
