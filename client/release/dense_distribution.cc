#include "client/release/dense_distribution.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace privsq {
namespace {

// A pass over the whole domain costs as much as this many updates of a block.
constexpr int64_t kBlocksInDomain = 128;

int64_t BlockCells(size_t domain) {
  return std::clamp<int64_t>(static_cast<int64_t>(domain) / kBlocksInDomain, 512, 1 << 16);
}

template <typename Number>
double Total(const std::vector<Number>& table) {
  return std::accumulate(table.begin(), table.end(), 0.0);
}

std::vector<double> Normalised(const std::vector<float>& table) {
  std::vector<double> shares(table.begin(), table.end());
  const double total = Total(table);
  for (double& share : shares) share /= total;
  return shares;
}

std::vector<int32_t> ShapeOf(const std::vector<int32_t>& shape, AxisSet axes) {
  std::vector<int32_t> kept = shape;
  // An axis of one value costs nothing, and keeps the other axes' numbers.
  for (size_t axis = 0; axis < kept.size(); ++axis)
    kept[axis] = (axes >> axis & 1) != 0 ? kept[axis] : 1;
  return kept;
}

DenseTensor Weights(const std::vector<int32_t>& shape,
                    const DenseDistribution::LogFactors& factors) {
  const int64_t cells = std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  DenseTensor weights(shape, std::vector<float>(cells, factors.empty() ? 1 : 0));
  if (factors.empty()) return weights;
  std::vector<AxisSet> sets;
  for (const auto& [set, table] : factors) sets.push_back(set);
  for (const AxisBlock& block : GroupIntoBlocks(shape, sets, BlockCells(cells))) {
    DenseTensor sum(ShapeOf(shape, block.axes), std::vector<float>(CellsOf(shape, block.axes)));
    for (const size_t member : block.members) {
      const std::vector<double>& table = factors.at(sets[member]);
      sum.Add(sets[member], std::vector<float>(table.begin(), table.end()));
    }
    weights.Add(block.axes, sum.cells());
  }
  weights.Exponentiate();
  return weights;
}

}  // namespace

DenseDistribution::DenseDistribution(const std::vector<int32_t>& shape, LogFactors factors)
    : log_factors_(std::move(factors)), weights_(Weights(shape, log_factors_)) {}

std::vector<std::vector<double>> DenseDistribution::Marginals(std::span<const AxisSet> sets) const {
  std::vector<std::vector<double>> marginals;
  for (const std::vector<float>& table : weights_.Marginals(sets))
    marginals.push_back(Normalised(table));
  return marginals;
}

void DenseDistribution::Apply(AxisSet set, size_t index, Step step, DenseTensor& block) {
  const std::vector<float> table = std::move(block.Marginals({&set, 1})[0]);
  std::vector<double> logs(table.size());
  step(index, Normalised(table), logs);
  if (std::ranges::all_of(logs, [](double entry) { return entry == 0; })) return;

  std::vector<double>& saved = log_factors_[set];
  saved.resize(logs.size());
  std::vector<float> factors(logs.size());
  double total = 0;
  for (size_t cell = 0; cell < logs.size(); ++cell) {
    saved[cell] += logs[cell];
    factors[cell] = static_cast<float>(std::exp(logs[cell]));
    total += static_cast<double>(factors[cell]) * table[cell];
  }
  for (float& factor : factors) factor /= static_cast<float>(total);
  block.Multiply(set, factors);
}

void DenseDistribution::Reweight(std::span<const AxisSet> sets, Step step) {
  const std::vector<int32_t>& shape = weights_.shape();
  for (const AxisBlock& group : GroupIntoBlocks(shape, sets, BlockCells(weights_.cells().size()))) {
    // Updates inside a block change the weights only through the block's own marginal.
    std::vector<float> ratios = std::move(weights_.Marginals({&group.axes, 1})[0]);
    DenseTensor block(ShapeOf(shape, group.axes), ratios);
    for (const size_t member : group.members) Apply(sets[member], member, step, block);
    for (size_t cell = 0; cell < ratios.size(); ++cell)
      ratios[cell] = block.cells()[cell] / ratios[cell];
    weights_.Multiply(group.axes, ratios);
  }
}

}  // namespace privsq
