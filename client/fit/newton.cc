#include "client/fit/newton.h"

#include <algorithm>
#include <cmath>

#include "client/fit/shrinkage.h"

namespace privsq {
namespace {

constexpr double kScaleDoubt = 1;
constexpr double kWeakPrior = 30;  // Times the prior's sizes.

std::vector<double> Difference(std::vector<double> a, const std::vector<double>& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return a;
}

// The Hessian with each eigenvalue moved by `noises` times its own noise, and none negative.
Matrix Adjusted(const NoisyMatrix& hessian, double noises) {
  const Spectrum spectrum = Decompose(hessian.values);
  std::vector<double> values;
  std::vector<double> squares(spectrum.values.size());
  for (size_t k = 0; k < squares.size(); ++k) {
    for (size_t i = 0; i < squares.size(); ++i) squares[i] = std::pow(spectrum.vectors(i, k), 2);
    const double noise = std::sqrt(2 * Dot(squares, hessian.variances * squares));
    values.push_back(std::max(std::max(spectrum.values[k], 0.0) + noises * noise, 0.0));
  }
  return spectrum.WithValues(values);
}

// The evidence about the root, on axes along which it and the prior are both independent.
struct Evidence {
  Spectrum information;          // About the parameters over their prior sizes.
  std::vector<double> readings;  // Along each axis, with noise of variance 1.
};

Evidence Weigh(const Newton& newton, const Matrix& hessian, const std::vector<double>& near) {
  const size_t size = near.size();
  std::vector<double> targets(size);  // Hessian * root.
  std::vector<double> precisions(size);
  for (const Gradient& gradient : newton.gradients) {
    std::vector<double> squares = Difference(gradient.at, near);
    for (double& step : squares) step *= step;
    const std::vector<double> from_noise = newton.hessian.variances * squares;
    const double drift = newton.bend * std::pow(newton.Distance(gradient.at, near), 2);
    const std::vector<double> pull = hessian * gradient.at;
    for (size_t i = 0; i < size; ++i) {
      const double precision = 1 / (gradient.variances[i] + from_noise[i] +
                                    drift * drift * hessian(i, i) * hessian(0, 0));
      targets[i] += precision * (gradient.sums[i] + pull[i]);
      precisions[i] += precision;
    }
  }
  Matrix errors(size);
  Matrix scaled = hessian;
  for (size_t i = 0; i < size; ++i) {
    targets[i] /= precisions[i];
    for (size_t j = 0; j < size; ++j) {
      errors(i, j) = newton.dispersion * hessian(i, j) + (i == j ? 1 / precisions[i] : 0);
      scaled(i, j) *= newton.prior[i];
    }
  }
  const Spectrum error_axes = Decompose(errors);
  std::vector<double> inverses;
  for (const double value : error_axes.values)
    inverses.push_back(1 / std::max(value, 1e-12 * error_axes.values.back()));
  const Matrix gain = scaled * error_axes.WithValues(inverses);

  Evidence evidence{Decompose(gain * scaled.Transposed())};
  evidence.readings = evidence.information.vectors.Transposed() * (gain * targets);
  const double least = std::max(1e-15 * evidence.information.values.back(), 1e-30);
  for (size_t k = 0; k < size; ++k) {
    double& information = evidence.information.values[k];
    evidence.readings[k] = information > least ? evidence.readings[k] / std::sqrt(information) : 0;
    information = std::max(information, least);
  }
  return evidence;
}

std::vector<double> MeanOf(const Newton& newton, const Evidence& evidence,
                           std::vector<double> factors) {
  for (size_t k = 0; k < factors.size(); ++k)
    factors[k] *= evidence.readings[k] / std::sqrt(evidence.information.values[k]);
  std::vector<double> mean = evidence.information.vectors * factors;
  for (size_t i = 0; i < mean.size(); ++i) mean[i] *= newton.prior[i];
  return mean;
}

}  // namespace

double Newton::Distance(const std::vector<double>& from, const std::vector<double>& to) const {
  const std::vector<double> step = Difference(to, from);
  return std::sqrt(std::max(Dot(step, hessian.values * step), 0.0) / hessian.values(0, 0));
}

std::vector<double> Newton::Estimate(const std::vector<double>& near) const {
  const Evidence evidence = Weigh(*this, Adjusted(hessian, 1), near);
  return MeanOf(*this, evidence,
                ShrinkageFactors(evidence.readings, evidence.information.values, kScaleDoubt));
}

Posterior Newton::Uncertainty(const std::vector<double>& near) const {
  const Evidence evidence = Weigh(*this, Adjusted(hessian, -0.5), near);
  std::vector<double> factors;
  std::vector<double> variances;
  for (const double information : evidence.information.values) {
    variances.push_back(1 / (information + 1 / (kWeakPrior * kWeakPrior)));
    factors.push_back(information * variances.back());
  }
  Posterior posterior{MeanOf(*this, evidence, factors), evidence.information.WithValues(variances)};
  for (size_t i = 0; i < near.size(); ++i) {
    for (size_t j = 0; j < near.size(); ++j) posterior.covariance(i, j) *= prior[i] * prior[j];
  }
  return posterior;
}

}  // namespace privsq
