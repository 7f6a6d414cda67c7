#include "server/plan/view_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "server/plan/choice_price.h"

namespace privsq {
namespace {

using Concepts = RelabelledView::Concepts;

constexpr double kMaxEpsilon = 100;
constexpr size_t kMaxColumns = 256;
constexpr double kMaxBytes = 4e9;
// Covers the rounding of the doubles that lead to the sampling rate.
constexpr double kShrink = 1 - 1e-9;

// The largest epsilon at which an epsilon-DP mechanism costs at most `price`. Under zCDP it costs
// epsilon * tanh(epsilon / 2).
double EpsilonWithin(const Guarantee& guarantee, const Cost& price) {
  const double loss = price.real_loss();
  if (guarantee.pure()) return loss;
  double low = 0;
  double high = loss + 2;
  for (int step = 0; step < 100; ++step) {
    const double middle = (low + high) / 2;
    (middle * std::tanh(middle / 2) <= loss ? low : high) = middle;
  }
  return low;
}

absl::StatusOr<std::vector<Shape>> ShapesOf(Concepts concepts, const Field& field) {
  const std::vector<Shape> thresholds = {Shape::kAtMost, Shape::kAbove};
  switch (concepts) {
    case Concepts::kThresholds:
      return thresholds;
    case Concepts::kIntervals:
      return std::vector{Shape::kBetween};
    case Concepts::kPoints:
      return std::vector{Shape::kEqual};
    case Concepts::kStumps:
      return field.ordered() ? thresholds : std::vector{Shape::kEqual, Shape::kNotEqual};
  }
  return BadInput("unknown class of concepts");
}

// A byte for each row of each column, and a total and two weights for each value that may occur.
double BytesToRelabel(const std::vector<ViewPlan::Column>& columns, int64_t capacity) {
  const auto rows = static_cast<double>(capacity);
  double bytes = 0;
  for (const ViewPlan::Column& column : columns) {
    bytes += rows + 80 * std::min(rows, std::exp(column.source.domain.LogSize()));
  }
  return bytes;
}

}  // namespace

absl::Status ViewPlan::PlanConcepts(const RelabelledView& view) {
  const size_t most = view.concepts == Concepts::kStumps ? kMaxColumns : 1;
  if (view.columns.empty() || view.columns.size() > most) {
    return BadInput("a view's stumps read from 1 to ", kMaxColumns,
                    " columns, and its other concepts read one");
  }
  for (const std::string& name : view.columns) {
    PRIVSQ_ASSIGN_OR_RETURN(ValueSource source,
                            ValueSource::Create(program_, Col(name), kTrueNode));
    PRIVSQ_ASSIGN_OR_RETURN(std::vector<Shape> shapes,
                            ShapesOf(view.concepts, program_.schema().fields[source.term.column]));
    columns_.push_back({std::move(source), std::move(shapes)});
  }
  PRIVSQ_ASSIGN_OR_RETURN(positive_, program_.AddCondition(view.label));
  PRIVSQ_ASSIGN_OR_RETURN(negative_, program_.AddCondition(!view.label));
  return absl::OkStatus();
}

absl::StatusOr<ViewPlan> ViewPlan::Create(const Dataset& dataset, const OpenJobRequest& request) {
  if (!request.view) return BadInput("this job has no view");
  const RelabelledView& view = *request.view;
  if (dataset.max_rows != 1) {
    return BadInput(
        "a relabelled view needs one row a person, and this dataset allows several; learn from the "
        "labelled rows alone");
  }
  for (const double epsilon : {view.selection_epsilon, view.view_epsilon}) {
    if (!(epsilon > 0 && epsilon <= kMaxEpsilon)) {
      return BadInput("a view's two epsilons must be above 0 and at most ", kMaxEpsilon);
    }
  }
  if (request.budget.loss <= 0 || request.budget.loss > kMaxUnits) {
    return BadInput("a view needs a budget above 0");
  }
  ViewPlan plan(dataset.schema);
  PRIVSQ_RETURN_IF_ERROR(plan.PlanConcepts(view));

  if (view.columns.size() > 1 &&
      BytesToRelabel(plan.columns_, PaddedCapacity(dataset)) > kMaxBytes) {
    return BadInput("a view's stumps would need too much memory on this table; name fewer columns");
  }

  Dataset facts = dataset;
  facts.guarantee = {.epsilon = view.view_epsilon};
  facts.schema.fields.push_back(
      {.name = view.label_column, .type = Type::kBoolean, .required = true});
  PRIVSQ_RETURN_IF_ERROR(Within("the view's label column", facts.schema.Validate()));
  PRIVSQ_ASSIGN_OR_RETURN(plan.size_plan_, SizePlan::Create(facts));

  Draws draws;
  draws.Add(1);
  PRIVSQ_ASSIGN_OR_RETURN(const int64_t selection_loss,
                          ToUnits(view.selection_epsilon, kLossUnits, Rounding::kDown));
  plan.rate_ = draws.RateFor(facts.guarantee, selection_loss);

  const Cost price{.loss = request.budget.loss};
  const double unsampled = (1 + std::exp(view.selection_epsilon)) * std::exp(view.view_epsilon) - 1;
  const double rate = std::expm1(EpsilonWithin(dataset.guarantee, price) * kShrink) / unsampled;
  plan.keep_rate_ = static_cast<uint64_t>(std::ldexp(std::min(rate * kShrink, 1.0), kRateBits));
  if (plan.keep_rate_ == 0) {
    return BadInput("the view would keep no rows; raise its budget or lower its two epsilons");
  }

  OpenJobReply& quote = plan.quote_;
  quote.sampling_rate = std::ldexp(static_cast<double>(plan.keep_rate_), -kRateBits);
  facts.size = {.rows = dataset.size.rows * quote.sampling_rate,
                .scale = std::ldexp(static_cast<double>(plan.size_plan_->scale()),
                                    -plan.size_plan_->shift())};
  quote.view = std::move(facts);
  quote.receipt = {.cost = price,
                   .size = dataset.size,
                   .data_version = dataset.version,
                   .tolerance = std::numeric_limits<double>::infinity(),
                   .strategy = "relabelled sample"};
  return plan;
}

}  // namespace privsq
