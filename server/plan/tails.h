// Margins for weighted sums of independent noise, under either kind of budget.
#pragma once

#include <cmath>

#include "absl/container/inlined_vector.h"

namespace privsq {

// `count` independent draws, each with this standard deviation (Gaussian) or scale (Laplace).
struct NoiseTerm {
  double scale = 0;
  double count = 1;
  // The first term may stand for any draws of at most this scale with the same total variance, and
  // `count` may then be a fraction above 1. Laplace noise is normal noise with a random variance.
  // Fewer and wider draws spread that variance more, in the convex order, which thickens far tails.
  bool stands_for_narrower = false;
};
using NoiseTerms = absl::InlinedVector<NoiseTerm, 4>;

// The chance beyond which a tail is far enough for that.
inline constexpr double kFarTail = 0.02;

// The t that a sum of Laplace `terms` exceeds in size with probability `failure`, rounded up.
double LaplaceSumMargin(const NoiseTerms& terms, double failure);

class Tails {
 public:
  explicit Tails(bool pure) : pure_(pure) {}

  bool pure() const { return pure_; }
  // A *load* is (sensitivity / noise scale) to this power. It is epsilon, or twice rho.
  int power() const { return pure_ ? 1 : 2; }
  double Raise(double x) const { return pure_ ? x : x * x; }
  double Root(double x) const { return pure_ ? x : std::sqrt(x); }

  // A *risk* is a chance of failure on a scale that adds up over answers, however they are
  // correlated: by Sidak's inequality for normal noise, and by the union bound for Laplace noise.
  double RiskOf(double failure) const { return pure_ ? failure : -std::log1p(-failure); }

  // The margin of one draw of scale 1.
  double Quantile(double risk);
  double Margin(const NoiseTerms& terms, double risk);
  double Deviation(const NoiseTerms& terms) const;

 private:
  bool pure_;
  double last_risk_ = -1;
  double last_quantile_ = 0;
};

}  // namespace privsq
