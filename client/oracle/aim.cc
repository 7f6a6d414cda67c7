#include "client/oracle/aim.h"

#include <algorithm>
#include <cmath>

namespace privsq {

absl::StatusOr<Aim> Aim::Of(const Spend& spend, const Guarantee& guarantee,
                            std::optional<double> alpha) {
  const double failure = 1 - spend.confidence;
  if (alpha) {
    if (!(*alpha > 0 && *alpha < 1)) {
      return BadInput("alpha is a share of the rows, above 0 and below 1, not ", *alpha);
    }
    const Aim aim = Accuracy(*alpha, failure);
    PRIVSQ_RETURN_IF_ERROR(aim.ToSpend().Validate());
    return aim;
  }
  PRIVSQ_RETURN_IF_ERROR(spend.Validate());
  if (spend.kind == Spend::Kind::kTolerance) return Tolerance(spend.amount, failure);
  if (!spend.is_budget()) return BadInput("a run takes a tolerance or a budget, not a margin");
  PRIVSQ_ASSIGN_OR_RETURN(const Cost budget, spend.Budget(guarantee));
  return Budget({.loss = budget.loss}, failure);
}

Aim Aim::Part(double share, double error_share) const {
  // Shares that total 1 on paper may total a little more in floating point.
  return {kind, kind == Kind::kAccuracy ? amount * error_share : amount,
          budget.Share(share * (1 - 1e-12)), failure * share};
}

Spend Aim::ToSpend() const {
  const Spend spend =
      is_budget() ? Spend::Exactly(budget) : Spend::Tolerance(std::min(amount, 1.0));
  return spend.WithConfidence(1 - failure);
}

double RowsAtLeast(const Dataset& dataset, double failure) {
  return dataset.size.rows - dataset.SizeError(failure);
}

double SignalToNoise(const Dataset& dataset, const Aim& aim) {
  if (!aim.is_budget()) return 40 / aim.amount;
  const double loss = aim.budget.real_loss();
  const double noise = dataset.guarantee.pure() ? std::sqrt(2) / loss : 1 / std::sqrt(2 * loss);
  return std::max(0.0, dataset.size.rows) / (noise * static_cast<double>(dataset.max_rows));
}

bool IsTooSmall(const Dataset& dataset, const Aim& aim) {
  return aim.is_budget() &&
         (SignalToNoise(dataset, aim) < 50 || RowsAtLeast(dataset, aim.failure) <= 0);
}

double RoundedUp(double bound) {
  if (bound <= 0) return 0;
  const double scale = std::pow(10.0, 1 - std::floor(std::log10(bound)));
  return std::ceil(bound * scale * (1 - 1e-9)) / scale;
}

int AffordableRounds(const Dataset& dataset, const Aim& aim) {
  // Noise grows with the rounds under pure epsilon, and with their square root under zCDP.
  const double power = aim.is_budget() && dataset.guarantee.pure() ? 0.4 : 0.5;
  return static_cast<int>(std::clamp(std::pow(SignalToNoise(dataset, aim), power), 4.0, 200.0));
}

Cost Times(const Cost& cost, double count) {
  const double loss = std::ceil(static_cast<double>(cost.loss) * count);
  return {.loss = loss < static_cast<double>(kMaxUnits) ? static_cast<int64_t>(loss) : kMaxUnits};
}

}  // namespace privsq
