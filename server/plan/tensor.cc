#include "server/plan/tensor.h"

namespace privsq {

std::vector<absl::int128> DifferenceAlong(const std::vector<absl::int128>& cells, int64_t stride) {
  std::vector<absl::int128> differences;
  differences.reserve(cells.size() / 2);
  for (size_t first = 0; first < cells.size(); first += 2 * stride) {
    for (int64_t i = 0; i < stride; ++i) {
      differences.push_back(cells[first + i] - cells[first + stride + i]);
    }
  }
  return differences;
}

std::vector<double> MirrorAlong(const std::vector<double>& cells, int64_t stride) {
  std::vector<double> mirrored;
  mirrored.reserve(cells.size() * 2);
  for (size_t first = 0; first < cells.size(); first += stride) {
    for (int64_t i = 0; i < stride; ++i) mirrored.push_back(cells[first + i]);
    for (int64_t i = 0; i < stride; ++i) mirrored.push_back(-cells[first + i]);
  }
  return mirrored;
}

void AddSpread(const double* source, double weight, std::span<const TableAxis> axes,
               std::span<double> target) {
  if (axes.size() <= 1) {
    const int64_t stride = axes.empty() ? 0 : axes[0].stride;
    for (size_t i = 0; i < target.size(); ++i) target[i] += weight * source[i * stride];
    return;
  }
  const size_t slice = target.size() / axes[0].groups;
  for (int64_t group = 0; group < axes[0].groups; ++group) {
    AddSpread(source + group * axes[0].stride, weight, axes.subspan(1),
              target.subspan(group * slice, slice));
  }
}

}  // namespace privsq
