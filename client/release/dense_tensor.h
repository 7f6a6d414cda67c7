// One float for each cell of a product of small domains, with the last axis fastest.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace privsq {

// Bit i stands for axis i. A table over a set has its highest axis fastest.
using AxisSet = uint64_t;

int64_t CellsOf(const std::vector<int32_t>& shape, AxisSet set);

// Sets of axes whose union is small enough to be handled as one table.
struct AxisBlock {
  AxisSet axes = 0;
  std::vector<size_t> members;  // Rising indices into the sets.
};
// A set with more than `cells` cells shares a block only with its subsets.
std::vector<AxisBlock> GroupIntoBlocks(const std::vector<int32_t>& shape,
                                       std::span<const AxisSet> sets, int64_t cells);

class DenseTensor {
 public:
  DenseTensor(std::vector<int32_t> shape, std::vector<float> cells);

  const std::vector<int32_t>& shape() const { return shape_; }
  const std::vector<float>& cells() const { return cells_; }

  // The sums over all other axes, for each set. Sets share their partial sums, so all k-way tables
  // of binary axes take about 2 (k + 1) passes, however many tables there are.
  std::vector<std::vector<float>> Marginals(std::span<const AxisSet> sets) const;

  // Multiplies each cell by its entry of a table over `set`. No cell falls to where arithmetic
  // slows down or stops at zero.
  void Multiply(AxisSet set, std::span<const float> table);
  void Add(AxisSet set, std::span<const float> table);
  // Turns logarithms into weights whose largest is 1.
  void Exponentiate();

 private:
  template <typename Combine>
  void Broadcast(AxisSet set, std::span<const float> table, Combine combine);

  std::vector<int32_t> shape_;
  std::vector<int64_t> tails_;  // The cells of the axes from each one on; the last is 1.
  std::vector<float> cells_;
};

}  // namespace privsq
