// Predictors and regression tables from statistical queries alone. Each run has one price, and
// takes its settings from the noisy size, the schema and the budget.
#pragma once

#include "client/learn/learn.h"

namespace privsq {

// An additive model with a few pairwise terms, and calibrated probabilities. Two classes or more.
absl::StatusOr<LearnResult> LearnBoosted(Oracle& oracle, const LearnRequest& request);

// Each coefficient has an interval, at the request's confidence, for sampling error and noise.
absl::StatusOr<LearnResult> LearnLogistic(Oracle& oracle, const LearnRequest& request);
absl::StatusOr<LearnResult> LearnLinear(Oracle& oracle, const LearnRequest& request);

}  // namespace privsq
