// Margins: how far noise may stray. Accuracy rests on these, and privacy does not.
#pragma once

#include <cstdint>

#include "common/model/dataset.h"

namespace privsq {

// The part of a request's chance of failure that covers the noise in the size.
inline constexpr double kSizeFailureShare = 0.1;

// As Dataset::SizeError, but from the exact quantile.
double SizeMargin(const Dataset& dataset, double failure);
// A bound that the table's rows fall below with probability at most `failure`. May be negative.
double LeastRows(const Dataset& dataset, double failure);
// The same, for turning a tolerance into a margin. Refuses unless it is positive.
absl::StatusOr<double> RowsBehindTolerance(const Dataset& dataset, double failure);

// The chance that each of `count` answers may fail, if all are to hold but for `failure`. This is
// Sidak's rule. It is exact for independent answers, and safe for any that are jointly normal.
double FailureOfEach(double failure, double count);

// The z at which a normal variable lies more than z standard deviations from its mean with
// probability `failure`.
double NormalQuantile(double failure);

// A bound on the sizes of all of `count` independent discrete Gaussian or Laplace draws, that fails
// with probability at most `failure`. It includes the one step that discreteness may add.
double GaussianMargin(double sigma, double failure, double count = 1);
double LaplaceMargin(double scale, double failure, double count = 1);

}  // namespace privsq
