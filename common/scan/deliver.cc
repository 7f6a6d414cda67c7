#include "common/scan/deliver.h"

#include <algorithm>

#include "common/model/parallel.h"

namespace privsq::scan {
namespace {

// For each place on an axis, how far it moves a cell in the result.
using Offsets = absl::InlinedVector<int32_t, 4>;
using AllOffsets = absl::InlinedVector<Offsets, 4>;

AllOffsets ZeroOffsets(const Batch& batch, const Cube& cube) {
  AllOffsets offsets;
  for (const int32_t axis : cube.axes) offsets.emplace_back(batch.axes[axis].size, 0);
  return offsets;
}

Offsets& OffsetsOf(AllOffsets& offsets, const Cube& cube, int32_t axis) {
  return offsets[std::ranges::lower_bound(cube.axes, axis) - cube.axes.begin()];
}

// Adds up the slices, each `inner` cells long, that have equal offsets. Empty if there are none.
std::vector<int64_t> MergeSlices(std::span<const int64_t> cells, size_t inner, Offsets& offsets) {
  Offsets distinct = offsets;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  if (distinct.size() == offsets.size()) return {};
  for (int32_t& offset : offsets) {
    offset = static_cast<int32_t>(std::ranges::lower_bound(distinct, offset) - distinct.begin());
  }
  std::vector<int64_t> merged(cells.size() / offsets.size() * distinct.size());
  const int64_t* from = cells.data();
  for (size_t first = 0; first < merged.size(); first += distinct.size() * inner) {
    for (const int32_t place : offsets) {
      int64_t* to = &merged[first + place * inner];
      for (size_t i = 0; i < inner; ++i) to[i] += from[i];
      from += inner;
    }
  }
  offsets = std::move(distinct);
  return merged;
}

const int64_t* Scatter(const int64_t* cells, std::span<const Offsets> offsets, int64_t* out) {
  if (offsets.empty()) {
    *out += *cells++;
  } else if (offsets.size() == 1) {
    for (const int32_t offset : offsets[0]) out[offset] += *cells++;
  } else {
    for (const int32_t offset : offsets[0])
      cells = Scatter(cells, offsets.subspan(1), out + offset);
  }
  return cells;
}

// Adds each cell to the result, at the sum of its axes' offsets.
std::vector<int64_t> Project(std::span<const int64_t> cells, AllOffsets offsets, int64_t size) {
  constexpr size_t kFewCells = 256;
  std::vector<int64_t> smaller;
  size_t inner = cells.size();
  for (size_t axis = 0; axis + 1 < offsets.size() && cells.size() > kFewCells; ++axis) {
    inner /= offsets[axis].size();
    if (std::vector<int64_t> merged = MergeSlices(cells, inner, offsets[axis]); !merged.empty()) {
      cells = smaller = std::move(merged);
    }
  }
  std::vector<int64_t> result(size);
  Scatter(cells.data(), offsets, result.data());
  return result;
}

std::vector<int64_t> AnswerOf(const Batch& batch, const Cube& cube, std::span<const int64_t> cells,
                              int32_t index) {
  const Tally& tally = batch.tallies[index];
  AllOffsets offsets = ZeroOffsets(batch, cube);
  int32_t stride = 1;
  for (size_t key = tally.keys.size(); key-- > 0;) {
    const Reading& reading = batch.readings[batch.key_readings[index][key]];
    Offsets& of_axis = OffsetsOf(offsets, cube, reading.axis);
    for (size_t i = 0; i < of_axis.size(); ++i) of_axis[i] += stride * reading.groups[i];
    stride *= batch.program.node(tally.keys[key]).groups;
  }
  std::vector<int64_t> answer = Project(cells, std::move(offsets), stride);
  if (const int64_t factor = batch.factors[index]; factor != 1) {
    for (int64_t& cell : answer) cell *= factor;
  }
  return answer;
}

std::vector<int64_t> CellsOfPart(const Batch& batch, const Cube& cube,
                                 std::span<const int64_t> cells, const Cube& part) {
  AllOffsets offsets = ZeroOffsets(batch, cube);
  int32_t stride = 1;
  for (size_t axis = part.axes.size(); axis-- > 0;) {
    Offsets& of_axis = OffsetsOf(offsets, cube, part.axes[axis]);
    for (int32_t i = 0; i < of_axis.size(); ++i) of_axis[i] = stride * i;
    stride *= static_cast<int32_t>(of_axis.size());
  }
  return Project(cells, std::move(offsets), part.cells);
}

}  // namespace

void Deliver(const Batch& batch, const Cube& cube, std::span<const int64_t> cells,
             Answers& answers) {
  const auto answer = [&](int64_t i, int) {
    answers[cube.tallies[i]] = AnswerOf(batch, cube, cells, cube.tallies[i]);
  };
  if (cube.cells * std::ssize(cube.tallies) >= kParallelDelivery) {
    ParallelFor(std::ssize(cube.tallies), answer);
  } else {
    for (int64_t i = 0; i < std::ssize(cube.tallies); ++i) answer(i, 0);
  }
  for (const int32_t index : cube.parts) {
    const Cube& part = batch.cubes[index];
    Deliver(batch, part, CellsOfPart(batch, cube, cells, part), answers);
  }
}

int64_t DeliveryWork(const Batch& batch, const Cube& cube) {
  constexpr int64_t kOverhead = 100;
  int64_t work = (cube.cells + kOverhead) * (std::ssize(cube.tallies) + std::ssize(cube.parts));
  for (const int32_t part : cube.parts) work += DeliveryWork(batch, batch.cubes[part]);
  return work;
}

}  // namespace privsq::scan
