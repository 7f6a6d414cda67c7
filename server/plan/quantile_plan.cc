#include "server/plan/quantile_plan.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/model/limits.h"
#include "server/plan/choice_price.h"
#include "server/plan/size_plan.h"

namespace privsq {
namespace {

using Method = QuantileRequest::Method;

constexpr int64_t kMaxPoints = int64_t{1} << 18;  // Groups times ranks.
constexpr int64_t kMaxTextPoints = int64_t{1} << 12;
constexpr double kMaxWindowRows = 1 << 27;  // Over all the windows of the prefix method.
constexpr uint64_t kMaxHistogramCells = uint64_t{1} << 18;

// One way to answer a request, priced.
struct Design {
  Settlement settled;
  std::vector<Cut> cuts;
  int tie_bits = 0;
  absl::int128 rate = 0;
  std::optional<PrefixPlan> prefix;
};

// The public facts that every design starts from.
struct Problem {
  const Dataset& dataset;
  const QuantileRequest& request;
  const OrderedDomain& domain;
  int64_t groups;

  bool interior() const { return request.ranks.empty(); }
  std::vector<double> ranks() const { return interior() ? std::vector{0.5} : request.ranks; }
};

absl::StatusOr<Design> Exponential(const Problem& problem, const CutSchedule& schedule) {
  const auto rows = static_cast<double>(PaddedCapacity(problem.dataset));
  const auto points = static_cast<double>(problem.groups * std::ssize(schedule.cuts));
  Design design{.cuts = schedule.cuts};
  // Also leaves `design` set for `price`.
  const auto margin = [&](const Cost& price, double failure) {
    design.rate = schedule.draws.RateFor(problem.dataset.guarantee, price.loss);
    const double sharpness = Sharpness(design.rate);
    double rounding = std::ldexp(rows, -Cut::kShareBits);
    if (schedule.nested) {
      // Finer parts of a tie would add more to the domain's size than they take from the rounding.
      design.tie_bits = static_cast<int>(std::clamp(std::log2(rows * sharpness) + 1, 0.0, 32.0));
      rounding += std::ldexp(rows, -design.tie_bits);
    }
    const double log_size = problem.domain.LogSize() + design.tie_bits * std::numbers::ln2;
    const double error = (log_size + std::log(points / failure)) / sharpness;
    return problem.interior() ? std::ceil(2 * error) : schedule.growth * (error + rounding);
  };
  PRIVSQ_ASSIGN_OR_RETURN(design.settled,
                          Settle(problem.dataset, problem.request.spend, {.margin = margin}));
  margin(design.settled.receipt.cost, design.settled.failure);
  PRIVSQ_RETURN_IF_ERROR(CheckRate(design.rate));
  design.settled.receipt.strategy =
      schedule.nested ? "exponential mechanism, nested cuts" : "exponential mechanism";
  return design;
}

absl::StatusOr<Design> Prefix(const Problem& problem, int levels) {
  Design design{.cuts = CutSchedule::Separate(problem.ranks(), 1).cuts};
  const PrefixPlan::Task task{.bits = problem.domain.bits(),
                              .levels = levels,
                              .points = std::ssize(design.cuts),
                              .groups = problem.groups,
                              .windowed = !problem.interior()};
  const auto margin = [&](const Cost& price, double failure) {
    const double rows = PrefixPlan::Create(problem.dataset, task, price, failure).rows_needed;
    // A window starts at a whole row, from a share that was rounded.
    return task.windowed ? std::ceil(rows / 2) + 1 : rows;
  };
  PRIVSQ_ASSIGN_OR_RETURN(design.settled, Settle(problem.dataset, problem.request.spend,
                                                 {.needs_delta = true, .margin = margin}));
  design.prefix = PrefixPlan::Create(problem.dataset, task, design.settled.receipt.cost,
                                     design.settled.failure);
  if (!(design.prefix->rows_needed <= limits::kRows)) {
    return BadInput("at this budget the prefix method needs more rows than a table can hold");
  }
  const double rows_each = std::min(design.prefix->rows_needed * static_cast<double>(task.groups),
                                    static_cast<double>(PaddedCapacity(problem.dataset)));
  if (task.points > 1 && rows_each * static_cast<double>(task.points) > kMaxWindowRows) {
    return BadInput(
        "at this budget the prefix method would read too many rows; ask for fewer ranks");
  }
  design.settled.receipt.strategy =
      levels == 1 ? "prefix method" : absl::StrCat("prefix method, ", levels, " levels");
  return design;
}

// Every design that the request allows.
std::vector<absl::StatusOr<Design>> Designs(const Problem& problem) {
  const QuantileRequest& request = problem.request;
  std::vector<absl::StatusOr<Design>> designs;
  if (request.method != Method::kPrefix) {
    const int64_t max_rows = problem.dataset.max_rows;
    designs.push_back(Exponential(problem, CutSchedule::Separate(problem.ranks(), max_rows)));
    if (request.ranks.size() > 2) {
      designs.push_back(Exponential(problem, CutSchedule::Nested(request.ranks, max_rows)));
    }
  }
  // Delta is scarce. Unasked, it goes only to strings, and never past an exact budget.
  const bool spare_delta =
      !problem.dataset.guarantee.pure() && problem.domain.open() &&
      (request.spend.kind != Spend::Kind::kCost || request.spend.cost.delta > 0);
  if (request.method == Method::kPrefix || (request.method == Method::kBest && spare_delta)) {
    // A second level would pay only for strings far longer than any that a table can hold.
    designs.push_back(Prefix(problem, std::max(request.prefix_levels, 1)));
  }
  return designs;
}

absl::Status CheckOptions(const QuantileRequest& request) {
  if (request.method > Method::kPrefix) return BadInput("unknown method for quantiles");
  if (request.prefix_levels < 0 || request.prefix_levels > PrefixPlan::kMaxLevels) {
    return BadInput("the prefix method has from 1 to ", PrefixPlan::kMaxLevels, " levels");
  }
  double last = -1;
  for (const double rank : request.ranks) {
    if (!(rank >= 0 && rank <= 1 && rank > last)) {
      return BadInput("ranks must rise, each once, from 0 to 1; ", rank, " does not");
    }
    last = rank;
  }
  if (request.keys.size() > limits::kKeys) {
    return BadInput("quantiles may be grouped by at most ", limits::kKeys, " keys");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<QuantilePlan> QuantilePlan::Create(const Dataset& dataset,
                                                  const QuantileRequest& request) {
  PRIVSQ_RETURN_IF_ERROR(CheckOptions(request));
  QuantilePlan plan(dataset.schema);
  PRIVSQ_RETURN_IF_ERROR(plan.PlanRows(request));
  PRIVSQ_RETURN_IF_ERROR(plan.PlanDraws(dataset, request));
  plan.PlanHistogram(request);
  return plan;
}

absl::Status QuantilePlan::PlanRows(const QuantileRequest& request) {
  PRIVSQ_ASSIGN_OR_RETURN(const NodeId filter, program_.AddCondition(request.filter));
  PRIVSQ_ASSIGN_OR_RETURN(source_, ValueSource::Create(program_, request.value, filter));
  for (const Key& key : request.keys) {
    PRIVSQ_ASSIGN_OR_RETURN(const NodeId node, program_.AddKey(key));
    keys_.push_back(node);
    groups_ = std::min(groups_ * program_.node(node).groups, kMaxPoints + 1);
  }
  const int64_t most = source_.domain.open() ? kMaxTextPoints : kMaxPoints;
  if (groups_ * std::max<int64_t>(std::ssize(request.ranks), 1) > most) {
    return BadInput("one request may ask for at most ", most,
                    " quantiles of this column; use fewer groups or ranks");
  }
  return absl::OkStatus();
}

absl::Status QuantilePlan::PlanDraws(const Dataset& dataset, const QuantileRequest& request) {
  std::vector<absl::StatusOr<Design>> designs =
      Designs({dataset, request, source_.domain, groups_});
  const auto badness = [&](const absl::StatusOr<Design>& design) {
    if (!design.ok()) return HUGE_VAL;
    return request.spend.is_budget() ? design->settled.margin
                                     : design->settled.receipt.cost.real_loss();
  };
  PRIVSQ_ASSIGN_OR_RETURN(Design best, std::move(*std::ranges::min_element(designs, {}, badness)));
  quote_ = {.margin = best.settled.margin, .receipt = best.settled.receipt};
  cuts_ = std::move(best.cuts);
  tie_bits_ = best.tie_bits;
  rate_ = best.rate;
  prefix_ = std::move(best.prefix);
  if (prefix_ && !request.ranks.empty()) {
    half_window_ = static_cast<int64_t>(std::ceil(prefix_->rows_needed / 2));
  }
  return absl::OkStatus();
}

void QuantilePlan::PlanHistogram(const QuantileRequest& request) {
  const OrderedDomain& domain = source_.domain;
  if (prefix_ || source_.term.column < 0 || domain.open() ||
      domain.last_key() >= kMaxHistogramCells / groups_) {
    return;
  }
  const Statistic counts{.filter = request.filter, .keys = request.keys};
  const std::string column = program_.schema().fields[source_.term.column].name;
  // Some columns cannot be keys. They are sorted like any other.
  if (absl::StatusOr<Tally> tally = program_.AddStatistic(counts.By(Col(column))); tally.ok()) {
    histogram_ = *std::move(tally);
  }
}

}  // namespace privsq
