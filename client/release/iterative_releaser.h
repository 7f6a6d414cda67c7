// A release from a distinguisher and an update rule; and so from any agnostic learner.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "client/learn/rules/learner.h"
#include "client/release/dense_domain.h"
#include "client/release/interfaces.h"

namespace privsq {

// Asks the distinguisher where the guess is wrong, updates the guess, and repeats.
//
// For an accuracy a, the distinguisher's is a / 2. The run stops once a concept's interval comes
// within g = a / 2 of the guess, and then no concept is off by more than g + a / 2. Until then
// every update is true and misses by g, so there are at most B = MostUpdates(g), and B + 1
// searches. For a budget or a tolerance, the number of rounds follows from the aim. Either way the
// last search is of the guess that is returned, and bounds its error.
class IterativeReleaser final : public Releaser {
 public:
  using Start = std::function<std::shared_ptr<UpdateRule>(const Dataset&)>;

  IterativeReleaser(std::shared_ptr<const Distinguisher> distinguisher, Start start)
      : distinguisher_(std::move(distinguisher)), start_(std::move(start)) {}

  absl::StatusOr<Released> Run(Oracle& oracle, const Aim& aim) const override;
  absl::StatusOr<Cost> Price(Oracle& oracle, const Aim& aim) const override;

 private:
  std::shared_ptr<const Distinguisher> distinguisher_;
  Start start_;
};

// Starts multiplicative weights on `domain`.
IterativeReleaser::Start StartUniform(DenseDomain domain, int replays = 2);

// Releases the class that `learner` learns, by multiplicative weights.
IterativeReleaser ReleaseFromLearner(std::shared_ptr<const Learner> learner, DenseDomain domain);

}  // namespace privsq
