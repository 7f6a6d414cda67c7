#include "server/plan/calibrate.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

namespace privsq {

double SizeMargin(const Dataset& dataset, double failure) {
  if (dataset.size.scale == 0) return 0;
  return dataset.guarantee.pure() ? LaplaceMargin(dataset.size.scale, failure)
                                  : GaussianMargin(dataset.size.scale, failure);
}

double LeastRows(const Dataset& dataset, double failure) {
  return dataset.size.rows - SizeMargin(dataset, failure);
}

absl::StatusOr<double> RowsBehindTolerance(const Dataset& dataset, double failure) {
  const double rows = LeastRows(dataset, failure);
  if (rows > 0) return rows;
  return BadInput(
      "a tolerance is a share of the table's rows, and the table is too small to tell from an "
      "empty one: its noisy size is ",
      std::round(dataset.size.rows), ", give or take ", std::round(SizeMargin(dataset, failure)),
      ". Give a margin, an epsilon or a rho instead");
}

double FailureOfEach(double failure, double count) {
  return -std::expm1(std::log1p(-failure) / count);
}

double NormalQuantile(double failure) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return std::numbers::sqrt2 * boost::math::erfc_inv(std::clamp(failure, 1e-300, 1.0), InDoubles());
}

double GaussianMargin(double sigma, double failure, double count) {
  return sigma * NormalQuantile(FailureOfEach(failure, count)) + 1;
}

double LaplaceMargin(double scale, double failure, double count) {
  return -scale * std::log(FailureOfEach(failure, count)) + 1;
}

}  // namespace privsq
