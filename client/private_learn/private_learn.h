// `privsq learn point`, `privsq learn threshold`, and any learner with --semi-supervised.
#pragma once

#include <functional>

#include "client/learn/learn.h"

namespace privsq {

// Each takes the method that needs the fewest rows, unless the request names one:
//
//   point       proper, improper, stable (needs delta), or with public points, cover
//   threshold   exponential, prefix (needs delta), or with public points, cover
//
// Given a budget, they reach what error they can. Given `alpha` or a tolerance, they pay the least
// that reaches it. The notes say how many rows each method needs. A run whose promise would be no
// better than guessing is refused, unless the request names its method.
absl::StatusOr<LearnResult> LearnPoint(Oracle& oracle, const LearnRequest& request);
absl::StatusOr<LearnResult> LearnThreshold(Oracle& oracle, const LearnRequest& request);

using BaseLearner = std::function<absl::StatusOr<LearnResult>(Oracle&, const LearnRequest&)>;

// Opens a view in which a privately chosen concept has labelled a sample of all the rows, and runs
// `learn` on it, with `semi_supervised` off. The concepts are the learner's own for point,
// threshold and stump. For the others they are intervals of the one ordered feature, or else
// stumps.
absl::StatusOr<LearnResult> LearnSemiSupervised(Oracle& oracle, const LearnRequest& request,
                                                const BaseLearner& learn);

}  // namespace privsq
