#include "client/release/distinguishers.h"

#include <algorithm>
#include <cmath>

#include "client/oracle/mixture_oracle.h"

namespace privsq {
namespace {

Aim SearchAim(const Aim& aim) { return aim.Part(0.7, 0.5); }
Aim LearnerAim(const Aim& aim) { return SearchAim(aim).Part(0.5, 0.5); }
Aim MeasureAim(const Aim& aim) { return aim.Part(0.3, 0.25); }

// The one of `conditions` with the largest measured gap, given that the class's largest true gap is
// within `shortfall` of one of theirs.
absl::StatusOr<Disagreement> Largest(Oracle& data, Oracle& guess,
                                     const std::vector<Expr>& conditions, double shortfall,
                                     const Aim& aim) {
  const std::vector<Statistic> counts = FiniteClass(conditions).List();
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> guessed,
                          AskShares(guess, counts, Aim::Tolerance(1)));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> measured,
                          AskShares(data, counts, MeasureAim(aim)));
  size_t best = 0;
  double bound = 0;
  const auto gap = [&](size_t i) { return std::abs(measured[i].values[0] - guessed[i].values[0]); };
  for (size_t i = 0; i < counts.size(); ++i) {
    if (gap(i) > gap(best)) best = i;
    bound = std::max(bound, gap(i) + measured[i].margin);
  }
  return Disagreement{conditions[best],           guessed[best].values[0],
                      measured[best].values[0],   measured[best].margin,
                      measured[best].noise_scale, std::min(bound + shortfall, 1.0)};
}

// An upper bound for any `count` conditions.
absl::StatusOr<Cost> PriceOfMeasuring(Oracle& data, int count, const Aim& aim) {
  const Field& field = data.dataset().schema.fields.at(0);
  const Expr open_question = Hash(Col(field.name), {.a_high = 1}, 1) == 0;
  PRIVSQ_ASSIGN_OR_RETURN(const Cost one, PriceOfShares(data, {Count().Where(open_question)},
                                                        MeasureAim(aim).Part(1.0 / count)));
  return Times(one, count);
}

}  // namespace

absl::StatusOr<Disagreement> ClassDistinguisher::Distinguish(Oracle& data, Oracle& guess,
                                                             const Aim& aim) const {
  PRIVSQ_ASSIGN_OR_RETURN(std::vector<Statistic> counts, ListConcepts(*concepts_));
  PRIVSQ_ASSIGN_OR_RETURN(std::vector<Answer> guessed, AskShares(guess, counts, Aim::Tolerance(1)));
  const double rows = std::max(data.dataset().size.rows, 1.0);
  std::vector<Candidates> gaps;
  for (size_t i = 0; i < counts.size(); ++i) {
    for (double& share : guessed[i].values) share *= rows;
    gaps.push_back(
        {std::move(counts[i]), Candidates::Score::kCellGap, std::move(guessed[i].values)});
  }
  const Aim search = SearchAim(aim);
  // The references stand on the noisy size.
  const double size_error =
      data.extended() == nullptr ? 0 : data.dataset().SizeError(search.failure / 10) / rows;
  PRIVSQ_ASSIGN_OR_RETURN(const Chosen best, Choose(data, std::move(gaps), search));
  return Largest(data, guess, {concepts_->At(best.index, best.cell)},
                 best.shortfall + 2 * size_error, aim);
}

absl::StatusOr<Cost> ClassDistinguisher::Price(Oracle& data, Oracle& guess, const Aim& aim) const {
  if (aim.is_budget()) return aim.budget;
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Statistic> counts, ListConcepts(*concepts_));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> last,
                          AskShares(guess, {counts.back()}, Aim::Tolerance(1)));
  PRIVSQ_ASSIGN_OR_RETURN(
      const Cost search,
      PriceOfChoice(data, {counts.back(), Candidates::Score::kCellGap, last[0].values},
                    static_cast<double>(counts.size()), SearchAim(aim)));
  PRIVSQ_ASSIGN_OR_RETURN(const Cost measuring, PriceOfMeasuring(data, 1, aim));
  return search + measuring;
}

absl::StatusOr<Disagreement> LearnToDistinguish::Distinguish(Oracle& data, Oracle& guess,
                                                             const Aim& aim) const {
  MixtureOracle mixture(data, guess);
  PRIVSQ_ASSIGN_OR_RETURN(const Hypothesis more,
                          learner_->Learn(mixture, mixture.is_private(), LearnerAim(aim)));
  PRIVSQ_ASSIGN_OR_RETURN(const Hypothesis fewer,
                          learner_->Learn(mixture, !mixture.is_private(), LearnerAim(aim)));
  return Largest(data, guess, {more.condition, fewer.condition},
                 2 * std::max(more.excess, fewer.excess), aim);
}

absl::StatusOr<Cost> LearnToDistinguish::Price(Oracle& data, Oracle& guess, const Aim& aim) const {
  if (aim.is_budget()) return aim.budget;
  MixtureOracle mixture(data, guess);
  PRIVSQ_ASSIGN_OR_RETURN(const Cost learning,
                          learner_->Price(mixture, mixture.is_private(), LearnerAim(aim)));
  PRIVSQ_ASSIGN_OR_RETURN(const Cost measuring, PriceOfMeasuring(data, 2, aim));
  return Times(learning, 2) + measuring;
}

}  // namespace privsq
