// Finds the statistics of a batch that one strategy answers better together.
#pragma once

#include <cstdint>
#include <vector>

#include "server/plan/strategy.h"

namespace privsq {

// Statistics that differ only in a range of one column. Sets `taken` for their members. A
// statistic with no test of that column joins as the whole range, unless it is `reserved`.
std::vector<Family> FindRangeFamilies(Batch& batch, const std::vector<bool>& reserved,
                                      std::vector<bool>& taken);

// The sets of two or more statistics that differ only in their keys.
std::vector<std::vector<int32_t>> FindTableSets(const Batch& batch);
// A family for each set, from its members that are not yet `taken`.
std::vector<Family> MakeTableFamilies(Batch& batch, const std::vector<std::vector<int32_t>>& sets,
                                      std::vector<bool>& taken);

}  // namespace privsq
