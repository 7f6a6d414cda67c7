// A key on one listed or ordered column, as runs of the column's codes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/model/program.h"
#include "common/table/column.h"

namespace privsq::scan {

struct Binning {
  int32_t column = -1;
  // Run i goes from starts[i] up to the next start, and is in groups[i]. starts[0] is 0.
  std::vector<uint64_t> starts;
  std::vector<int32_t> groups;
  int32_t missing_group = 0;  // If the column has no missing cells, groups[0].
  int32_t size = 0;           // Every group is less.

  // Adds a run after the others, unless it goes on with the last one's group.
  void Append(uint64_t start, int32_t group);
  // The group of each of the rising `codes`.
  std::vector<int32_t> GroupsOf(std::span<const uint64_t> codes) const;

  friend bool operator==(const Binning&, const Binning&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Binning& binning) {
    return H::combine(std::move(state), binning.column, binning.starts, binning.groups);
  }
};

constexpr bool IsBinning(Step step) {
  return step == Step::kColumnLevel || step == Step::kColumnBin;
}

// Of a node for which IsBinning holds. A kMember node gives group 1 where it holds, else 0.
Binning BinningOf(const Node& node, const Column& column);

// The coarsest binning that tells apart whatever one of `keys` does. It has no empty group, and
// numbers its groups in order of first use, so equal partitions give equal results.
Binning Refine(std::span<const Binning* const> keys);

// For each group of `fine`, the group of `coarse` that holds it.
std::vector<int32_t> Coarsening(const Binning& fine, const Binning& coarse);

}  // namespace privsq::scan
