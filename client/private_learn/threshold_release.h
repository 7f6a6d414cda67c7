// The share of rows at or below every value of a column, however loose its bounds, and the problems
// that reduce to it: learning a distribution, a median, and learning a threshold from noisy labels.
#pragma once

#include <string>
#include <vector>

#include "client/oracle/oracle.h"

namespace privsq {

struct ThresholdReleaseRequest {
  Expr value = 0;
  Expr filter = true;
  int pieces = 32;  // The error is about 1 / pieces, plus noise.
  QuantileRequest::Method method = QuantileRequest::Method::kBest;
  Spend spend;  // A budget.
};

struct ThresholdRelease {
  std::vector<Value> cuts;     // Rising.
  std::vector<double> shares;  // Of the rows at or below each cut. Rising.
  double rows = 0;             // That pass the filter and have a value.
  double error = 1;            // Bounds ShareAtMost's at all values at once, at `confidence`.
  double confidence = 0;
  Cost cost;

  // `value` must be of the cuts' type.
  double ShareAtMost(const Value& value) const;
  // The first cut whose share reaches `rank`, or the last. Its rank is within `error`, so at 0.5 it
  // is a median, and if `error` is below 0.5, an interior point.
  Value Quantile(double rank) const;
  // The error as an estimate of the distribution that the rows were drawn from, by the inequality
  // of Dvoretzky, Kiefer and Wolfowitz. It fails up to twice as often as `error` does.
  double PopulationError() const;
};

// From medians: quantiles cut the rows into pieces, and one Query counts the rows below and at each
// cut. Between two cuts the share can rise by no more than those counts show.
absl::StatusOr<ThresholdRelease> ReleaseThresholds(ExtendedOracle& oracle,
                                                   const ThresholdReleaseRequest& request);

// The threshold on `value` with the fewest errors, by releases of the rows labelled true and of
// those labelled false. It errs on at most twice each release's error more rows than the best one.
Expr ThresholdOfReleases(const Expr& value, const ThresholdRelease& yes,
                         const ThresholdRelease& no);

}  // namespace privsq
