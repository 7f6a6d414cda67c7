// The finite domain that multiplicative weights works on: one axis for each column.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/learn/binning.h"
#include "client/oracle/row_tallies.h"
#include "client/release/dense_tensor.h"

namespace privsq {

// A column's values, cut into parts, which are merged into the axis's groups. If the column may be
// missing, that is one more part and one more group, after these.
struct DenseAxis {
  std::vector<int64_t> starts;  // The first rank of each part.
  std::vector<int32_t> groups;  // Of each part; they rise from 0 by steps of 0 or 1.
  std::vector<double> shares;   // Of each part, in its group.
};

class DenseDomain {
 public:
  // At 4 bytes a cell, and as much again while tables are summed.
  static constexpr int64_t kMostCells = int64_t{1} << 26;

  // The bins of `columns` for a domain that is as fine as is still quick. Refuses one that cannot
  // fit in `most_cells`.
  static absl::StatusOr<Binning> Plan(const Schema& schema, const std::vector<int>& columns,
                                      int most_bins = 32, int64_t most_cells = kMostCells);
  static absl::StatusOr<DenseDomain> Create(const Schema& schema, const Binning& binning);
  // `schema` has one field for each axis. Checks everything, so the axes may come from a file.
  static absl::StatusOr<DenseDomain> Create(Schema schema, std::vector<DenseAxis> axes);

  const Schema& schema() const { return schema_; }
  const std::vector<DenseAxis>& axes() const { return axes_; }
  const std::vector<int32_t>& shape() const { return shape_; }
  int64_t cells() const;

  // The same groups, each a single part: quicker for queries that cut no group.
  DenseDomain Coarse() const;
  // The last rank of a part.
  int64_t LastRank(size_t axis, size_t part) const;
  // The private table's counts over `set`, in the cells of a marginal.
  Statistic CountBy(AxisSet set) const;
  absl::StatusOr<AxisSet> AxesOf(const std::vector<std::string>& columns) const;
  absl::StatusOr<AxisSet> AxesOf(const Statistic& statistic) const;

  // Rows that stand for the cells of a marginal: the middle of every combination of parts, or if
  // those are too many, of groups.
  struct Points {
    RowTallies rows;
    std::vector<int32_t> cells;  // Of each row.
    std::vector<double> shares;  // Of each row, in its cell.
  };
  // Hands them over a batch at a time. `set` must not be empty.
  absl::Status VisitPoints(AxisSet set, absl::FunctionRef<absl::Status(Points&)> visit) const;

 private:
  DenseDomain() = default;

  Schema schema_;
  std::vector<DenseAxis> axes_;
  std::vector<int32_t> shape_;
};

}  // namespace privsq
