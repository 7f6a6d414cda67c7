// Tables of one sum over different keys, and all the subsets of their keys.
//
// Each subset has a *residual*: the table over that subset, less its mean along each axis. A table
// is the sum of its subsets' residuals, each spread evenly over the axes that it lacks. So tables
// that are rebuilt from one set of residuals agree with each other.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/plan/strategy.h"
#include "server/plan/tensor.h"

namespace privsq {

struct Lattice {
  struct Subset {
    std::vector<NodeId> keys;  // Rising, and without any key of one group.
    std::vector<TableAxis> axes;
    int64_t cells = 1;
    // Its table is that of `parent`, which comes earlier, summed along `dropped`. -1 if it has
    // none.
    int32_t parent = -1;
    TableAxis dropped;
  };

  struct Table {
    int32_t member = 0;
    std::vector<int32_t> subsets;  // By a mask over its keys in rising order.
    std::vector<int> order;        // For each key as it was asked for, its place in that order.
  };

  // `members` differ only in their keys, and none has a key twice.
  Lattice(const Batch& batch, std::span<const int32_t> members);

  const Subset& Whole(const Table& table) const { return subsets[table.subsets.back()]; }
  // The variance in a cell of `table`, given that in a cell of each residual times its cells^2.
  double Variance(const Table& table, const std::vector<double>& of_subsets) const;
  void Rebuild(const std::vector<std::vector<double>>& residuals, Estimates& estimates) const;

  std::vector<Subset> subsets;
  std::vector<Table> tables;
};

}  // namespace privsq
