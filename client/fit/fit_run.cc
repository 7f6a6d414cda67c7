#include "client/fit/fit_run.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"

namespace privsq {
namespace {

constexpr double kCellsEach =
    1024;                      // No statistic of a fit has more, but for a column's own levels.
constexpr double kRounds = 5;  // About how often a fit returns to each part.
constexpr double kLeastNoise = 1e-9;  // Stands in for an exact oracle's.

}  // namespace

std::vector<double> RisingShares(int rounds, double growth, double total) {
  std::vector<double> shares = {total * (growth - 1) / (std::pow(growth, rounds) - 1)};
  while (shares.size() < rounds) shares.push_back(shares.back() * growth);
  return shares;
}

Expr VarianceOf(const Expr& chance) {
  const Expr lean = chance - 0.5;
  return 0.25 - lean * lean;
}

absl::StatusOr<FitRun> FitRun::Price(Oracle& oracle, const LearnRequest& request,
                                     int64_t statistics) {
  if (request.alpha) {
    return BadInput("the learner ", request.learner,
                    " promises no excess error; give a budget, such as epsilon");
  }
  if (!request.method.empty())
    return BadInput("the learner ", request.learner, " has no methods to choose from");
  FitRun run(oracle, request);
  if (request.spend.kind != Spend::Kind::kTolerance) {
    PRIVSQ_ASSIGN_OR_RETURN(run.budget_, request.spend.Budget(oracle.dataset().guarantee));
    run.budget_.delta = 0;
    return run;
  }
  PRIVSQ_RETURN_IF_ERROR(request.spend.Validate());
  const double failure =
      (1 - request.spend.confidence) / (static_cast<double>(statistics) * kCellsEach);
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply quote,
                          oracle.Query({.statistics = {Count()},
                                        .spend = request.spend.WithConfidence(1 - failure),
                                        .options = {.validate_only = true}}));
  run.each_ = std::max<int64_t>(quote.receipt.cost.loss, 1);
  if (run.each_ > kMaxUnits / statistics)
    return BadInput("no budget could pay for this tolerance; raise it");
  run.budget_.loss = run.each_ * statistics;
  return run;
}

double FitRun::Signal(double parts) const {
  const Dataset& dataset = oracle_->dataset();
  const double each = budget_.real_loss() / parts;
  // Laplace noise grows faster with the number of queries, so the rounds count against it.
  const double noise =
      dataset.guarantee.pure() ? std::sqrt(2 * kRounds) / each : 1 / std::sqrt(2 * each);
  return std::max(dataset.size.rows, 1.0) / (noise * static_cast<double>(dataset.max_rows));
}

absl::StatusOr<LearnResult> FitRun::Quote(double parts, double needed,
                                          std::vector<std::string> notes) const {
  LearnResult quote{.cost = budget_, .notes = std::move(notes)};
  PRIVSQ_ASSIGN_OR_RETURN(quote.remaining, Remaining(*oracle_));
  if (const double signal = Signal(parts); signal < needed) {
    const double rows = std::max(oracle_->dataset().size.rows, 1.0);
    quote.notes.push_back(
        absl::StrFormat("The table is too small for this budget to give a useful model: it has "
                        "about %.0f rows and would need "
                        "about %.0f. Spend more, or name fewer features.",
                        rows, rows * needed / signal));
  }
  return quote;
}

absl::Status FitRun::Open() {
  const std::string title =
      absl::StrCat("learn ", request_->learner, ": ", ToString(request_->label, 150));
  PRIVSQ_ASSIGN_OR_RETURN(job_, Job::Open(*oracle_, title, budget_));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Answer>> FitRun::Ask(std::vector<Statistic> statistics, double share,
                                                absl::string_view stage) {
  PRIVSQ_RETURN_IF_ERROR(Report(request_->progress, 1 - left_, stage));
  left_ = std::max(left_ - share, 0.0);
  const int64_t wanted =
      each_ > 0 ? each_ * static_cast<int64_t>(statistics.size()) : budget_.Share(share).loss;
  const int64_t loss = std::max<int64_t>(1, std::min(wanted, (budget_ - job_->spent()).loss));
  const Expr rows = request_->filter && !IsNull(request_->label);
  for (Statistic& statistic : statistics) statistic = statistic.Where(rows);
  PRIVSQ_ASSIGN_OR_RETURN(QueryReply reply,
                          job_->Query({std::move(statistics), Spend::Exactly({.loss = loss})}));
  for (Answer& answer : reply.answers)
    answer.noise_scale = std::max(answer.noise_scale, kLeastNoise);
  return std::move(reply.answers);
}

absl::Status FitRun::Close(LearnResult& result) {
  PRIVSQ_ASSIGN_OR_RETURN(const CloseJobReply closed, job_->Close());
  result.cost = closed.cost;
  result.remaining = closed.remaining;
  // The model is paid for, so a late request to stop does not lose it.
  Report(request_->progress, 1, "done").IgnoreError();
  return absl::OkStatus();
}

}  // namespace privsq
