#include "client/synth/adaptive.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/oracle/job.h"
#include "client/synth/loop.h"
#include "client/synth/model_release.h"

namespace privsq {
namespace synth {
namespace {

constexpr int64_t kLeastMemory = int64_t{64} << 20;
constexpr double kLeastLoss = 1e-7;  // Below this, a table's share rounds to nothing.

// The dataset's size, rounded down so far that a better estimate of it seldom changes a price. A
// run can only resume at the price that it began with.
double RoundedSize(const Dataset& dataset, double failure) {
  const double rows = std::max(dataset.size.rows - dataset.SizeError(failure), 1.0);
  return std::exp2(std::floor(16 * std::log2(rows)) / 16);
}

absl::StatusOr<Cost> PriceOf(const Dataset& dataset, const Workload& workload,
                             const ReleaseRequest& request) {
  const Spend& spend = request.spend;
  PRIVSQ_RETURN_IF_ERROR(spend.Validate());
  if (spend.is_budget()) {
    PRIVSQ_ASSIGN_OR_RETURN(const Cost budget, spend.Budget(dataset.guarantee));
    if (budget.real_loss() >= kLeastLoss) return Cost{.loss = budget.loss};
    return BadInput("this budget is too small to divide among the tables of a release; spend more");
  }
  const double failure = (1 - spend.confidence) / 2, rows = RoundedSize(dataset, failure);
  const double margin = spend.kind == Spend::Kind::kMargin ? spend.amount : spend.amount * rows;
  return CostOfMargin(workload, Prices(dataset), rows, request.memory_bytes, margin, failure);
}

void AddNotes(const Dataset& dataset, Model& model) {
  double noise = 0;  // Of a typical one-way table.
  const auto columns = static_cast<double>(model.domain.size());
  for (size_t column = 0; column < model.domain.size(); ++column) {
    noise += model.measurements[column].noise / columns;
  }
  if (model.rows < 10 * noise) {
    model.notes.push_back(absl::StrFormat(
        "The table is too small to be of use at this budget: it has about %.0f rows, and a single "
        "count has noise of about %.0f. The synthetic rows are mostly noise. Spend more, or "
        "release "
        "fewer columns.",
        model.rows, noise));
  }
  if (dataset.max_rows > 1) {
    model.notes.push_back(
        absl::StrCat("The output is rows, not people: a person has up to ", dataset.max_rows,
                     " rows in the source, and nothing links one synthetic row to another."));
  }
}

}  // namespace
}  // namespace synth

absl::StatusOr<ReleaseResult> ReleaseAdaptive(Oracle& oracle, const ReleaseRequest& request) {
  const Dataset dataset = oracle.dataset();
  if (request.memory_bytes < synth::kLeastMemory) {
    return BadInput("the memory cap must be at least ", synth::kLeastMemory >> 20, " MB");
  }
  ReleaseResult result;
  PRIVSQ_ASSIGN_OR_RETURN(const auto workload,
                          synth::Workload::Create(dataset.schema, request, result.notes));
  PRIVSQ_ASSIGN_OR_RETURN(result.cost, synth::PriceOf(dataset, workload, request));
  if (request.quote_only) {
    PRIVSQ_ASSIGN_OR_RETURN(result.remaining, Remaining(oracle));
    return result;
  }

  PRIVSQ_ASSIGN_OR_RETURN(
      const std::unique_ptr<Job> job,
      Job::Open(oracle, {.title = absl::StrCat("adaptive release of ", workload.fields().size(),
                                               " columns"),
                         .budget = result.cost,
                         .options = {.request_id = request.run_id}}));
  synth::Meter meter(*job, result.cost);
  const double loss = result.cost.real_loss();
  // The dataset's own size could change before a resumed run. A stored answer cannot.
  PRIVSQ_ASSIGN_OR_RETURN(const synth::NoisyCounts count,
                          meter.Measure({}, synth::kCountShare * loss));
  const double planned_rows = request.spend.is_budget()
                                  ? count.counts[0]
                                  : synth::RoundedSize(dataset, (1 - request.spend.confidence) / 2);
  const synth::Schedule schedule(workload, meter.prices(), loss, planned_rows,
                                 request.memory_bytes);
  PRIVSQ_ASSIGN_OR_RETURN(synth::Model model,
                          synth::LearnModel(workload, schedule, count, meter, request.progress));
  PRIVSQ_ASSIGN_OR_RETURN(const CloseJobReply closed, job->Close());
  result.cost = closed.cost;
  result.remaining = closed.remaining;

  model.notes.insert(model.notes.begin(), result.notes.begin(), result.notes.end());
  synth::AddNotes(dataset, model);
  model.source = absl::StrCat(dataset.name, ", at ", dataset.guarantee.Describe(result.cost));
  result.notes = model.notes;
  result.release = std::make_shared<synth::ModelRelease>(std::move(model));
  return result;
}

}  // namespace privsq
