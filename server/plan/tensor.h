// Steps along one axis of a table whose cells are stored with the last axis fastest.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/numeric/int128.h"

namespace privsq {

// An axis of `groups` entries that lie `stride` cells apart.
struct TableAxis {
  int64_t groups = 1;
  int64_t stride = 1;
};

// Drops the axis by summing along it.
template <typename Number>
std::vector<Number> SumAlong(const std::vector<Number>& cells, TableAxis axis) {
  std::vector<Number> sums(cells.size() / axis.groups, Number(0));
  const Number* cell = cells.data();
  for (size_t first = 0; first < sums.size(); first += axis.stride) {
    for (int64_t group = 0; group < axis.groups; ++group) {
      for (int64_t i = 0; i < axis.stride; ++i) sums[first + i] += *cell++;
    }
  }
  return sums;
}

// Turns each line x along the axis into groups * x - sum(x).
template <typename Number>
void SubtractMeanAlong(std::vector<Number>& cells, TableAxis axis) {
  const std::vector<Number> sums = SumAlong(cells, axis);
  const auto groups = static_cast<Number>(axis.groups);
  Number* cell = cells.data();
  for (size_t first = 0; first < sums.size(); first += axis.stride) {
    for (int64_t group = 0; group < axis.groups; ++group) {
      for (int64_t i = 0; i < axis.stride; ++i, ++cell) *cell = *cell * groups - sums[first + i];
    }
  }
}

// Drops an axis of two groups by taking the first less the second.
std::vector<absl::int128> DifferenceAlong(const std::vector<absl::int128>& cells, int64_t stride);
// Puts it back, turning each x into x and -x.
std::vector<double> MirrorAlong(const std::vector<double>& cells, int64_t stride);

// Adds `weight` times `source` to `target`. `axes` are the target's, each with its stride in
// `source`, which is 0 to repeat the source along that axis.
void AddSpread(const double* source, double weight, std::span<const TableAxis> axes,
               std::span<double> target);

}  // namespace privsq
