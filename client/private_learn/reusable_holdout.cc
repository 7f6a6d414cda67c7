#include "client/private_learn/reusable_holdout.h"

#include <algorithm>
#include <cmath>

#include "common/model/program.h"

namespace privsq {
namespace {

double SamplingError(const Oracle& oracle) {
  return 1 / std::sqrt(std::max(oracle.dataset().size.rows, 1.0));
}

}  // namespace

ReusableHoldout::ReusableHoldout(Oracle& training, Oracle& holdout, const Options& options)
    : training_(training),
      holdout_(holdout),
      threshold_(options.threshold * SamplingError(holdout)),
      noise_(options.noise * SamplingError(holdout)),
      corrections_left_(options.corrections),
      generator_(options.seed),
      noisy_threshold_(threshold_ + Laplace(2 * noise_)) {}

double ReusableHoldout::Laplace(double scale) {
  std::exponential_distribution<double> tail;
  const double up = tail(generator_);
  return scale * (up - tail(generator_));
}

absl::StatusOr<double> ReusableHoldout::Judge(double training, double holdout, double width) {
  if (corrections_left_ <= 0) {
    return NotEnoughBudget(
        "the holdout has corrected all the answers that it may; use a fresh one");
  }
  if (std::abs(training - holdout) <= width * (noisy_threshold_ + Laplace(4 * noise_)))
    return training;
  --corrections_left_;
  noisy_threshold_ = threshold_ + Laplace(2 * noise_);
  return holdout + width * Laplace(noise_);
}

absl::StatusOr<QueryReply> ReusableHoldout::Query(const QueryRequest& request) {
  Program program(dataset().schema);
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Tally> tallies,
                          program.AddStatistics(request.statistics));
  QueryRequest shares = request;
  shares.as_shares = true;
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply training, training_.Query(shares));
  PRIVSQ_ASSIGN_OR_RETURN(QueryReply reply, holdout_.Query(shares));

  double cells = 0;
  for (const Tally& tally : tallies) cells += static_cast<double>(tally.cells);
  // Covers the noise on the threshold and on each comparison, and so that on a value too.
  const double stray =
      threshold_ + 6 * noise_ * std::log(3 * cells / (1 - request.spend.confidence));
  const double scale = request.as_shares ? 1 : dataset().size.rows;
  for (size_t i = 0; i < tallies.size(); ++i) {
    const Grid& grid = tallies[i].grid;
    const double width = grid.unit * static_cast<double>(std::max<int64_t>(grid.high, 0) -
                                                         std::min<int64_t>(grid.low, 0));
    Answer& answer = reply.answers[i];
    for (size_t cell = 0; cell < answer.values.size(); ++cell) {
      PRIVSQ_ASSIGN_OR_RETURN(const double share,
                              Judge(training.answers[i].values[cell], answer.values[cell], width));
      answer.values[cell] = share * scale;
    }
    answer.margin = (answer.margin + width * stray) * scale;
    answer.noise_scale = std::hypot(answer.noise_scale, width * threshold_) * scale;
  }
  reply.receipt.tolerance += stray;
  reply.receipt.strategy = "reusable holdout";
  return reply;
}

}  // namespace privsq
