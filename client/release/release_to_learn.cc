#include "client/release/release_to_learn.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "client/oracle/candidates.h"
#include "client/oracle/restricted_oracle.h"
#include "client/release/release_oracle.h"

namespace privsq {
namespace {

constexpr size_t kWidestParity = 16;

Aim SharesAim(const Aim& aim) { return aim.Part(0.04, 1.0 / 16); }
Aim ReleaseAim(const Aim& aim) { return aim.Part(0.48, 0.25); }

}  // namespace

absl::StatusOr<Hypothesis> ReleaseToLearn::Learn(Oracle& oracle, const Expr& label,
                                                 const Aim& aim) const {
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Statistic> counts, ListConcepts(*concepts_));
  const Expr target = concepts_->complemented() ? !label : label;
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> labels,
                          AskShares(oracle, {ByLabel(Count(), target)}, SharesAim(aim)));
  const double margin = labels[0].margin;
  const double too_rare = 2 * (aim.is_budget() ? margin : SharesAim(aim).amount);
  std::vector<Answer> scores(counts.size());
  double error = 0;
  for (const bool value : {false, true}) {
    const double share = labels[0].values[value];
    if (share <= too_rare) {
      error += std::max(share + margin, 0.0);
      continue;
    }
    RestrictedOracle rows(oracle, value ? target : !target,
                          {{share}, margin, labels[0].noise_scale});
    PRIVSQ_ASSIGN_OR_RETURN(const Released released, releaser_->Run(rows, ReleaseAim(aim)));
    ReleaseOracle known(released.release);
    PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> answers,
                            AskShares(known, counts, Aim::Tolerance(1)));
    for (size_t i = 0; i < answers.size(); ++i) {
      scores[i].values.resize(answers[i].values.size());
      for (size_t cell = 0; cell < answers[i].values.size(); ++cell) {
        scores[i].values[cell] += (value ? share : -share) * answers[i].values[cell];
      }
    }
    error += std::min(share, 1.0) * released.error + margin;
  }
  const double excess = std::min(2 * error, 1.0);
  if (scores[0].values.empty()) return Hypothesis{concepts_->At(0, 0), excess};
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Pick> best,
                          BestCandidates(ScoreByAgreement(counts, target), scores, 1, 1));
  return Hypothesis{concepts_->At(best[0].index, best[0].cell), excess};
}

absl::StatusOr<Cost> ReleaseToLearn::Price(Oracle& oracle, const Expr& label,
                                           const Aim& aim) const {
  if (aim.is_budget()) return aim.budget;
  PRIVSQ_ASSIGN_OR_RETURN(const Cost shares,
                          PriceOfShares(oracle, {ByLabel(Count(), label)}, SharesAim(aim)));
  // The rarest label that is released costs the most.
  const double margin = SharesAim(aim).amount;
  RestrictedOracle rarest(oracle, label, {{2 * margin}, margin});
  PRIVSQ_ASSIGN_OR_RETURN(const Cost release, releaser_->Price(rarest, ReleaseAim(aim)));
  return Times(shares + Times(release, 2), 1);
}

absl::StatusOr<ParityAnswer> ParityFromConjunctions(const Release& release, double error,
                                                    const std::vector<Expr>& conditions) {
  if (conditions.size() > kWidestParity) {
    return BadInput("a parity of more than ", kWidestParity,
                    " conditions cannot be told from conjunctions");
  }
  std::vector<Statistic> conjunctions;
  for (uint32_t subset = 1; subset >> conditions.size() == 0; ++subset) {
    std::vector<Expr> parts;
    for (size_t i = 0; i < conditions.size(); ++i) {
      if ((subset >> i & 1) != 0) parts.push_back(conditions[i]);
    }
    conjunctions.push_back(Count().Where(All(std::move(parts))));
  }
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<std::vector<double>> counts,
                          release.Answer(conjunctions));
  double sign = 1;
  for (uint32_t subset = 1; subset <= counts.size(); ++subset) {
    sign += std::pow(-2.0, std::popcount(subset)) * counts[subset - 1][0] / release.size();
  }
  return ParityAnswer{(1 + sign) / 2, (std::pow(3.0, conditions.size()) - 1) / 2 * error};
}

}  // namespace privsq
