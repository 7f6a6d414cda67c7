#include "client/learn/rules/finite_learner.h"

#include <algorithm>

namespace privsq {

absl::StatusOr<Hypothesis> FiniteClassLearner::Learn(Oracle& oracle, const Expr& label,
                                                     const Aim& aim) const {
  PRIVSQ_ASSIGN_OR_RETURN(std::vector<Statistic> counts, ListConcepts(*concepts_));
  const Expr target = concepts_->complemented() ? !label : label;
  PRIVSQ_ASSIGN_OR_RETURN(const Chosen best,
                          Choose(oracle, ScoreByAgreement(std::move(counts), target), aim));
  return Hypothesis{concepts_->At(best.index, best.cell), std::min(best.shortfall, 1.0)};
}

absl::StatusOr<Cost> FiniteClassLearner::Price(Oracle& oracle, const Expr& label,
                                               const Aim& aim) const {
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Statistic> counts, ListConcepts(*concepts_));
  return PriceOfChoice(oracle, ScoreByAgreement({counts.back()}, label)[0],
                       static_cast<double>(counts.size()), aim);
}

}  // namespace privsq
