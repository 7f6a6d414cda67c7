#include "client/learn/rules/learner.h"

#include <utility>

namespace privsq {

absl::StatusOr<Cost> Learner::Price(Oracle& /*oracle*/, const Expr& /*label*/,
                                    const Aim& aim) const {
  return PriceOfBudget(aim);
}

Statistic ByLabel(const Statistic& count, const Expr& label) {
  return count.Where(!IsNull(label)).By(IsTrue(label));
}

std::vector<Candidates> ScoreByAgreement(std::vector<Statistic> counts, const Expr& label) {
  // One value for all candidates: a row moves every score the same way, which Select charges less
  // for. It is missing where the label is.
  const Expr sign = If(IsNull(label), Value(), If(label, 1, -1));
  std::vector<Candidates> candidates;
  candidates.reserve(counts.size());
  for (Statistic& count : counts) {
    count.value = sign;
    candidates.push_back({.statistic = std::move(count)});
  }
  return candidates;
}

}  // namespace privsq
