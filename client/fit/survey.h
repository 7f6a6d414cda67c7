// A first noisy look at each feature, from which bins and scales are chosen.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "client/fit/fit_run.h"

namespace privsq {

// One column's noisy counts.
struct Histogram {
  Field field;
  // For an ordered column, the rising edges between its cells. Otherwise each level is a cell.
  std::vector<Value> edges;
  std::vector<double> counts;  // For each cell, then for missing values if there can be any.
  std::vector<std::vector<double>> by_class;  // The same for each class.
  double noise = 0;                           // Of one of `counts`.

  Key key() const;
  // How many cells hold present values.
  size_t cells() const { return counts.size() - (field.required ? 0 : 1); }
  // The least and greatest value of an ordered column's cell.
  double low(size_t cell) const;
  double high(size_t cell) const;
};

struct Survey {
  static constexpr int kStatisticsEach = 3;  // The most that one feature takes.

  std::vector<Histogram> histograms;
  std::vector<double> class_counts;  // Each is positive.
  double rows = 0;                   // Their total.
};

// Counts each of `columns` by the `class_count` groups of `classes`, for `share` of the budget. An
// ordered column is cut on a public grid of about `resolution` even cells and as many logarithmic
// ones. Where loose bounds leave most rows in one cell, it is looked at again more closely, which
// costs more.
absl::StatusOr<Survey> TakeSurvey(FitRun& run, const Schema& schema,
                                  const std::vector<int>& columns, const Key& classes,
                                  int class_count, int resolution, double share);

// Joins neighbouring cells into about `wanted` groups of equal mass, each of at least `least` rows.
// A cell that is a group's worth alone, such as a spike at zero, does not count against the others.
std::vector<int32_t> MergeNeighbours(std::span<const double> counts, double least, int wanted);

// Gives a group to each of the commonest cells with at least `least` rows, in their own order, and
// one last group to all the rest.
std::vector<int32_t> PoolRare(std::span<const double> counts, double least, size_t most);

// The total of `values` in each group.
std::vector<double> GroupTotals(std::span<const double> values, std::span<const int32_t> groups);

}  // namespace privsq
