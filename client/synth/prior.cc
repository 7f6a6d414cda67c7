#include "client/synth/prior.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <cmath>
#include <limits>

#include "client/synth/lanes.h"

namespace privsq::synth {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kWidestRotatedAxis = 64;  // If it is unordered.
constexpr double kOneWayReach = 0.2;

// A Matern kernel over `places`, mixed with independent noise. Later groups are independent.
MatrixXd Kernel(int groups, const std::vector<double>& places, double smoothness, double reach) {
  MatrixXd kernel = MatrixXd::Identity(groups, groups);
  for (size_t i = 0; i < places.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const double distance = std::sqrt(3.0) * std::abs(places[i] - places[j]) / reach;
      kernel(i, j) = kernel(j, i) = smoothness * (1 + distance) * std::exp(-distance);
    }
  }
  return kernel;
}

// Where each ordered code lies, from 0 to 1: by its index, and to `by_rank` by its quantile.
std::vector<double> Places(const ColumnShape& shape, double by_rank) {
  std::vector<double> places;
  double below = 0;
  for (int code = 0; code < shape.ordered_codes; ++code) {
    const double quantile = below + shape.shares[code] / 2;
    places.push_back((1 - by_rank) * (code + 0.5) / shape.ordered_codes + by_rank * quantile);
    below += shape.shares[code];
  }
  return places;
}

MatrixXd InteractionKernel(const ColumnShape& shape, const Ladder& ladder, int level) {
  std::vector<double> weighted = Places(shape, /*by_rank=*/0.5);
  for (size_t code = 0; code < weighted.size(); ++code) weighted[code] *= shape.shares[code];
  const std::vector<double> sums = ladder.Totals(level, weighted);
  const std::vector<double> shares =
      ladder.Totals(level, std::span(shape.shares).first(shape.ordered_codes));
  std::vector<double> places;
  for (size_t group = 0; group < shares.size() && shares[group] > 0; ++group) {
    places.push_back(sums[group] / shares[group]);
  }
  return Kernel(ladder.groups(level), places, /*smoothness=*/0.95, /*reach=*/0.6);
}

// Row after row, each padded to whole lanes.
std::vector<float> Padded(const MatrixXd& matrix) {
  const size_t stride = WholeLanes(matrix.cols());
  std::vector<float> padded(matrix.rows() * stride);
  for (int i = 0; i < matrix.rows(); ++i) {
    for (int j = 0; j < matrix.cols(); ++j) {
      padded[i * stride + j] = static_cast<float>(matrix(i, j));
    }
  }
  return padded;
}

}  // namespace

// The logarithm of a share has noise / share as its standard deviation, to first order. That makes
// the logarithms jointly normal.
double LikeliestSmoothness(const ColumnShape& shape, double noise) {
  constexpr double kVarianceOfLevel = 100;
  const int codes = static_cast<int>(shape.shares.size());
  double best = 0, least = std::numeric_limits<double>::infinity();
  for (const double smoothness : {0.5, 0.9, 0.98, 0.996, 0.9995}) {
    MatrixXd covariance = Kernel(codes, Places(shape, 0), smoothness, kOneWayReach);
    covariance.array() = covariance.array() * kOneWayScale * kOneWayScale + kVarianceOfLevel;
    VectorXd logs(codes);
    for (int code = 0; code < codes; ++code) {
      logs[code] = std::log(shape.shares[code] * codes);
      covariance(code, code) += std::pow(noise / shape.shares[code], 2);
    }
    const Eigen::LLT<MatrixXd> root(covariance);
    double surprise = logs.dot(root.solve(logs)) / 2;
    for (int code = 0; code < codes; ++code) surprise += std::log(root.matrixLLT()(code, code));
    if (surprise < least) {
      least = surprise;
      best = smoothness;
    }
  }
  return best;
}

Basis::Basis(const ColumnShape& shape, const Ladder& ladder, int level, bool alone) {
  const std::vector<double> shares = ladder.Totals(level, shape.shares);
  shares_.assign(shares.begin(), shares.end());
  const int count = groups();
  VectorXd logs(count);
  for (int group = 0; group < count; ++group) logs[group] = std::log(shares[group]);

  if (shape.ordered_codes == 0 && count > kWidestRotatedAxis) {
    const double mean = logs.mean(), squares = concentration();
    for (int group = 0; group < count; ++group) {
      const double share = shares[group];
      curvatures_.push_back(static_cast<float>(share * share * (1 - 2 * share + squares)));
      weights_of_shares_.push_back(static_cast<float>(logs[group] - mean));
    }
    return;
  }

  const Eigen::LLT<MatrixXd> root(
      alone ? Kernel(count, Places(shape, 0), shape.smoothness, kOneWayReach)
            : InteractionKernel(shape, ladder, level));
  MatrixXd centred = root.matrixL();
  MatrixXd weighted(count, count);
  for (int j = 0; j < count; ++j) {
    centred.col(j).array() -= centred.col(j).dot(VectorXd::Map(shares.data(), count));
    // The floor keeps the rarest group's eigenvalue clear of the zero that the centring makes.
    for (int i = 0; i < count; ++i) weighted(i, j) = centred(i, j) * (shares[i] + 1e-5);
  }
  const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(weighted.transpose().lazyProduct(weighted));
  const MatrixXd rotation = eigen.eigenvectors().rightCols(count - 1);
  root.matrixL().solveInPlace(logs);
  for (int j = 0; j < count - 1; ++j) {
    curvatures_.push_back(static_cast<float>(std::abs(eigen.eigenvalues()[j + 1])));
    weights_of_shares_.push_back(static_cast<float>(rotation.col(j).dot(logs)));
  }
  const MatrixXd matrix = centred.lazyProduct(rotation);
  expand_ = Padded(matrix.transpose());
  reduce_ = Padded(matrix);
}

double Basis::concentration() const { return Dot(shares_, shares_); }

void Basis::Expand(const float* in, size_t rest, float* out) const {
  const size_t count = groups();
  if (weights() < groups())
    return TransposedProduct(in, expand_.data(), weights(), rest, count, out);
  for (size_t r = 0; r < rest; ++r) {
    float mean = 0;
    for (size_t i = 0; i < count; ++i) mean += shares_[i] * in[i * rest + r];
    for (size_t i = 0; i < count; ++i) out[r * count + i] = in[i * rest + r] - mean;
  }
}

void Basis::Reduce(const float* in, size_t rest, float* out) const {
  const size_t count = groups();
  if (weights() < groups())
    return TransposedProduct(in, reduce_.data(), count, rest, weights(), out);
  for (size_t r = 0; r < rest; ++r) {
    float total = 0;
    for (size_t i = 0; i < count; ++i) total += in[i * rest + r];
    for (size_t i = 0; i < count; ++i) out[r * count + i] = in[i * rest + r] - shares_[i] * total;
  }
}

}  // namespace privsq::synth
