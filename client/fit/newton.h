// Newton's method on noisy gradients and a noisy Hessian.
//
// A gradient taken at any point is a noisy reading of Hessian * (root - point). So none is thrown
// away: all are combined, each by its noise and by how far it was taken from the root.
#pragma once

#include <vector>

#include "client/fit/design.h"
#include "client/fit/matrix.h"

namespace privsq {

struct Gradient {
  std::vector<double> at;
  std::vector<double> sums;
  std::vector<double> variances;
};

struct Posterior {
  std::vector<double> mean;
  Matrix covariance;
};

struct Newton {
  NoisyMatrix hessian;
  std::vector<Gradient> gradients;
  std::vector<double> prior;  // The size of each parameter, up to a common factor.
  double dispersion = 1;      // The gradient's sampling covariance is this times the Hessian.
  double bend = 0;            // How much of itself the Hessian changes as the predictor moves by 1.

  // The best guess at the root, shrunk as far as the evidence suggests. `near` is the last guess.
  std::vector<double> Estimate(const std::vector<double>& near) const;
  // For intervals: with almost no prior, and with no more curvature than the noise leaves certain.
  Posterior Uncertainty(const std::vector<double>& near) const;
  // The root mean square change of the predictor between two points.
  double Distance(const std::vector<double>& from, const std::vector<double>& to) const;
};

}  // namespace privsq
