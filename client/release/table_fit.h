// Fits a dense distribution to noisy tables of counts, by multiplicative weights.
#pragma once

#include <memory>
#include <random>
#include <vector>

#include "client/oracle/aim.h"
#include "client/oracle/oracle.h"
#include "client/oracle/progress.h"
#include "client/release/dense_distribution.h"
#include "client/release/dense_domain.h"
#include "client/release/release.h"

namespace privsq {

class TableFit {
 public:
  // Starts uniform. `domain` must outlive this.
  TableFit(const DenseDomain& domain, const NoisySize& size);

  // Measures the private table's counts over each set, in one request.
  absl::StatusOr<std::vector<Answer>> Measure(Oracle& oracle, const std::vector<AxisSet>& sets,
                                              const Aim& aim);

  // Moves the weights towards each measured table in turn, `rate` (0 to 1) of the way.
  void Sweep(double rate);
  // Sweeps at falling rates, so that overlapping tables average their noise.
  absl::Status Settle(const Progress& progress);

  // The guess's counts over each set.
  std::vector<std::vector<double>> Counts(const std::vector<AxisSet>& sets) const;
  // Bounds the guess's error on the cells of `sets`, as a share of the rows, from their answers.
  double ErrorOn(const std::vector<AxisSet>& sets, const std::vector<Answer>& answers,
                 const Dataset& dataset, double failure) const;
  // The rows, estimated from the noisy size and from the tables' totals.
  double rows() const;

  std::shared_ptr<const Release> Finish() &&;

 private:
  struct NoisyTable {
    std::vector<double> counts;
    double precision = 0;  // 1 / the variance of a count.
  };

  const DenseDomain& domain_;
  std::shared_ptr<DenseDistribution> distribution_;
  std::map<AxisSet, NoisyTable> tables_;
  double weighted_rows_ = 0;
  double rows_precision_ = 0;
  std::mt19937_64 order_;
};

}  // namespace privsq
