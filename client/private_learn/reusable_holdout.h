// A holdout that can be asked many adaptive questions without being overfitted: Thresholdout, by
// Dwork, Feldman, Hardt, Pitassi, Reingold and Roth.
//
// It answers with the training set's value while that agrees with the holdout's, and otherwise with
// the holdout's value plus noise. The answers then depend little on any one row of the holdout, and
// whatever is built from such answers does about as well on fresh rows as on the holdout.
//
// It guards the validity of an analysis of tables that the caller holds. Its noise is in floating
// point and is drawn by the caller, so it guards no secret.
#pragma once

#include <cstdint>
#include <random>

#include "client/oracle/oracle.h"

namespace privsq {

class ReusableHoldout final : public Oracle {
 public:
  // The first two are shares of a statistic's range, in units of 1 / sqrt(the holdout's rows).
  struct Options {
    double threshold = 2;        // Agreement within this passes.
    double noise = 0.1;          // The scale of the Laplace noise on a holdout's value.
    int64_t corrections = 1000;  // After this many values from the holdout, Query refuses.
    uint64_t seed = std::random_device()();
  };

  // Both have one schema, and must outlive this.
  ReusableHoldout(Oracle& training, Oracle& holdout, const Options& options);

  const Dataset& dataset() const override { return holdout_.dataset(); }
  // Each cell counts as one question. `spend` is passed to both oracles.
  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override;

  int64_t corrections_left() const { return corrections_left_; }

 private:
  double Laplace(double scale);
  // `width` is the range of one row's value.
  absl::StatusOr<double> Judge(double training, double holdout, double width);

  Oracle& training_;
  Oracle& holdout_;
  double threshold_;
  double noise_;
  int64_t corrections_left_;
  std::mt19937_64 generator_;
  double noisy_threshold_;
};

}  // namespace privsq
