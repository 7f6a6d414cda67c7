// Strategies for prefixes and ranges of one column, on top of its histogram.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "server/plan/strategy.h"

namespace privsq {

struct Spans {
  // The bins from `first` up to, but not including, `end`.
  struct Span {
    int32_t first = 0;
    int32_t end = 0;
  };

  // Its last key has `bins` + 1 groups. The extra one takes the rows that are in no span.
  Tally histogram;
  int32_t bins = 0;
  std::vector<int32_t> members;
  std::vector<Span> spans;  // One for each member.
};

// What the strategies share: each group of the other keys has its own histogram, and its own equal
// stretch of the one block. A row is in one bin of one group.
class SpanStrategy : public Strategy {
 public:
  void Measure(Sums sums, std::span<absl::int128> measured) const final;
  void Estimate(std::span<const double> noisy, Estimates& estimates) const final;

 protected:
  SpanStrategy(const Batch& batch, const Spans& spans);
  void SetBlock(int64_t size_for_group, absl::uint128 spread);

  virtual void MeasureGroup(std::span<const int64_t> bins,
                            std::span<absl::int128> measured) const = 0;
  // The total of the bins before each edge, from 0 to `bins_`.
  virtual std::vector<long double> EstimatePrefixes(std::span<const double> noisy) const = 0;

  int32_t bins_;
  int64_t groups_;
  std::vector<Spans::Span> spans_;
};

// The square-root factorisation, for Gaussian noise (Fichtenberger, Henzinger and Upadhyay,
// Constant matters, 2023). The matrix of prefix sums is the square of a triangular Toeplitz matrix,
// so half of the summing is done before the noise and half after.
//
// Sensitivity: the measurement is an integer matrix times the histogram, so a row moves it by a
// multiple of one column. The largest squared norm of a column is computed from the same integers.
std::unique_ptr<Strategy> MakeSquareRoot(const Batch& batch, const Spans& spans);

// A tree of sums with the best shape, for Laplace noise, made consistent by least squares (Hay,
// Rastogi, Miklau and Suciu, Boosting the accuracy of differentially private histograms, 2010).
//
// Sensitivity: a row is in one node of each level.
std::unique_ptr<Strategy> MakeTree(Batch& batch, const Spans& spans);

}  // namespace privsq
