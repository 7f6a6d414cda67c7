// Scores the candidates of a Select from answers that the caller holds.
#pragma once

#include <vector>

#include "common/model/calls.h"

namespace privsq {

std::vector<Statistic> StatisticsOf(const std::vector<Candidates>& candidates);

// The `picks` highest scores, best first and the first among equals. `scale` times an answer is
// the statistic's sum.
absl::StatusOr<std::vector<Pick>> BestCandidates(const std::vector<Candidates>& candidates,
                                                 const std::vector<Answer>& answers, double scale,
                                                 int picks);

}  // namespace privsq
