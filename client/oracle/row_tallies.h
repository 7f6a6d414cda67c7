// What each row of a public table adds to a statistic, for callers that weight or sort the rows.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "common/model/program.h"
#include "common/table/table.h"

namespace privsq {

struct RowTally {
  std::vector<double> values;  // 0 for a row that does not count.
  std::vector<int32_t> cells;
  int64_t cell_count = 1;
};

// Evaluates each distinct key and value once, however many statistics share it.
class RowTallies {
 public:
  explicit RowTallies(Table table);

  absl::StatusOr<RowTally> Of(const Statistic& statistic);

 private:
  Table table_;
  Program program_;
  std::map<NodeId, std::vector<double>> values_;
  std::map<NodeId, std::vector<int32_t>> groups_;
};

}  // namespace privsq
