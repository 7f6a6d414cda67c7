#include "server/plan/query_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "common/model/limits.h"
#include "server/plan/calibrate.h"
#include "server/plan/design.h"
#include "server/plan/measurement.h"

namespace privsq {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// What a request's Spend comes to, and what the old size says.
struct Terms {
  Goal goal;
  int64_t loss = 0;      // For a budget.
  double share = 0;      // Of the rows, if that is how the error is limited.
  double load_unit = 0;  // The Cost::loss of a load of 1.
  double size_failure = 0;
  double least_rows = 0;
  double most_rows = 0;
};

absl::StatusOr<Terms> TermsOf(const Dataset& dataset, const QueryRequest& request,
                              const Batch& batch) {
  const Spend& spend = request.spend;
  Terms terms = {.load_unit = batch.tails.Raise(static_cast<double>(dataset.max_rows)) /
                              batch.tails.power() * kLossUnits,
                 .size_failure = kSizeFailureShare * (1 - spend.confidence)};
  const double size_error = SizeMargin(dataset, terms.size_failure);
  terms.least_rows = dataset.size.rows - size_error;
  terms.most_rows = std::max(dataset.size.rows + size_error, 1.0);
  terms.goal.old_size_error = terms.least_rows > 0 ? size_error : kInfinity;
  if (spend.is_budget()) {
    PRIVSQ_ASSIGN_OR_RETURN(const Cost budget, spend.Budget(dataset.guarantee));
    if (budget.loss <= 0) return BadInput("the budget is too small to buy anything; spend more");
    terms.loss = budget.loss;
    terms.goal.load = static_cast<double>(budget.loss) / terms.load_unit;
    return terms;
  }
  // No price lies outside these, and they keep the arithmetic finite.
  const bool is_margin = spend.kind == Spend::Kind::kMargin;
  const double amount = std::clamp(spend.amount / (is_margin ? batch.widest : 1), 1e-30, 1e30);
  terms.goal.error = terms.goal.error_on_old_size = amount;
  if (is_margin && !request.as_shares) return terms;
  PRIVSQ_RETURN_IF_ERROR(RowsBehindTolerance(dataset, terms.size_failure).status());
  terms.share = amount;
  terms.goal.error *= terms.least_rows;
  terms.goal.error_on_old_size *= request.as_shares ? dataset.size.rows : terms.least_rows;
  return terms;
}

// How far below the table's rows a fresh size may fall, at the scale that the design asks for.
double FreshSizeError(const Design& design, const Terms& terms, Tails& tails) {
  return design.size_use.fresh_scale * tails.Quantile(tails.RiskOf(terms.size_failure));
}

// The least price at which every margin is within its target.
absl::StatusOr<int64_t> PriceOf(const Design& design, const Terms& terms, bool as_shares,
                                Batch& batch) {
  // Shares are of the fresh size, so its noise also shrinks the error that they allow.
  const double shrinkage = as_shares ? terms.share * FreshSizeError(design, terms, batch.tails) : 0;
  double stretch = kInfinity;
  for (size_t member = 0; member < design.errors.size(); ++member) {
    const ErrorBound& error = design.errors[member];
    const double target = batch.wanted[member].target;
    stretch = std::min(stretch, (design.size_use.error * target - error.fixed_margin) /
                                    (error.margin + shrinkage * target));
  }
  // Covers the rounding of the measurement's multipliers and scale.
  stretch *= 1 - 0x1p-13;
  const double loss = std::ceil(terms.load_unit * design.root.load / batch.tails.Raise(stretch));
  if (!(stretch > 0 && loss <= kMaxUnits)) {
    return NotEnoughBudget("no budget is enough for that accuracy; allow a larger error");
  }
  return std::max<int64_t>(static_cast<int64_t>(loss), 1);
}

// An estimate in steps of a statistic's grid, and its bounds, as the analyst gets them.
struct Output {
  double unit = 1;
  double centre = 0;
  double low = 0;
  double high = 0;
  double margin = 0;
  double deviation = 0;
};

}  // namespace

struct QueryPlan::State {
  // Margins, noise scales and the tolerance, for a table of `rows`, which may be in doubt.
  QueryReply Frame(double rows) const {
    QueryReply reply = {.receipt = receipt};
    reply.receipt.tolerance = rows > 0 ? error / rows : kInfinity;
    reply.answers.reserve(wanted_of.size());
    for (const int32_t member : wanted_of) {
      const Output& output = outputs[member];
      const double range = (output.high - output.low) * output.unit;
      const double scale = output.unit / (as_shares ? rows : 1);
      reply.answers.push_back(
          as_shares && rows <= 0
              ? Answer{.margin = range, .noise_scale = range}
              : Answer{.margin = output.margin * scale, .noise_scale = output.deviation * scale});
    }
    return reply;
  }

  Program program;
  Measurement measurement;
  std::vector<Output> outputs;     // For each distinct statistic.
  std::vector<int32_t> wanted_of;  // For each statistic of the request.
  bool as_shares = false;
  Receipt receipt;
  double error = 0;        // The largest margin / range, in rows.
  double quoted_rows = 0;  // What a tolerance, and a share, are safe to be taken of.
  std::optional<double> fresh_scale;
};

absl::StatusOr<QueryPlan> QueryPlan::Create(const Dataset& dataset, const QueryRequest& request) {
  PRIVSQ_RETURN_IF_ERROR(request.spend.Validate());
  if (dataset.max_rows < 1 || dataset.max_rows > limits::kRowsPerPerson) {
    return absl::InternalError("the dataset's limit on the rows of a person is out of range");
  }
  const double noise_failure = (1 - kSizeFailureShare) * (1 - request.spend.confidence);
  PRIVSQ_ASSIGN_OR_RETURN(Batch batch, Batch::Create(dataset, request, noise_failure));
  PRIVSQ_ASSIGN_OR_RETURN(Terms terms, TermsOf(dataset, request, batch));
  Design design =
      Design::Create(batch, terms.goal, request.as_shares, dataset.size, terms.most_rows);
  if (terms.loss == 0) {
    PRIVSQ_ASSIGN_OR_RETURN(terms.loss, PriceOf(design, terms, request.as_shares, batch));
  }
  PRIVSQ_ASSIGN_OR_RETURN(Measurement measurement,
                          Measurement::Create(std::move(design.root), dataset, terms.loss));

  const double stretch = measurement.stretch();
  std::vector<Output> outputs;
  outputs.reserve(design.errors.size());
  double error = 0;
  double error_by_target = 0;
  for (const ErrorBound& bound : design.errors) {
    const Wanted& wanted = batch.wanted[outputs.size()];
    const double margin = stretch * bound.margin + bound.fixed_margin;
    const double deviation = stretch * bound.deviation;
    outputs.push_back(
        {wanted.tally.grid.unit, wanted.centre, static_cast<double>(wanted.low),
         static_cast<double>(wanted.high), margin,
         std::sqrt(deviation * deviation + bound.fixed_deviation * bound.fixed_deviation)});
    error = std::max(error, margin / wanted.range());
    error_by_target = std::max(error_by_target, margin / wanted.target);
  }

  Receipt receipt = {.cost = {terms.loss},
                     .size = dataset.size,
                     .data_version = dataset.version,
                     .strategy = std::move(design.description),
                     .independent_cost = {terms.loss}};
  if (!absl::StartsWith(receipt.strategy, kDirectName)) {
    Goal same = terms.goal;
    if (std::exchange(same.load, 0) > 0) same.error = same.error_on_old_size = error_by_target;
    const double loss = terms.load_unit * IndependentLoad(batch, same, request.as_shares);
    receipt.independent_cost.loss =
        static_cast<int64_t>(std::min<double>(std::ceil(loss), kMaxUnits));
  }

  const bool fresh = design.size_use.kind == SizeUse::Kind::kFresh;
  double rows = terms.least_rows;
  if (request.as_shares) {
    rows = fresh ? rows - stretch * FreshSizeError(design, terms, batch.tails) : dataset.size.rows;
  }
  return QueryPlan(std::make_shared<State>(
      State{std::move(batch.program), std::move(measurement), std::move(outputs),
            std::move(batch.wanted_of), request.as_shares, std::move(receipt), error, rows,
            fresh ? std::optional(stretch * design.size_use.fresh_scale) : std::nullopt}));
}

Cost QueryPlan::cost() const { return state_->receipt.cost; }
const Program& QueryPlan::program() const { return state_->program; }
const Measurement& QueryPlan::measurement() const { return state_->measurement; }
QueryReply QueryPlan::Quote() const { return state_->Frame(state_->quoted_rows); }

QueryReply QueryPlan::ReplyFrom(std::span<const absl::int128> noisy) const {
  const State& state = *state_;
  Estimates estimates(state.outputs.size() + 1);
  state.measurement.Estimate(noisy, estimates);
  const NoisySize size =
      state.fresh_scale ? NoisySize{estimates.back()[0], *state.fresh_scale} : state.receipt.size;

  const double rows = size.rows >= 1 ? size.rows : 0;
  QueryReply reply = state.Frame(state.as_shares ? rows : state.quoted_rows);
  if (size.scale < reply.receipt.size.scale) reply.receipt.size = size;
  for (size_t index = 0; index < reply.answers.size(); ++index) {
    const Output& output = state.outputs[state.wanted_of[index]];
    std::vector<double>& values = reply.answers[index].values;
    values = estimates[state.wanted_of[index]];
    for (double& value : values) {
      value += output.centre * size.rows;
      // With no rows to divide by, the margin is the whole range.
      if (state.as_shares)
        value = rows > 0 ? value / rows : std::clamp(value, output.low, output.high);
      value *= output.unit;
    }
  }
  return reply;
}

}  // namespace privsq
