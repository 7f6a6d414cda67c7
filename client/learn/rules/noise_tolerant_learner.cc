#include "client/learn/rules/noise_tolerant_learner.h"

#include <algorithm>

namespace privsq {
namespace {

constexpr double kTablesShare = 0.85;

struct Suspect {
  double least_noise;  // The least flip rate at which the literal could be the target's.
  size_t test;
  bool holds;
};

}  // namespace

std::vector<Statistic> NoiseTolerantLearner::Tables(const Expr& label) const {
  std::vector<Statistic> tables;
  for (const ColumnTest& test : tests_) tables.push_back(ByLabel(Count().By(test.key), label));
  return tables;
}

Aim NoiseTolerantLearner::TablesAim(const Aim& aim) const {
  return aim.Part(kTablesShare, 0.9 / (4 * static_cast<double>(tests_.size())));
}

absl::StatusOr<Hypothesis> NoiseTolerantLearner::Learn(Oracle& oracle, const Expr& label,
                                                       const Aim& aim) const {
  const Expr target = disjunctions_ ? !label : label;
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> tables,
                          AskShares(oracle, Tables(target), TablesAim(aim)));
  std::vector<Suspect> suspects;
  double doubt = 0;
  for (size_t test = 0; test < tables.size(); ++test) {
    const double margin = tables[test].margin;
    doubt += 4 * margin;
    for (const bool holds : {false, true}) {
      const double* failing = &tables[test].values[holds ? 0 : 2];
      const double share = failing[0] + failing[1];
      // A literal that almost no row fails makes almost no difference.
      if (share <= 2 * margin) continue;
      const double least_noise = (failing[1] - margin) / share;
      if (least_noise < 0.5) suspects.push_back({least_noise, test, holds});
    }
  }
  std::ranges::stable_sort(suspects, {}, &Suspect::least_noise);

  std::vector<Statistic> prefixes = {Count().Where(false), Count()};
  std::vector<Expr> literals;
  std::vector<bool> used(tests_.size());
  for (const Suspect& suspect : suspects) {
    if (used[suspect.test]) break;  // From here on, no row is accepted.
    used[suspect.test] = true;
    literals.push_back(tests_[suspect.test].literal(suspect.holds));
    prefixes.push_back(Count().Where(All(literals)));
  }
  PRIVSQ_ASSIGN_OR_RETURN(const Chosen best,
                          Choose(oracle, ScoreByAgreement(std::move(prefixes), target),
                                 aim.Part(1 - kTablesShare, 0.1)));

  suspects.resize(std::max(best.index - 1, 0));
  std::ranges::sort(suspects, {}, &Suspect::test);
  literals.clear();
  for (const Suspect& suspect : suspects) {
    literals.push_back(tests_[suspect.test].literal(suspect.holds != disjunctions_));
  }
  return Hypothesis{
      best.index == 0 ? Expr(disjunctions_)
                      : Join(oracle.dataset().schema, literals, disjunctions_),
      std::min(doubt + best.shortfall, 1.0),
      "the labels are those of such a rule, flipped at random at one rate below a half"};
}

absl::StatusOr<Cost> NoiseTolerantLearner::Price(Oracle& oracle, const Expr& label,
                                                 const Aim& aim) const {
  if (aim.is_budget()) return aim.budget;
  PRIVSQ_ASSIGN_OR_RETURN(const Cost tables, PriceOfShares(oracle, Tables(label), TablesAim(aim)));
  PRIVSQ_ASSIGN_OR_RETURN(
      const Cost choice,
      PriceOfChoice(oracle, ScoreByAgreement({Count().Where(tests_.at(0).yes)}, label)[0],
                    static_cast<double>(tests_.size() + 2), aim.Part(1 - kTablesShare, 0.1)));
  return tables + choice;
}

}  // namespace privsq
