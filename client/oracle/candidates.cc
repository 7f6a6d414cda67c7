#include "client/oracle/candidates.h"

#include <algorithm>
#include <cmath>

namespace privsq {

std::vector<Statistic> StatisticsOf(const std::vector<Candidates>& candidates) {
  std::vector<Statistic> statistics;
  statistics.reserve(candidates.size());
  for (const Candidates& group : candidates) statistics.push_back(group.statistic);
  return statistics;
}

absl::StatusOr<std::vector<Pick>> BestCandidates(const std::vector<Candidates>& candidates,
                                                 const std::vector<Answer>& answers, double scale,
                                                 int picks) {
  struct Scored {
    double score;
    int32_t index;
    int32_t cell;
  };
  std::vector<Scored> scored;
  for (int32_t index = 0; index < candidates.size(); ++index) {
    const Candidates& group = candidates[index];
    const std::vector<double>& values = answers[index].values;
    const bool gap = group.score != Candidates::Score::kCell;
    if (group.reference.size() != values.size() && (gap || !group.reference.empty())) {
      return BadInput("candidate ", index + 1, " has ", values.size(), " cells but ",
                      group.reference.size(), " reference values");
    }
    const bool whole = group.score == Candidates::Score::kTableGap;
    if (whole) scored.push_back({group.offset, index, 0});
    for (int32_t cell = 0; cell < values.size(); ++cell) {
      const double sum =
          values[cell] * scale - (group.reference.empty() ? 0 : group.reference[cell]);
      const double score = group.weight * (gap ? std::abs(sum) : sum);
      if (whole) {
        scored.back().score += score;
      } else {
        scored.push_back({score + group.offset, index, cell});
      }
    }
  }
  if (picks < 1 || picks > scored.size()) {
    return BadInput("cannot pick ", picks, " of ", scored.size(), " candidates");
  }
  std::partial_sort(
      scored.begin(), scored.begin() + picks, scored.end(), [](const Scored& a, const Scored& b) {
        return std::tie(b.score, a.index, a.cell) < std::tie(a.score, b.index, b.cell);
      });
  std::vector<Pick> best(picks);
  for (int i = 0; i < picks; ++i) best[i] = {.index = scored[i].index, .cell = scored[i].cell};
  return best;
}

}  // namespace privsq
