#include "common/scan/cover.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "common/scan/column_circuits.h"
#include "common/table/storage.h"

namespace privsq::scan {
namespace {

// Rough costs in processor cycles. They steer speed alone; every choice gives the same sums.
constexpr double kBitCountARow = 0.011;
constexpr double kBitCountSetUp = 400;
constexpr double kPlaneARow = 0.008;
constexpr double kCountHistogramARow = 1.7;
constexpr double kSumHistogramARow = 2.2;
// Of unpacking keys and amounts, which the histograms of one measure share.
constexpr double kCountUnpackingARow = 0.8;
constexpr double kSumUnpackingARow = 2.5;

// A wider histogram may take this much cache, and must have this many rows for each of its cells.
constexpr int64_t kCoverBytes = 64 << 10;
constexpr int64_t kRowsACoverCell = 32;

// Covers the cubes of one measure.
class Coverer {
 public:
  Coverer(Batch& batch, std::vector<int32_t>& roots)
      : batch_(batch),
        roots_(roots),
        costs_(batch.cubes.size()),
        waiting_(batch.axes.size()),
        gains_(batch.axes.size()) {}

  void Run(std::span<int32_t> cubes) {
    const Measure& measure = batch_.measures[batch_.cubes[cubes[0]].measure];
    const auto count = static_cast<double>(cubes.size());
    const double histogram = measure.is_count() ? kCountHistogramARow + kCountUnpackingARow / count
                                                : kSumHistogramARow + kSumUnpackingARow / count;
    // Among many cubes, a histogram will probably serve several.
    const bool many = cubes.size() > 8;
    const double threshold = many ? histogram / 4 : histogram;
    most_cells_ = std::min(kCoverBytes / (measure.is_count() ? 4 : 8),
                           batch_.table.capacity() / kRowsACoverCell);
    std::vector<int32_t> costly;
    for (const int32_t index : cubes) {
      const double cost = CostByBits(batch_.cubes[index], many);
      batch_.cubes[index].by_bits = cost < histogram;
      costs_[index] = std::min(cost, histogram);
      if (cost >= threshold) costly.push_back(index);
    }
    if (!costly.empty() && cubes.size() > 1) {
      for (const int32_t index : cubes) List(index);
      std::ranges::stable_sort(costly, std::greater(),
                               [&](int32_t index) { return batch_.cubes[index].cells; });
      for (const int32_t index : costly) {
        if (costs_[index] > 0) Widen(index, histogram);
      }
      for (const int32_t index : cubes) {
        for (const int32_t axis : batch_.cubes[index].axes) waiting_[axis].clear();
      }
      singles_.clear();
    }
    for (const int32_t index : cubes) {
      if (costs_[index] > 0) roots_.push_back(index);
    }
  }

 private:
  // With `shared`, other cubes are taken to need the same margins.
  double CostByBits(const Cube& cube, bool shared) const {
    const Measure& measure = batch_.measures[cube.measure];
    if (!measure.fits_bits()) return INFINITY;
    if (cube.axes.empty()) return kBitCountARow;
    double counts = BitCountsACell(batch_, measure);
    double planes = 0;
    for (const int32_t index : cube.axes) {
      const Axis& axis = batch_.axes[index];
      if (axis.node >= 0 && axis.condition < 0) return INFINITY;
      counts *= shared ? std::max(1, axis.size - 1) : axis.size;
      if (axis.node >= 0) continue;
      const int width = batch_.table.storage().columns[axis.binning.column]->width;
      const int gates = width > kGateWidth ? width : shared ? 0 : 2;
      planes += static_cast<double>(axis.binning.starts.size()) * gates;
    }
    const double set_up = kBitCountSetUp * static_cast<double>(cube.cells) /
                          static_cast<double>(batch_.table.capacity() + 1);
    return counts * kBitCountARow + planes * kPlaneARow + set_up / (shared ? 8 : 1);
  }

  void List(int32_t index) {
    const Indexes& axes = batch_.cubes[index].axes;
    if (axes.size() == 1) singles_.push_back(index);
    for (const int32_t axis : axes) waiting_[axis].push_back(index);
  }

  // Visits cubes of `list` that are not yet covered, and drops the others. It stops before planning
  // would rival the scan.
  template <typename Visit>
  void ForWaiting(std::vector<int32_t>& list, Visit visit) {
    size_t left = 64 + batch_.table.capacity() / 2048;
    for (size_t i = list.size(); i-- > 0 && left > 0;) {
      if (costs_[list[i]] == 0) {
        list[i] = list.back();
        list.pop_back();
      } else {
        --left;
        visit(list[i]);
      }
    }
  }

  // Takes in the cubes that `wide` holds, and returns the axis that would let it take in the most
  // cost for the room that it needs, or -1.
  int32_t Absorb(Cube& wide, double& saved) {
    Indexes candidates;
    const auto consider = [&](int32_t index) {
      int32_t lacking = -1;
      for (const int32_t axis : batch_.cubes[index].axes) {
        if (std::ranges::binary_search(wide.axes, axis)) continue;
        if (lacking >= 0) return;
        lacking = axis;
      }
      if (lacking < 0) {
        wide.parts.push_back(index);
        saved += std::exchange(costs_[index], 0);
      } else if (wide.cells * batch_.axes[lacking].size <= most_cells_) {
        if (gains_[lacking] == 0) candidates.push_back(lacking);
        // A cube is seen once from each of its other axes.
        gains_[lacking] +=
            costs_[index] / std::max(1.0, static_cast<double>(batch_.cubes[index].axes.size()) - 1);
      }
    };
    for (const int32_t axis : wide.axes) ForWaiting(waiting_[axis], consider);
    ForWaiting(singles_, consider);

    constexpr double kAxisARow = 0.2;
    int32_t best = -1;
    double best_score = 0;
    for (const int32_t axis : candidates) {
      const double gain = std::exchange(gains_[axis], 0) - kAxisARow;
      const double score = gain / std::log2(8.0 * batch_.axes[axis].size);
      if (score > best_score) std::tie(best, best_score) = std::pair(axis, score);
    }
    return best;
  }

  void Widen(int32_t seed, double histogram) {
    const Cube& first = batch_.cubes[seed];
    if (first.axes.empty()) return;
    Cube wide{.measure = first.measure, .axes = first.axes, .cells = first.cells, .parts = {seed}};
    double saved = std::exchange(costs_[seed], 0);
    for (int32_t axis = Absorb(wide, saved); axis >= 0; axis = Absorb(wide, saved)) {
      wide.axes.insert(std::ranges::lower_bound(wide.axes, axis), axis);
      wide.cells *= batch_.axes[axis].size;
    }
    if (saved < histogram || wide.parts.size() == 1) {
      roots_.insert(roots_.end(), wide.parts.begin(), wide.parts.end());
      return;
    }
    roots_.push_back(static_cast<int32_t>(batch_.cubes.size()));
    batch_.cubes.push_back(std::move(wide));
  }

  Batch& batch_;
  std::vector<int32_t>& roots_;
  int64_t most_cells_ = 0;
  std::vector<double> costs_;  // Of counting each cube alone, a row. 0 once it is covered.
  std::vector<std::vector<int32_t>> waiting_;  // The cubes that have each axis.
  std::vector<int32_t> singles_;               // The cubes with one axis.
  std::vector<double> gains_;                  // For each axis. 0 between calls.
};

}  // namespace

int BitCountsACell(const Batch& batch, const Measure& measure) {
  if (measure.column >= 0) return 1 + batch.table.storage().columns[measure.column]->width;
  return measure.is_count() ? 1 : 2;
}

std::vector<int32_t> Cover(Batch& batch) {
  std::vector<int32_t> cubes(batch.cubes.size());
  std::iota(cubes.begin(), cubes.end(), 0);
  const auto measure_of = [&](int32_t index) { return batch.cubes[index].measure; };
  if (!std::ranges::is_sorted(cubes, {}, measure_of))
    std::ranges::stable_sort(cubes, {}, measure_of);

  std::vector<int32_t> roots;
  Coverer coverer(batch, roots);
  for (auto first = cubes.begin(); first != cubes.end();) {
    const auto end = std::find_if(
        first, cubes.end(), [&](int32_t index) { return measure_of(index) != measure_of(*first); });
    coverer.Run({first, end});
    first = end;
  }
  return roots;
}

}  // namespace privsq::scan
