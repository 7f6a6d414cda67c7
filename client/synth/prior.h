// What the fit believes before it sees a table: that log-potentials are small, and that they vary
// smoothly along an ordered column.
#pragma once

#include <span>
#include <vector>

#include "client/synth/scope.h"

namespace privsq::synth {

// The standard deviation of the log-potentials of one column at its finest level.
inline constexpr double kOneWayScale = 3;

struct ColumnShape {
  std::vector<double> shares;  // Of each code. Positive, with a total of 1.
  int ordered_codes = 0;       // How many of the first codes lie in order. Missing is not one.
  double smoothness = 0;       // The share of the one-way prior's variance that is smooth.
};

// The smoothness under which `shares`, each with noise of standard deviation `noise`, are
// likeliest.
double LikeliestSmoothness(const ColumnShape& shape, double noise);

// A matrix that turns independent standard normal weights into the prior's log-potentials along one
// axis. They have mean 0 under the shares, so an interaction leaves the margins roughly alone, and
// the weights are rotated so that the loss's curvature is nearly diagonal.
class Basis {
 public:
  // `alone` asks for the prior of the column's own factor, and not of an interaction.
  Basis(const ColumnShape& shape, const Ladder& ladder, int level, bool alone);

  int groups() const { return static_cast<int>(shares_.size()); }
  int weights() const { return static_cast<int>(curvatures_.size()); }
  // For each weight: the squared change of the shares for each unit of it.
  const std::vector<float>& curvatures() const { return curvatures_; }
  // The sum of the squared shares.
  double concentration() const;

  // Both transform the first axis of `in`, which has `rest` cells on the others, and make it the
  // last axis of `out`. Expand takes weights to groups, and Reduce is its transpose. `out` needs
  // room for kLanes more values.
  void Expand(const float* in, size_t rest, float* out) const;
  void Reduce(const float* in, size_t rest, float* out) const;

  // The weights whose log-potentials give the shares.
  const std::vector<float>& weights_of_shares() const { return weights_of_shares_; }

 private:
  std::vector<float> shares_;
  std::vector<float> curvatures_;
  std::vector<float> weights_of_shares_;
  // Both are empty for a wide unordered axis, whose matrix only takes away the mean.
  std::vector<float> expand_;
  std::vector<float> reduce_;
};

}  // namespace privsq::synth
