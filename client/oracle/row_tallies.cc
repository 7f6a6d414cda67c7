#include "client/oracle/row_tallies.h"

#include <utility>

#include "common/scan/scan.h"

namespace privsq {

RowTallies::RowTallies(Table table) : table_(std::move(table)), program_(table_.schema()) {}

absl::StatusOr<RowTally> RowTallies::Of(const Statistic& statistic) {
  constexpr int64_t kMostKeptCells = 1 << 24;
  if ((values_.size() + groups_.size()) * table_.rows() > kMostKeptCells) {
    values_.clear();
    groups_.clear();
  }
  PRIVSQ_ASSIGN_OR_RETURN(const Tally tally, program_.AddStatistic(statistic));
  std::vector<double>& values = values_[tally.value];
  if (values.empty()) values = EvaluateNumber(table_, program_, tally.value);
  RowTally rows{values, std::vector<int32_t>(values.size()), tally.cells};
  if (tally.filter != kTrueNode) {
    const std::vector<uint8_t> passes = EvaluateCondition(table_, program_, tally.filter);
    for (size_t row = 0; row < passes.size(); ++row) {
      rows.values[row] = passes[row] != 0 ? rows.values[row] : 0;
    }
  }
  for (const NodeId key : tally.keys) {
    std::vector<int32_t>& groups = groups_[key];
    if (groups.empty()) groups = EvaluateGroup(table_, program_, key);
    const int32_t count = program_.node(key).groups;
    for (size_t row = 0; row < groups.size(); ++row) {
      rows.cells[row] = rows.cells[row] * count + groups[row];
    }
  }
  return rows;
}

}  // namespace privsq
