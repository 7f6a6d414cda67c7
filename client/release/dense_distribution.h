// A distribution with a weight for every cell of its domain, changed only by multiplying.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/release/dense_tensor.h"

namespace privsq {

class DenseDistribution {
 public:
  // For some sets of axes, the logarithms of the factors applied so far. They determine the weights
  // and are far smaller, so they are what is saved.
  using LogFactors = std::map<AxisSet, std::vector<double>>;

  // With no factors, uniform.
  explicit DenseDistribution(const std::vector<int32_t>& shape, LogFactors factors = {});

  const DenseTensor& weights() const { return weights_; }
  const LogFactors& log_factors() const { return log_factors_; }

  // Each totals 1.
  std::vector<std::vector<double>> Marginals(std::span<const AxisSet> sets) const;

  // Given the index of a set and its current marginal, sets the logarithm of each cell's factor.
  using Step = absl::FunctionRef<void(size_t index, std::span<const double> marginal,
                                      std::span<double> log_factors)>;
  // Applies `step` once for each set, one after another: the first set first, and the rest in an
  // order that lets many updates share one pass over the domain.
  void Reweight(std::span<const AxisSet> sets, Step step);

 private:
  void Apply(AxisSet set, size_t index, Step step, DenseTensor& block);

  LogFactors log_factors_;
  DenseTensor weights_;
};

}  // namespace privsq
