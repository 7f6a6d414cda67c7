// Cuts an ordered column into bins of about equal mass, so that skewed columns are cut where their
// rows are.
#pragma once

#include <cstdint>
#include <vector>

#include "client/oracle/aim.h"
#include "client/oracle/oracle.h"

namespace privsq {

// A bounded column on a fine grid that comes from the schema alone.
struct FineGrid {
  int column = 0;
  std::vector<int64_t> starts;  // The first rank of each cell.
  std::vector<double> weights;  // Positive, and in proportion to each cell's rows.

  // A cell for each level of a listed column, or each value if there are at most `cells`. Otherwise
  // about that many, at round numbers, finer near zero, with zero and each bound alone in a cell.
  // The weights are equal.
  static FineGrid Of(const Schema& schema, int column, int cells = 96);

  // The first cell of each of `bins` bins, or of each cell if there are no more than that.
  std::vector<size_t> Merge(int bins) const;
};

// Groups a column by the ranks at which its groups start. Missing values come last, if possible.
Key KeyOfStarts(const Field& field, const std::vector<int64_t>& starts);

// The grids of some columns, and the one request that measures those with too many cells.
class Binning {
 public:
  Binning(const Schema& schema, const std::vector<int>& columns, int bins, int cells = 96);

  const std::vector<FineGrid>& grids() const { return grids_; }
  // The first cell of each bin of a grid. Listed columns are never merged.
  std::vector<size_t> Bins(const FineGrid& grid) const;

  // The part of a run's budget that this takes: 0 if no column needs cutting.
  double share() const { return counts_.empty() ? 0 : 0.08; }
  absl::StatusOr<Cost> Price(Oracle& oracle, const Aim& run) const;
  // Sets the weights. The number of bins does not change.
  absl::Status Measure(Oracle& oracle, const Aim& run);

 private:
  Aim StepOf(const Aim& run) const;

  int bins_;
  std::vector<bool> listed_;  // For each of the schema's columns.
  std::vector<FineGrid> grids_;
  std::vector<size_t> measured_;  // Into `grids_`.
  std::vector<Statistic> counts_;
};

}  // namespace privsq
