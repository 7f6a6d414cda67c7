#include "client/private_learn/choose_method.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/oracle/job.h"

namespace privsq {
namespace {

// A lower aim would lengthen the lists of hypotheses for little gain.
constexpr double kLeastAim = 0.01;
// Of the chance of failure, for the noise in the table's size.
constexpr double kSizeShare = 0.1;

struct Quoted {
  const Method* method = nullptr;
  Attempt attempt;
  Promise promise;
  double rows_needed = 0;  // For the request's alpha, or the usual one.
};

struct Goal {
  double rows = 0;              // A lower bound on the table's.
  std::optional<double> alpha;  // If set, the budget is to be found.
  Spend spend;
};

absl::StatusOr<Goal> GoalOf(const Dataset& dataset, const LearnRequest& request) {
  Spend spend = request.spend;
  if (request.alpha) spend = Spend::Tolerance(*request.alpha).WithConfidence(spend.confidence);
  PRIVSQ_RETURN_IF_ERROR(spend.Validate());
  const double size_failure = (1 - spend.confidence) * kSizeShare;
  Goal goal{.rows = dataset.size.rows - dataset.SizeError(size_failure),
            .spend = spend.WithConfidence(spend.confidence + size_failure)};
  if (spend.is_budget()) return goal;
  if (goal.rows <= 0) {
    return BadInput("the table is too small to tell from an empty one; give an epsilon instead");
  }
  goal.alpha = spend.kind == Spend::Kind::kMargin ? spend.amount / goal.rows : spend.amount;
  return goal;
}

absl::StatusOr<Quoted> Quote(ExtendedOracle& oracle, const Method& method, const Spend& spend,
                             double aim) {
  const Attempt attempt{spend, aim, true};
  PRIVSQ_ASSIGN_OR_RETURN(const Learned learned, method.run(oracle, attempt));
  return Quoted{&method, attempt, learned.promise, learned.promise.RowsFor(aim)};
}

absl::StatusOr<Quoted> QuoteBudget(ExtendedOracle& oracle, const Method& method, const Goal& goal) {
  PRIVSQ_ASSIGN_OR_RETURN(Quoted usual, Quote(oracle, method, goal.spend, kUsualAlpha));
  if (usual.promise.floor == 0 || goal.rows <= 0) return usual;
  // A method with a floor does best when that is about as large as the rest of its error.
  const double aim = std::clamp(2 * usual.promise.margin / goal.rows, kLeastAim, 1.0);
  PRIVSQ_ASSIGN_OR_RETURN(Quoted suited, Quote(oracle, method, goal.spend, aim));
  suited.rows_needed = usual.rows_needed;
  return suited;
}

// Margins fall about as 1 / epsilon or 1 / sqrt(rho), so a few quotes find the least budget.
absl::StatusOr<Quoted> QuoteAlpha(ExtendedOracle& oracle, const Method& method, const Goal& goal) {
  const Guarantee& guarantee = oracle.dataset().guarantee;
  std::optional<Quoted> enough;
  double loss = guarantee.Cap().real_loss() / 10;
  for (int round = 0; round < 20 && loss * kLossUnits <= kMaxUnits; ++round) {
    const Spend spend = guarantee.pure() ? Spend::Epsilon(loss) : Spend::Rho(loss);
    PRIVSQ_ASSIGN_OR_RETURN(
        Quoted quoted,
        Quote(oracle, method, spend.WithConfidence(goal.spend.confidence), *goal.alpha));
    const double excess =
        quoted.promise.margin / ((*goal.alpha - quoted.promise.floor) * goal.rows);
    if (!(excess >= 0) || std::isinf(excess)) break;
    if (excess <= 1) enough = quoted;
    if (excess == 0 || (excess <= 1 && excess > 0.99)) break;
    loss *= std::pow(excess * 1.004, guarantee.pure() ? 1 : 2);
  }
  if (enough) return *enough;
  return BadInput("no budget lets the ", method.name, " method reach an excess error of ",
                  Percent(*goal.alpha), " on this table; allow a larger one");
}

absl::Status KeepAllowed(const Dataset& dataset, const LearnRequest& request,
                         std::vector<Method>& methods) {
  if (!request.method.empty()) {
    const std::string names = absl::StrJoin(
        methods, ", ", [](std::string* out, const Method& method) { out->append(method.name); });
    std::erase_if(methods, [&](const Method& method) { return method.name != request.method; });
    if (methods.empty()) {
      return BadInput("the ", request.learner, " learner has no method \"", request.method, "\"",
                      request.public_points ? " with public points" : "", "; it has ", names,
                      request.public_points ? "" : ", and with public points, cover");
    }
  }
  const bool exact_without_delta =
      request.spend.kind == Spend::Kind::kCost && request.spend.cost.delta == 0;
  if (dataset.guarantee.pure() || (exact_without_delta && request.method.empty())) {
    std::erase_if(methods, [](const Method& method) { return method.needs_delta; });
  }
  if (!methods.empty()) return absl::OkStatus();
  return BadInput("the ", request.method,
                  " method needs a delta, and this budget is a pure epsilon; leave the method out");
}

// Every method that can meet the goal, the best first.
absl::StatusOr<std::vector<Quoted>> QuoteAll(ExtendedOracle& oracle,
                                             const std::vector<Method>& methods, const Goal& goal) {
  std::vector<Quoted> quotes;
  absl::Status first_error;
  for (const Method& method : methods) {
    absl::StatusOr<Quoted> quoted = (goal.alpha ? QuoteAlpha : QuoteBudget)(oracle, method, goal);
    if (!quoted.ok() && !absl::IsInvalidArgument(quoted.status())) return quoted.status();
    first_error.Update(quoted.status());
    if (quoted.ok()) quotes.push_back(*std::move(quoted));
  }
  if (quotes.empty()) return first_error;
  std::ranges::stable_sort(quotes, {}, [&](const Quoted& quoted) {
    const double error = std::min(quoted.promise.ErrorAt(goal.rows), 1.0);
    return std::pair(goal.alpha ? quoted.promise.cost.real_loss() : error, quoted.rows_needed);
  });
  return quotes;
}

std::vector<std::string> DescribeNeeds(const std::vector<Quoted>& quotes, const Goal& goal,
                                       const Dataset& dataset) {
  const auto each = [&](const auto& describe) {
    return absl::StrJoin(quotes, ", ", [&](std::string* out, const Quoted& quoted) {
      absl::StrAppend(out, quoted.method->name, " ", describe(quoted));
    });
  };
  const auto price = [&](const Quoted& quoted) {
    return dataset.guarantee.Describe(quoted.promise.cost);
  };
  const auto rows = [](const Quoted& quoted) -> std::string {
    if (std::isinf(quoted.rows_needed)) return "needs more public points";
    return absl::StrFormat("%.0f", quoted.rows_needed);
  };
  const auto error = [&](const Quoted& quoted) {
    const double share = quoted.promise.ErrorAt(goal.rows);
    return share < 1 ? Percent(share) : "nothing";
  };
  if (goal.alpha) {
    return {absl::StrFormat("An excess error of %s of all the table's %.0f or more rows costs: %s.",
                            Percent(*goal.alpha), goal.rows, each(price))};
  }
  return {absl::StrFormat("%s for an excess error of %s at this budget: %s.", kRowsNeeded,
                          Percent(kUsualAlpha), each(rows)),
          absl::StrFormat("Promised on the table's %.0f or more rows: %s.",
                          std::max(goal.rows, 0.0), each(error))};
}

std::string DescribePromise(const Quoted& quoted, const LearnRequest& request, double error) {
  if (!(error < 1)) return "The table has too few rows for any promise.";
  return absl::StrCat(
      quoted.method->agnostic
          ? "With"
          : absl::StrCat("If some ", request.learner, " fits every label, then with"),
      " confidence ", Percent(request.spend.confidence), " the rule's errors exceed those of the ",
      quoted.method->against_population ? "population's best " : "best ", request.learner,
      " by at most ", Percent(error), " of the table's rows.");
}

absl::StatusOr<Learned> Run(ExtendedOracle& oracle, const Quoted& quoted,
                            const std::string& title) {
  Attempt attempt = quoted.attempt.Part(quoted.promise.cost, 1, 1, 1);
  attempt.quote_only = false;
  if (!quoted.method->several_calls) return quoted.method->run(oracle, attempt);
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Job> job,
                          Job::Open(oracle, title, quoted.promise.cost));
  PRIVSQ_ASSIGN_OR_RETURN(Learned learned, quoted.method->run(*job, attempt));
  PRIVSQ_ASSIGN_OR_RETURN(const CloseJobReply closed, job->Close());
  learned.promise.cost = closed.cost;
  learned.promise.remaining = closed.remaining;
  return learned;
}

}  // namespace

std::string Percent(double share) { return absl::StrFormat("%.3g%%", 100 * share); }

absl::StatusOr<LearnResult> LearnByBestMethod(Oracle& oracle, const LearnRequest& request,
                                              std::vector<Method> methods, Model model,
                                              std::vector<std::string> notes) {
  ExtendedOracle* const extended = oracle.extended();
  if (extended == nullptr) {
    return BadInput("the ", request.learner,
                    " learner needs more than statistical queries; try stump");
  }
  // A copy, since a reply may bring a better size.
  const Dataset dataset = oracle.dataset();
  PRIVSQ_ASSIGN_OR_RETURN(const Goal goal, GoalOf(dataset, request));
  PRIVSQ_RETURN_IF_ERROR(KeepAllowed(dataset, request, methods));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Quoted> quotes, QuoteAll(*extended, methods, goal));
  const Quoted& best = quotes[0];
  const double error = best.promise.ErrorAt(goal.rows);
  const std::vector<std::string> needs = DescribeNeeds(quotes, goal, dataset);
  notes.push_back(absl::StrCat("Method: ", best.method->name, " (", best.method->title, ")."));
  notes.insert(notes.end(), needs.begin(), needs.end());
  model.guarantee = DescribePromise(best, request, error);
  if (request.quote_only) {
    notes.push_back(model.guarantee);
    return LearnResult{std::nullopt, best.promise.cost, best.promise.remaining, std::move(notes)};
  }
  // An exact cost is a share of a larger run, such as a view, which is paid for already.
  const bool insisted = !request.method.empty() || request.spend.kind == Spend::Kind::kCost;
  if (!(error < 0.5) && !goal.alpha && !insisted) {
    return BadInput("this run could promise no more than a guess, so nothing was spent. ",
                    absl::StrJoin(needs, " "), " Raise the budget, or name the method (",
                    best.method->name, ") to run it anyway");
  }

  PRIVSQ_RETURN_IF_ERROR(Report(request.progress, 0, best.method->title));
  PRIVSQ_ASSIGN_OR_RETURN(const Learned learned,
                          Run(*extended, best, absl::StrCat("learn ", request.learner)));
  model.outputs = {IsTrue(learned.rule)};
  model.rule = ToString(learned.rule);
  if (error < 1) model.excess_error = error;
  return LearnResult{std::move(model), learned.promise.cost, learned.promise.remaining,
                     std::move(notes)};
}

}  // namespace privsq
