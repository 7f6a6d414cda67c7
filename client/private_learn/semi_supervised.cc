#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/learn/setup.h"
#include "client/oracle/job.h"
#include "client/private_learn/choose_method.h"
#include "client/private_learn/private_learn.h"

namespace privsq {
namespace {

using Concepts = RelabelledView::Concepts;

// With both epsilons at x, the sampling rate is in proportion to 1 / ((1 + e^x) e^x - 1). The rows
// and labels needed fall as x times that, which is greatest near here.
constexpr double kBestEpsilon = 0.55;
constexpr double kMostEpsilon = 50;

absl::StatusOr<RelabelledView> ViewFor(const Schema& schema, const LearnRequest& request,
                                       std::vector<std::string>& notes) {
  const bool thresholds = request.learner == "threshold";
  const bool points = request.learner == "point";
  const UsableColumns usable = thresholds && request.features.empty() ? UsableColumns::kOrdered
                               : thresholds || points                 ? UsableColumns::kAny
                                                                      : UsableColumns::kBounded;
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<int> columns,
                          ChooseFeatures(schema, request, notes, usable));
  RelabelledView view{.concepts = Concepts::kStumps,
                      .label = If(request.filter, request.label, Value()),
                      .label_column = "relabelled"};
  for (const int column : columns) view.columns.push_back(schema.fields[column].name);
  while (schema.Find(view.label_column).ok()) view.label_column += '_';
  if (columns.size() > 1) {
    if (points) return BadInput("a semi-supervised point needs one feature; name it");
  } else if (thresholds || points) {
    view.concepts = points ? Concepts::kPoints : Concepts::kThresholds;
  } else if (request.learner != "stump" && schema.fields[columns[0]].ordered()) {
    view.concepts = Concepts::kIntervals;
  }
  return view;
}

// Sets the view's epsilons, and quotes it. A budget that can keep every row goes to larger ones.
absl::StatusOr<OpenJobReply> QuoteView(ExtendedOracle& oracle, OpenJobRequest& open) {
  const auto quote = [&](double epsilon) {
    open.view->selection_epsilon = open.view->view_epsilon = epsilon;
    OpenJobRequest request = open;
    request.options.validate_only = true;
    return oracle.OpenJob(request);
  };
  PRIVSQ_ASSIGN_OR_RETURN(OpenJobReply reply, quote(kBestEpsilon));
  if (reply.sampling_rate < 1) return reply;
  double keeps_all = kBestEpsilon;
  double too_much = kMostEpsilon;
  while (too_much > 1.02 * keeps_all) {
    const double middle = std::sqrt(keeps_all * too_much);
    const absl::StatusOr<OpenJobReply> tried = quote(middle);
    (tried.ok() && tried->sampling_rate == 1 ? keeps_all : too_much) = middle;
  }
  return quote(keeps_all);
}

absl::string_view NameOf(Concepts concepts) {
  constexpr absl::string_view kNames[] = {"threshold", "interval", "point", "stump"};
  return kNames[static_cast<int>(concepts) - 1];
}

// The bound is derived in server/vault/relabel.md.
std::string DescribeView(const RelabelledView& view, double sampling_rate, const Dataset& dataset,
                         double confidence) {
  const double rows = std::max(dataset.size.rows, 1.0) + 1;
  const double labellings = view.concepts == Concepts::kIntervals
                                ? rows * rows / 2
                                : 2 * rows * static_cast<double>(view.columns.size());
  const double labels = std::log(labellings / (1 - confidence)) /
                        (kUsualAlpha * sampling_rate * -std::expm1(-view.selection_epsilon));
  return absl::StrFormat(
      "A private %s labels a sample of %s of the rows, and the learner spends epsilon %.3g on that "
      "sample. If some %s fits every label, %.0f labelled rows bring it within %s of the target, "
      "whatever the domain.",
      NameOf(view.concepts), Percent(sampling_rate), view.view_epsilon, NameOf(view.concepts),
      std::ceil(labels), Percent(kUsualAlpha));
}

}  // namespace

absl::StatusOr<LearnResult> LearnSemiSupervised(Oracle& oracle, const LearnRequest& request,
                                                const BaseLearner& learn) {
  const Dataset dataset = oracle.dataset();
  if (oracle.extended() == nullptr) return BadInput("a relabelled view needs a curator's server");
  if (request.alpha || !request.spend.is_budget()) {
    return BadInput(
        "semi-supervised learning is paid in full at the start; give an epsilon or a rho");
  }
  if (request.method == "stable" || request.method == "prefix") {
    return BadInput("the ", request.method,
                    " method needs a delta, and a relabelled view has none");
  }
  PRIVSQ_RETURN_IF_ERROR(StartModel(dataset, request).status());
  std::vector<std::string> notes;
  OpenJobRequest open{.title = absl::StrCat("learn ", request.learner, ", semi-supervised")};
  PRIVSQ_ASSIGN_OR_RETURN(const Cost budget, request.spend.Budget(dataset.guarantee));
  open.budget.loss = budget.loss;
  PRIVSQ_ASSIGN_OR_RETURN(open.view, ViewFor(dataset.schema, request, notes));
  PRIVSQ_ASSIGN_OR_RETURN(const OpenJobReply quote, QuoteView(*oracle.extended(), open));
  const RelabelledView& view = *open.view;
  notes.push_back(DescribeView(view, quote.sampling_rate, dataset, request.spend.confidence));

  // Nothing can be asked of the view before it is paid for. So the learner is first quoted on the
  // table, at the budget that gives the exponential mechanism the same epsilon.
  LearnRequest base = request;
  base.semi_supervised = false;
  base.features = view.columns;
  base.quote_only = true;
  const double epsilon = view.view_epsilon;
  const double loss = dataset.guarantee.pure() ? epsilon : epsilon * epsilon / 8;
  base.spend = Spend::Exactly({.loss = static_cast<int64_t>(loss * kLossUnits)})
                   .WithConfidence(request.spend.confidence);
  PRIVSQ_ASSIGN_OR_RETURN(const LearnResult rehearsal, learn(oracle, base));
  if (request.quote_only) {
    notes.push_back(absl::StrFormat("The sample will have about %.0f rows, all labelled.",
                                    std::max(dataset.size.rows, 0.0) * quote.sampling_rate));
    // The rehearsal's other notes rest on the whole table's size.
    for (const std::string& note : rehearsal.notes) {
      if (note.starts_with(kRowsNeeded)) notes.push_back(absl::StrCat("In the sample: ", note));
    }
    return LearnResult{std::nullopt, quote.receipt.cost, quote.receipt.remaining, std::move(notes)};
  }

  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Job> job, Job::Open(oracle, open));
  PRIVSQ_ASSIGN_OR_RETURN(const Cost left, Remaining(*job));
  base.label = Col(view.label_column);
  base.quote_only = false;
  base.spend.cost = left;
  PRIVSQ_ASSIGN_OR_RETURN(LearnResult result, learn(*job, base));
  PRIVSQ_ASSIGN_OR_RETURN(const CloseJobReply closed, job->Close());

  Model& model = *result.model;
  model.schema = dataset.schema;
  model.label = request.label;
  model.excess_error.reset();
  if (!model.guarantee.empty()) model.guarantee.insert(0, "On the relabelled sample: ");
  notes.insert(notes.end(), result.notes.begin(), result.notes.end());
  return LearnResult{std::move(model), closed.cost, closed.remaining, std::move(notes)};
}

}  // namespace privsq
