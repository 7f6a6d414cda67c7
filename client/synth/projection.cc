#include "client/synth/projection.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "client/synth/lanes.h"

namespace privsq::synth {
namespace {

// For each cell over `axes`, what it adds to the index of its cell in `small`.
std::vector<int32_t> Offsets(const Domain& domain, std::span<const Axis> axes, const Scope& small) {
  std::vector<int32_t> offsets = {0};
  for (const Axis axis : axes) {
    const Ladder& ladder = domain[axis.column];
    std::vector<int32_t> steps(ladder.groups(axis.level));
    int32_t stride = 1;
    for (auto target = small.rbegin(); target != small.rend(); ++target) {
      for (size_t group = 0; target->column == axis.column && group < steps.size(); ++group) {
        steps[group] = stride * ladder.group_of(target->level)[ladder.starts(axis.level)[group]];
      }
      stride *= Groups(domain, *target);
    }
    std::vector<int32_t> longer;
    longer.reserve(offsets.size() * steps.size());
    for (const int32_t offset : offsets) {
      for (const int32_t step : steps) longer.push_back(offset + step);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

struct Cut {
  size_t first_row_axis = 0;
  bool same_rows = false;
};

// The cut that takes the fewest cycles.
Cut CheapestCut(const Domain& domain, const Scope& big, const Scope& small) {
  constexpr double kCyclesPerRow = 12;
  constexpr double kCyclesPerLookUp = 1.5;
  constexpr double kLongestLinkedRow = 4096;
  double rows = Cells(domain, big), bundles = Cells(domain, small), length = 1;
  double least = std::numeric_limits<double>::infinity();
  Cut best = {.same_rows = true};
  bool same_rows = true;
  for (size_t taken = 1; taken <= big.size(); ++taken) {
    const Axis axis = big[big.size() - taken];
    same_rows = same_rows && taken <= small.size() && small[small.size() - taken] == axis;
    length *= Groups(domain, axis);
    rows /= Groups(domain, axis);
    const int level = LevelOf(small, axis.column);
    if (level >= 0) bundles /= domain[axis.column].groups(level);
    if (!same_rows && taken > 1 && length > kLongestLinkedRow) break;
    const double look_ups = same_rows ? 0 : (bundles + 1) * length;
    const double cycles = rows * kCyclesPerRow + look_ups * kCyclesPerLookUp;
    if (cycles < least) {
      least = cycles;
      best = {big.size() - taken, same_rows};
    }
  }
  return best;
}

// Indices of `keys`, by rising key and then by index.
std::vector<int32_t> OrderBy(const std::vector<int32_t>& keys) {
  std::vector<int32_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int32_t i) { return keys[i]; });
  return order;
}

float* RowBuffer(size_t length) {
  thread_local std::vector<float> buffer;
  if (buffer.size() < length) buffer.resize(length);
  return buffer.data();
}

// Calls `body(i)` for each cell of a row. The rows that it touches must not overlap.
template <typename Body>
[[gnu::always_inline]] inline void AlongRow(int32_t length, Body body) {
#pragma omp simd
  for (int32_t i = 0; i < length; ++i) body(i);
}

}  // namespace

Projection::Projection(const Domain& domain, const Scope& big, const Scope& small)
    : small_cells_(static_cast<int32_t>(Cells(domain, small))) {
  const Cut cut = CheapestCut(domain, big, small);
  const std::span<const Axis> axes = big;
  row_length_ = 1;
  for (const Axis axis : axes.subspan(cut.first_row_axis)) row_length_ *= Groups(domain, axis);

  const std::vector<int32_t> outer = Offsets(domain, axes.first(cut.first_row_axis), small);
  for (const int32_t row : OrderBy(outer)) {
    if (bundles_.empty() || bundles_.back().small != outer[row]) bundles_.push_back({outer[row]});
    rows_.push_back(row * row_length_);
    bundles_.back().end = static_cast<int32_t>(rows_.size());
  }
  if (cut.same_rows) return;

  // Links take turns among their targets, since additions to one cell would wait for each other.
  const std::vector<int32_t> inner = Offsets(domain, axes.subspan(cut.first_row_axis), small);
  std::vector<int32_t> turns, visits(std::ranges::max(inner) + 1);
  for (const int32_t target : inner) turns.push_back(visits[target]++);
  for (const int32_t cell : OrderBy(turns)) links_.push_back({cell, inner[cell]});
}

PRIVSQ_VECTORIZED void Projection::Spread(const float* small, Combine how, float* big) const {
  const int32_t length = row_length_;
  float* const buffer = links_.empty() ? nullptr : RowBuffer(length);
  int32_t next = 0;
  for (const Bundle bundle : bundles_) {
    const float* from = small + bundle.small;
    if (buffer != nullptr) {
      for (const Link link : links_) buffer[link.big] = from[link.small];
      from = buffer;
    }
    for (; next < bundle.end; ++next) {
      float* const to = big + rows_[next];
      switch (how) {
        case Combine::kAssign:
          AlongRow(length, [&](int32_t i) { to[i] = from[i]; });
          break;
        case Combine::kMultiply:
          AlongRow(length, [&](int32_t i) { to[i] *= from[i]; });
          break;
        case Combine::kAdd:
          AlongRow(length, [&](int32_t i) { to[i] += from[i]; });
          break;
      }
    }
  }
}

PRIVSQ_VECTORIZED void Projection::Collect(const float* big, const float* weights,
                                           float* small) const {
  const int32_t length = row_length_;
  float* const buffer = links_.empty() ? nullptr : RowBuffer(length);
  std::fill_n(small, small_cells_, 0.0F);
  int32_t next = 0;
  for (const Bundle bundle : bundles_) {
    float* const cells = small + bundle.small;
    float* const to = buffer != nullptr ? buffer : cells;
    if (buffer != nullptr) std::fill_n(buffer, length, 0.0F);
    for (; next < bundle.end; ++next) {
      const float* const from = big + rows_[next];
      if (weights == nullptr) {
        AlongRow(length, [&](int32_t i) { to[i] += from[i]; });
      } else {
        const float* const weight = weights + rows_[next];
        AlongRow(length, [&](int32_t i) { to[i] += from[i] * weight[i]; });
      }
    }
    for (const Link link : links_) cells[link.small] += buffer[link.big];
  }
}

}  // namespace privsq::synth
