#include "client/synth/meter.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace privsq::synth {

Prices::Prices(const Dataset& dataset)
    : pure(dataset.guarantee.pure()), max_rows(static_cast<double>(dataset.max_rows)) {}

double Prices::Noise(double loss) const {
  return max_rows * (pure ? std::sqrt(2.0) / loss : 1 / std::sqrt(2 * loss));
}

double Prices::ScorePerNat(double loss) const {
  return 2 * max_rows / (pure ? loss : std::sqrt(8 * loss));
}

double Prices::Deviations(double cells, double failure) const {
  return pure ? std::log(2 * cells / failure) / std::sqrt(2.0)
              : std::sqrt(2 * std::log(2 * cells / failure));
}

std::vector<double> ClipToTotal(std::vector<double> counts, double total) {
  std::vector<double> falling = counts;
  std::ranges::sort(falling, std::greater());
  double excess = -total, shift = 0;
  for (size_t kept = 0; kept < falling.size() && (kept == 0 || falling[kept] > shift); ++kept) {
    excess += falling[kept];
    shift = excess / static_cast<double>(kept + 1);
  }
  for (double& count : counts) count = std::max(count - shift, 0.0);
  return counts;
}

Spend Meter::Take(double loss) {
  const Cost cost = {.loss = std::min(static_cast<int64_t>(loss * kLossUnits), left_.loss)};
  left_ = left_ - cost;
  return Spend::Exactly(cost);
}

absl::StatusOr<NoisyCounts> Meter::Measure(std::vector<Key> keys, double loss) {
  PRIVSQ_ASSIGN_OR_RETURN(
      QueryReply reply,
      oracle_.Query({.statistics = {{.keys = std::move(keys)}}, .spend = Take(loss)}));
  Answer& answer = reply.answers.front();
  // The fit divides by the noise. A public table has none, so it is trusted as far as the budget
  // would allow, and no count is trusted to less than half a row.
  const double noise = answer.noise_scale > 0 ? answer.noise_scale : prices_.Noise(loss);
  return NoisyCounts{std::move(answer.values), std::max(noise, 0.5)};
}

}  // namespace privsq::synth
