#include "client/release/table_releasers.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "client/oracle/steps.h"
#include "client/release/table_fit.h"

namespace privsq {
namespace {

constexpr double kSizeFailure = 0.1;  // The share of the chance of failure for the table's size.

// An accuracy becomes a tolerance for every call.
Aim PerCall(const Aim& aim) {
  return aim.kind == Aim::Kind::kAccuracy ? Aim::Tolerance(aim.amount / 4, aim.failure) : aim;
}

std::vector<AxisSet> SetsOf(const std::map<AxisSet, double>& tables) {
  std::vector<AxisSet> sets;
  for (const auto& [set, weight] : tables) sets.push_back(set);
  return sets;
}

absl::StatusOr<Cost> PriceOfTables(Oracle& oracle, const DenseDomain& domain,
                                   const std::vector<AxisSet>& sets, const Aim& aim) {
  QueryRequest request{.spend = aim.ToSpend(), .options = {.validate_only = true}};
  for (const AxisSet set : sets) request.statistics.push_back(domain.CountBy(set));
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply quote, oracle.Query(request));
  return quote.receipt.cost;
}

// How MWEM divides its aim. The reported error rests on the last two calls alone.
struct MwemPlan {
  MwemPlan(const DenseWorkload& workload, const Dataset& dataset, const Aim& run) {
    // The workload's tables, and what is left of each without one column.
    for (const auto& [set, weight] : workload.tables) {
      for (AxisSet rest = set;; rest &= rest - 1) {
        const AxisSet part = set & ~(rest & -rest);
        if (part != 0) candidates[part] = std::max(candidates[part], weight);
        if (rest == 0) break;
      }
    }
    for (size_t axis = 0; axis < workload.domain.shape().size(); ++axis)
      columns.push_back(AxisSet{1} << axis);
    const Aim aim = PerCall(run);
    rounds = std::min(AffordableRounds(dataset, aim), static_cast<int>(workload.tables.size()));
    first = aim.Part(0.08);
    choice = aim.Part(0.22 / rounds);
    measure = aim.Part(0.65 / rounds);
    last_choice = aim.Part(0.04);
    last_measure = aim.Part(0.01);
    first.failure = choice.failure = measure.failure = aim.failure;
    last_choice.failure = last_measure.failure = aim.failure * (1 - kSizeFailure) / 2;
  }

  std::map<AxisSet, double> candidates;
  std::vector<AxisSet> columns;
  int rounds;
  Aim first, choice, measure, last_choice, last_measure;
};

std::vector<Candidates> Gaps(const DenseDomain& domain, const std::vector<AxisSet>& sets,
                             Candidates::Score score) {
  std::vector<Candidates> gaps;
  for (const AxisSet set : sets) {
    gaps.push_back({domain.CountBy(set), score, std::vector<double>(CellsOf(domain.shape(), set))});
  }
  return gaps;
}

std::vector<Candidates> Against(const TableFit& fit, const std::vector<AxisSet>& sets,
                                std::vector<Candidates> gaps) {
  std::vector<std::vector<double>> counts = fit.Counts(sets);
  for (size_t i = 0; i < gaps.size(); ++i) gaps[i].reference = std::move(counts[i]);
  return gaps;
}

// Finds the workload's worst cell and measures it.
absl::StatusOr<double> BoundError(Oracle& oracle, const DenseWorkload& workload,
                                  const MwemPlan& plan, double failure, TableFit& fit) {
  const std::vector<AxisSet> sets = SetsOf(workload.tables);
  const double rows = fit.rows();
  PRIVSQ_ASSIGN_OR_RETURN(
      const Chosen worst,
      Choose(oracle, Against(fit, sets, Gaps(workload.domain, sets, Candidates::Score::kCellGap)),
             plan.last_choice));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> answers,
                          fit.Measure(oracle, {sets[worst.index]}, plan.last_measure));
  // The references stood on an estimate of the rows.
  const Dataset& dataset = oracle.dataset();
  const double size_error = (std::abs(rows - dataset.size.rows) + dataset.SizeError(failure)) /
                            std::max(RowsAtLeast(dataset, failure), 1.0);
  return std::min(fit.ErrorOn({sets[worst.index]}, answers, dataset, failure) + worst.shortfall +
                      2 * size_error,
                  1.0);
}

}  // namespace

absl::StatusOr<Released> MwReleaser::Run(Oracle& oracle, const Aim& aim) const {
  const std::vector<AxisSet> sets = SetsOf(workload_.tables);
  Aim call = PerCall(aim);
  call.failure *= 1 - kSizeFailure;
  TableFit fit(workload_.domain, oracle.dataset().size);
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> answers, fit.Measure(oracle, sets, call));
  PRIVSQ_RETURN_IF_ERROR(fit.Settle(workload_.progress));
  const double error = fit.ErrorOn(sets, answers, oracle.dataset(), aim.failure * kSizeFailure);
  return Released{std::move(fit).Finish(), error, static_cast<int64_t>(sets.size())};
}

absl::StatusOr<Cost> MwReleaser::Price(Oracle& oracle, const Aim& aim) const {
  if (aim.is_budget()) return aim.budget;
  return PriceOfTables(oracle, workload_.domain, SetsOf(workload_.tables),
                       PerCall(aim).Part(1 - kSizeFailure));
}

absl::StatusOr<Released> MwemReleaser::Run(Oracle& oracle, const Aim& aim) const {
  const MwemPlan plan(workload_, oracle.dataset(), aim);
  TableFit fit(workload_.domain, oracle.dataset().size);
  PRIVSQ_RETURN_IF_ERROR(fit.Measure(oracle, plan.columns, plan.first).status());
  for (int sweep = 0; sweep < 3; ++sweep) fit.Sweep(1);

  const std::vector<AxisSet> sets = SetsOf(plan.candidates);
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply quote,
                          oracle.Query({.statistics = {workload_.domain.CountBy(sets.back())},
                                        .spend = plan.measure.ToSpend(),
                                        .options = {.validate_only = true}}));
  const double noise_in_cell = std::sqrt(2 / M_PI) * quote.answers[0].noise_scale;
  double heaviest = 0;
  for (const auto& [set, weight] : plan.candidates) heaviest = std::max(heaviest, weight);
  std::vector<Candidates> gaps = Gaps(workload_.domain, sets, Candidates::Score::kTableGap);
  for (size_t i = 0; i < sets.size(); ++i) {
    gaps[i].weight = plan.candidates.at(sets[i]) / heaviest;
    gaps[i].offset =
        -gaps[i].weight * noise_in_cell * static_cast<double>(gaps[i].reference.size());
  }
  for (int round = 0; round < plan.rounds; ++round) {
    PRIVSQ_ASSIGN_OR_RETURN(const Chosen worst,
                            Choose(oracle, Against(fit, sets, gaps), plan.choice));
    PRIVSQ_RETURN_IF_ERROR(fit.Measure(oracle, {sets[worst.index]}, plan.measure).status());
    fit.Sweep(1);
  }
  PRIVSQ_RETURN_IF_ERROR(fit.Settle(workload_.progress));
  PRIVSQ_ASSIGN_OR_RETURN(const double error,
                          BoundError(oracle, workload_, plan, aim.failure * kSizeFailure, fit));
  return Released{std::move(fit).Finish(), error, plan.rounds};
}

absl::StatusOr<Cost> MwemReleaser::Price(Oracle& oracle, const Aim& aim) const {
  if (aim.is_budget()) return aim.budget;
  const DenseDomain& domain = workload_.domain;
  const MwemPlan plan(workload_, oracle.dataset(), aim);
  const std::vector<AxisSet> sets = SetsOf(plan.candidates);
  const AxisSet largest =
      std::ranges::max(sets, {}, [&](AxisSet set) { return CellsOf(domain.shape(), set); });
  // Every round is priced as the last, which has the most candidates and may fail least often.
  PRIVSQ_ASSIGN_OR_RETURN(const Cost first,
                          PriceOfTables(oracle, domain, plan.columns, plan.first));
  PRIVSQ_ASSIGN_OR_RETURN(
      const Cost choice,
      PriceOfChoice(oracle, Gaps(domain, {largest}, Candidates::Score::kCellGap)[0],
                    static_cast<double>(sets.size()), plan.last_choice));
  PRIVSQ_ASSIGN_OR_RETURN(const Cost measure,
                          PriceOfTables(oracle, domain, {largest}, plan.last_measure));
  return Times(first + Times(choice + measure, plan.rounds + 1), 1);
}

}  // namespace privsq
