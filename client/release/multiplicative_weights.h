// The multiplicative-weights update rule.
#pragma once

#include <memory>
#include <vector>

#include "client/release/dense_distribution.h"
#include "client/release/dense_domain.h"
#include "client/release/interfaces.h"

namespace privsq {

// Starts uniform, and multiplies the weight of each cell that the condition accepts by exp(s), with
// s just large enough to bring the guess to the nearer end of the interval.
//
// If the table lies in the interval and the guess missed it by g, the relative entropy of the table
// from the guess falls by at least 2 g^2 (Pinsker's inequality). It starts at no more than ln |X|,
// so there are at most ln |X| / (2 g^2) such updates. Going over earlier intervals again costs no
// privacy and can only lower the entropy further.
class MultiplicativeWeights final : public UpdateRule {
 public:
  // Each update is followed by `replays` passes over all the intervals so far.
  MultiplicativeWeights(DenseDomain domain, double size, int replays = 2);

  std::shared_ptr<const Release> Current() const override;
  absl::Status Update(const Expr& condition, double low, double high) override;
  double MostUpdates(double gap) const override;

 private:
  struct Interval {
    std::vector<double> accepted;  // The share of each cell of its set.
    double low;
    double high;
  };

  void Enforce(size_t first);

  DenseDomain domain_;
  double size_;
  int replays_;
  std::shared_ptr<DenseDistribution> distribution_;
  std::vector<AxisSet> sets_;  // Of each interval.
  std::vector<Interval> intervals_;
};

}  // namespace privsq
