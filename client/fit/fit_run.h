// One fit's access to the oracle: its price, its job, and the division of its budget.
#pragma once

#include <memory>
#include <vector>

#include "client/learn/learn.h"
#include "client/oracle/job.h"

namespace privsq {

// Divides `total` among `rounds` rounds, each of which gets `growth` times the last one's share.
std::vector<double> RisingShares(int rounds, double growth, double total);

// chance * (1 - chance), written so that its range is seen to be 0 to 0.25.
Expr VarianceOf(const Expr& chance);

class FitRun {
 public:
  // Prices a run that asks for at most `statistics` statistics. Spends nothing.
  static absl::StatusOr<FitRun> Price(Oracle& oracle, const LearnRequest& request,
                                      int64_t statistics);

  // The noisy size over the noise of a count, if the budget were split among `parts` counts.
  double Signal(double parts) const;

  // The quote. If `Signal(parts)` is below `needed`, a note says that the table is too small.
  absl::StatusOr<LearnResult> Quote(double parts, double needed,
                                    std::vector<std::string> notes) const;

  absl::Status Open();
  // The share of the budget that is not yet spent.
  double left() const { return left_; }
  // Answers `statistics` on the request's rows for `share` of the whole budget. Under a tolerance,
  // each statistic has the price of that tolerance instead. No `noise_scale` is 0.
  absl::StatusOr<std::vector<Answer>> Ask(std::vector<Statistic> statistics, double share,
                                          absl::string_view stage);
  // Ends the job, and fills in what `result` cost.
  absl::Status Close(LearnResult& result);

 private:
  FitRun(Oracle& oracle, const LearnRequest& request) : oracle_(&oracle), request_(&request) {}

  Oracle* oracle_;
  const LearnRequest* request_;
  Cost budget_;
  int64_t each_ = 0;  // Of one statistic, under a tolerance.
  double left_ = 1;
  std::unique_ptr<Job> job_;
};

}  // namespace privsq
