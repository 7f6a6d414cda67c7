#include "client/oracle/steps.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "client/oracle/candidates.h"
#include "common/model/program.h"

namespace privsq {
namespace {

// Of a step's chance of failure, what covers the noise in the table's size.
constexpr double kSizeShare = 0.1;

double RowsOrOne(const Dataset& dataset) { return std::max(1.0, dataset.size.rows); }

// How far a candidate's score moves when each of its cells moves by 1.
double Leverage(const Candidates& group) {
  const bool whole = group.score == Candidates::Score::kTableGap;
  return std::abs(group.weight) * (whole ? static_cast<double>(group.reference.size()) : 1);
}

absl::StatusOr<Spend> SelectSpend(const Dataset& dataset, const Aim& aim) {
  const Spend spend = aim.ToSpend().WithConfidence(1 - aim.failure * (1 - kSizeShare));
  if (aim.kind != Aim::Kind::kAccuracy) return spend;
  const double rows = RowsAtLeast(dataset, aim.failure * kSizeShare);
  if (rows <= 0) return BadInput("the table is too small to promise an accuracy; give a budget");
  return Spend::Margin(aim.amount * rows).WithConfidence(spend.confidence);
}

// The aim for the scores of a choice made by Query: both the pick's and the best may be off.
absl::StatusOr<Aim> ScoreAim(const Schema& schema, const std::vector<Candidates>& candidates,
                             const Aim& aim) {
  PRIVSQ_ASSIGN_OR_RETURN(const ExprType value, TypeOf(schema, candidates[0].statistic.value));
  const double range = std::max(value.high, 0.0) - std::min(value.low, 0.0);
  double leverage = 0;
  for (const Candidates& group : candidates) leverage = std::max(leverage, Leverage(group));
  return aim.Part(1, 1 / (2 * range * leverage));
}

absl::StatusOr<Chosen> ChooseByQuery(Oracle& oracle, const std::vector<Candidates>& candidates,
                                     const Aim& aim) {
  PRIVSQ_ASSIGN_OR_RETURN(const Aim scores, ScoreAim(oracle.dataset().schema, candidates, aim));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> answers,
                          AskShares(oracle, StatisticsOf(candidates), scores));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Pick> best,
                          BestCandidates(candidates, answers, RowsOrOne(oracle.dataset()), 1));
  double error = 0;
  for (size_t i = 0; i < answers.size(); ++i) {
    error = std::max(error, answers[i].margin * Leverage(candidates[i]));
  }
  return Chosen{best[0].index, best[0].cell, 2 * error};
}

}  // namespace

absl::StatusOr<std::vector<Answer>> AskShares(Oracle& oracle, std::vector<Statistic> counts,
                                              const Aim& aim) {
  // A budget buys sums, which the server gives even when the table's size is in doubt.
  const Aim call = aim.is_budget() ? Aim::Budget(aim.budget, aim.failure * (1 - kSizeShare)) : aim;
  PRIVSQ_ASSIGN_OR_RETURN(QueryReply reply, oracle.Query({.statistics = std::move(counts),
                                                          .spend = call.ToSpend(),
                                                          .as_shares = !aim.is_budget()}));
  if (!aim.is_budget()) return std::move(reply.answers);
  const Dataset& dataset = oracle.dataset();
  const double rows = RowsOrOne(dataset);
  const double size_error = dataset.SizeError(aim.failure * kSizeShare);
  for (Answer& answer : reply.answers) {
    for (double& value : answer.values) value /= rows;
    answer.margin = (answer.margin + size_error) / rows;
    answer.noise_scale /= rows;
  }
  return std::move(reply.answers);
}

absl::StatusOr<Cost> PriceOfShares(Oracle& oracle, std::vector<Statistic> counts, const Aim& aim) {
  if (aim.is_budget()) return aim.budget;
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply quote,
                          oracle.Query({.statistics = std::move(counts),
                                        .spend = aim.ToSpend(),
                                        .as_shares = true,
                                        .options = {.validate_only = true}}));
  return quote.receipt.cost;
}

absl::StatusOr<Cost> PriceOfBudget(const Aim& aim) {
  if (aim.is_budget()) return aim.budget;
  return BadInput("this algorithm cannot price an accuracy or a tolerance; give it a budget");
}

absl::StatusOr<Chosen> Choose(Oracle& oracle, std::vector<Candidates> candidates, const Aim& aim) {
  if (candidates.empty()) return BadInput("there is nothing to choose from");
  ExtendedOracle* extended = oracle.extended();
  if (extended == nullptr) return ChooseByQuery(oracle, candidates, aim);
  const double rows = RowsAtLeast(oracle.dataset(), aim.failure * kSizeShare);
  PRIVSQ_ASSIGN_OR_RETURN(const Spend spend, SelectSpend(oracle.dataset(), aim));
  PRIVSQ_ASSIGN_OR_RETURN(const SelectReply reply,
                          extended->Select({.candidates = std::move(candidates), .spend = spend}));
  return Chosen{reply.picks[0].index, reply.picks[0].cell,
                reply.margin > 0 ? reply.margin / std::max(rows, 0.0) : 0};
}

absl::StatusOr<Cost> PriceOfChoice(Oracle& oracle, const Candidates& sample, double count,
                                   const Aim& aim) {
  if (aim.is_budget()) return aim.budget;
  // One group that may fail 1 / count as often needs the same noise as all of them.
  ExtendedOracle* extended = oracle.extended();
  if (extended == nullptr) {
    PRIVSQ_ASSIGN_OR_RETURN(const Aim scores, ScoreAim(oracle.dataset().schema, {sample}, aim));
    PRIVSQ_ASSIGN_OR_RETURN(const Cost one,
                            PriceOfShares(oracle, {sample.statistic}, scores.Part(1 / count)));
    return Times(one, count);
  }
  PRIVSQ_ASSIGN_OR_RETURN(Spend spend, SelectSpend(oracle.dataset(), aim));
  spend.confidence = 1 - std::max((1 - spend.confidence) / count, 1e-15);
  PRIVSQ_ASSIGN_OR_RETURN(
      const SelectReply quote,
      extended->Select(
          {.candidates = {sample, sample}, .spend = spend, .options = {.validate_only = true}}));
  return quote.receipt.cost;
}

}  // namespace privsq
