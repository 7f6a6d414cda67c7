#include "client/learn/rules/conjunction_learner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "client/learn/rules/conjunction_bounds.h"
#include "client/learn/rules/finite_learner.h"

namespace privsq {
namespace {

// Half of a run prunes, and half makes the last choice. These are shares of the first half.
constexpr double kSinglesShare = 0.35;
constexpr double kProbeShare = 0.25;
constexpr double kProbeScoreShare = 0.05;
constexpr double kPairsShare = 0.35;
constexpr double kMostPairs = 50'000;

// A conjunction whose score is known to be at least `score`.
struct Incumbent {
  Expr condition = false;
  std::vector<int> tests;
  int64_t cell = 0;
  double score = 0;
};

Expr CellCondition(const Conjunctions& concepts, const std::vector<int>& set, int64_t cell) {
  if (set.empty()) return cell == 1;
  std::vector<Expr> literals;
  for (size_t i = 0; i < set.size(); ++i) {
    literals.push_back(concepts.tests()[set[i]].literal((cell >> (set.size() - 1 - i) & 1) != 0));
  }
  return All(std::move(literals));
}

// The tests of a group, and the cell of their table that its literals name.
std::pair<std::vector<int>, int64_t> Split(const ConjunctionGroup& group) {
  std::vector<int> tests;
  int64_t cell = 0;
  for (const int32_t literal : group.literals) {
    tests.push_back(literal >> 1);
    cell = 2 * cell + (literal & 1);
  }
  return {std::move(tests), cell};
}

std::vector<Statistic> TablesByLabel(const Conjunctions& concepts,
                                     const std::vector<std::vector<int>>& sets, const Expr& label) {
  const Statistic labels = ByLabel(Count(), label);
  std::vector<Statistic> tables;
  for (const std::vector<int>& set : sets) {
    Statistic& table = tables.emplace_back(concepts.CountOf(set));
    table.filter = labels.filter;
    table.keys.push_back(labels.keys[0]);
  }
  return tables;
}

// The best conjunction of as many of `tests`, from the front, as make a class of `size` statistics.
absl::StatusOr<Incumbent> Probe(Oracle& oracle, const Conjunctions& concepts,
                                std::vector<int> tests, double size, const Expr& label,
                                const Aim& aim) {
  const auto class_of = [&](size_t count) {
    std::vector<ColumnTest> few;
    for (size_t i = 0; i < count; ++i) few.push_back(concepts.tests()[tests[i]]);
    return Conjunctions({}, std::move(few), concepts.width());
  };
  // A table has 2^width cells.
  size = std::min(size, std::ldexp(size, 3 - concepts.width()));
  size_t count = 1;
  while (count < tests.size() && class_of(count + 1).ListSize() <= size) ++count;
  std::sort(tests.begin(), tests.begin() + count);
  const Conjunctions few = class_of(count);
  PRIVSQ_ASSIGN_OR_RETURN(const Chosen best, Choose(oracle, ScoreByAgreement(few.List(), label),
                                                    aim.Part(kProbeShare)));
  Incumbent found{.tests = few.TestsAt(best.index), .cell = best.cell};
  for (int& test : found.tests) test = tests[test];
  found.condition = CellCondition(concepts, found.tests, found.cell);
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> shares,
                          AskShares(oracle, {ByLabel(Count().Where(found.condition), label)},
                                    aim.Part(kProbeScoreShare, 0.25)));
  found.score = shares[0].values[1] - shares[0].values[0] - 2 * shares[0].margin;
  return found.score > 0 ? found : Incumbent();  // Accepting nothing scores exactly 0.
}

// Measures the pairs of `tests`, unless there are too many, or their margins would hide `floor`.
absl::StatusOr<bool> MeasurePairs(Oracle& oracle, const Conjunctions& concepts, const Expr& label,
                                  double floor, double single_margin, const Aim& aim,
                                  ConjunctionBounds& bounds) {
  const std::vector<int> tests = bounds.TestsAbove(floor);
  const double pairs =
      static_cast<double>(tests.size()) * (static_cast<double>(tests.size()) - 1) / 2;
  const double growth = pairs / static_cast<double>(concepts.tests().size());
  const double margin = !aim.is_budget()                    ? single_margin
                        : oracle.dataset().guarantee.pure() ? single_margin * growth
                                                            : single_margin * std::sqrt(growth);
  if (concepts.width() < 3 || pairs < 1 || pairs > kMostPairs || margin >= floor / 2) return false;
  std::vector<std::vector<int>> sets;
  for (size_t i = 0; i < tests.size(); ++i) {
    for (size_t j = i + 1; j < tests.size(); ++j) sets.push_back({tests[i], tests[j]});
  }
  PRIVSQ_ASSIGN_OR_RETURN(
      const std::vector<Answer> answers,
      AskShares(oracle, TablesByLabel(concepts, sets, label), aim.Part(kPairsShare, 0.25)));
  for (size_t i = 0; i < sets.size(); ++i) bounds.AddPair(sets[i][0], sets[i][1], answers[i]);
  return true;
}

absl::StatusOr<Hypothesis> ChooseFromPool(Oracle& oracle, const Conjunctions& concepts,
                                          const Expr& label, const Incumbent& incumbent,
                                          const ConjunctionPool& pool, const Aim& aim) {
  const Hypothesis known{concepts.Of(incumbent.tests, incumbent.cell),
                         std::min(pool.ceiling - incumbent.score, 1.0)};
  if (pool.groups.empty()) return known;
  std::vector<Statistic> counts = {concepts.CountOf({})};
  counts.reserve(pool.groups.size() + 2);
  const Statistic plain = Count();
  for (const ConjunctionGroup& group : pool.groups) {
    const auto [tests, cell] = Split(group);
    counts.push_back(group.all_signs
                         ? concepts.CountOf(tests)
                         : Statistic{plain.value, CellCondition(concepts, tests, cell)});
  }
  counts.push_back(plain.Where(incumbent.condition));
  PRIVSQ_ASSIGN_OR_RETURN(const Chosen best,
                          Choose(oracle, ScoreByAgreement(std::move(counts), label), aim));
  const double excess = best.shortfall + (pool.floor - incumbent.score);
  if (excess >= known.excess) return known;
  if (best.index > pool.groups.size()) return Hypothesis{known.condition, excess};
  if (best.index == 0) return Hypothesis{concepts.Of({}, best.cell), excess};
  const ConjunctionGroup& group = pool.groups[best.index - 1];
  const auto [tests, cell] = Split(group);
  return Hypothesis{concepts.Of(tests, group.all_signs ? best.cell : cell), excess};
}

}  // namespace

absl::StatusOr<Cost> ConjunctionLearner::PriceOfLastChoice(Oracle& oracle, const Expr& label,
                                                           const Aim& aim) const {
  std::vector<int> widest(std::min(concepts_->width(), 3));
  std::iota(widest.begin(), widest.end(), 0);
  // Wider conjunctions stand one to a statistic.
  const double count =
      std::ldexp(concepts_->ListSize(), concepts_->width() > 3 ? concepts_->width() : 0);
  return PriceOfChoice(oracle, ScoreByAgreement({concepts_->CountOf(widest)}, label)[0],
                       std::min(count, static_cast<double>(limits_.pooled)) + 2, aim.Part(0.5));
}

absl::StatusOr<Aim> ConjunctionLearner::PruningAim(Oracle& oracle, const Expr& label,
                                                   const Aim& aim) const {
  if (aim.is_budget() || oracle.extended() == nullptr) return aim.Part(0.5);
  // No guarantee rests on how tight the bounds are, and at the aim's accuracy they would cost far
  // more than the Select that they are meant to shorten.
  PRIVSQ_ASSIGN_OR_RETURN(const Cost last, PriceOfLastChoice(oracle, label, aim));
  return last.loss > 0 ? Aim::Budget(last, aim.failure / 2) : aim.Part(0.5);
}

absl::StatusOr<Hypothesis> ConjunctionLearner::Learn(Oracle& oracle, const Expr& label,
                                                     const Aim& aim) const {
  if (ListsWhole()) return FiniteClassLearner(concepts_).Learn(oracle, label, aim);
  const Conjunctions& concepts = *concepts_;
  // The best disjunction is the complement of the best conjunction for the opposite label.
  const Expr target = concepts.complemented() ? !label : label;
  PRIVSQ_ASSIGN_OR_RETURN(const Aim pruning, PruningAim(oracle, target, aim));

  std::vector<std::vector<int>> sets;
  for (int test = 0; test < concepts.tests().size(); ++test) sets.push_back({test});
  PRIVSQ_ASSIGN_OR_RETURN(
      const std::vector<Answer> singles,
      AskShares(oracle, TablesByLabel(concepts, sets, target), pruning.Part(kSinglesShare, 0.25)));
  ConjunctionBounds bounds(singles, concepts.width());
  PRIVSQ_ASSIGN_OR_RETURN(
      const Incumbent incumbent,
      Probe(oracle, concepts, bounds.TestsByPromise(), limits_.listed, target, pruning));

  bool measured_pairs = false;
  const auto few = static_cast<size_t>(limits_.listed);
  if (bounds.Pool(incumbent.score, few).floor > incumbent.score) {
    PRIVSQ_ASSIGN_OR_RETURN(measured_pairs, MeasurePairs(oracle, concepts, target, incumbent.score,
                                                         singles[0].margin, pruning, bounds));
  }
  const double last_share = measured_pairs || !aim.is_budget() ? 0.5 : 0.5 + kPairsShare / 2;
  return ChooseFromPool(oracle, concepts, target, incumbent,
                        bounds.Pool(incumbent.score, limits_.pooled), aim.Part(last_share));
}

absl::StatusOr<Cost> ConjunctionLearner::Price(Oracle& oracle, const Expr& label,
                                               const Aim& aim) const {
  if (ListsWhole()) return FiniteClassLearner(concepts_).Price(oracle, label, aim);
  if (aim.is_budget()) return aim.budget;
  PRIVSQ_ASSIGN_OR_RETURN(const Cost last, PriceOfLastChoice(oracle, label, aim));
  if (oracle.extended() != nullptr) return Times(last, 2);
  // By Query alone, every pruning step asks for at most this many tables of at most this size.
  const auto tests = static_cast<double>(concepts_->tests().size());
  const double tables = tests + std::min(tests * tests / 2, kMostPairs) +
                        std::ldexp(limits_.listed, std::max(0, concepts_->width() - 3)) + 1;
  PRIVSQ_ASSIGN_OR_RETURN(const Cost table,
                          PriceOfShares(oracle, TablesByLabel(*concepts_, {{0, 1}}, label),
                                        aim.Part(kProbeScoreShare / 2 / tables, 0.25)));
  return Times(last + Times(table, tables), 1);
}

}  // namespace privsq
