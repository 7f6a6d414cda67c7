#include "client/release/dense_tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "common/model/parallel.h"

namespace privsq {
namespace {

constexpr float kLeastWeight = 1e-25F;
constexpr int64_t kRow = 256;     // A run of cells that is long enough for vector loops.
constexpr int64_t kChunk = 2048;  // One that stays in the first cache.
constexpr int64_t kTaskCells = 1 << 18;

bool Has(AxisSet set, size_t axis) { return (set >> axis & 1) != 0; }

// Calls `body(first, end)` on runs of items, on several threads if there is enough work.
template <typename Body>
void ForRuns(int64_t items, int64_t cells_each, Body body) {
  const int64_t run = std::max<int64_t>(1, kTaskCells / cells_each);
  if (items <= run) return body(0, items);
  ParallelFor((items + run - 1) / run, [&](int64_t task, int /*worker*/) {
    body(task * run, std::min(items, (task + 1) * run));
  });
}

// Sums `in`, of shape outer x run x inner, over its middle axis.
void SumMiddle(const float* in, int64_t outer, int64_t run, int64_t inner, float* out) {
  const int64_t chunks = (inner + kChunk - 1) / kChunk;
  ForRuns(outer * chunks, run * std::min(inner, kChunk), [=](int64_t first, int64_t end) {
    for (int64_t item = first; item < end; ++item) {
      const int64_t row = chunks == 1 ? item : item / chunks;
      const int64_t start = (item - row * chunks) * kChunk;
      const int64_t length = std::min(kChunk, inner - start);
      const float* __restrict from = in + row * run * inner + start;
      float* __restrict to = out + row * inner + start;
      for (int64_t i = 0; i < length; ++i) to[i] = from[i] + from[inner + i];
      for (int64_t step = 2; step < run; ++step) {
        for (int64_t i = 0; i < length; ++i) to[i] += from[step * inner + i];
      }
    }
  });
}

// Decides the axes in order: the sets that lack one share the sum over it.
struct MarginalWalk {
  const std::vector<int32_t>& shape;
  const std::vector<int64_t>& tails;
  std::span<const AxisSet> sets;
  std::vector<std::vector<float>>& tables;

  // `cells` has `kept` rows, each over the axes from `axis` on.
  void Visit(const float* cells, int64_t kept, size_t axis, std::span<size_t> wanted) const {
    if (wanted.empty()) return;
    if (tails[axis] == 1) {
      for (const size_t index : wanted) tables[index].assign(cells, cells + kept);
      return;
    }
    const size_t having =
        std::partition(wanted.begin(), wanted.end(),
                       [&](size_t i) { return Has(sets[i], axis) || shape[axis] == 1; }) -
        wanted.begin();
    Visit(cells, kept * shape[axis], axis + 1, wanted.first(having));
    if (having == wanted.size()) return;

    AxisSet needed = 0;
    for (const size_t index : wanted.subspan(having)) needed |= sets[index];
    // Short sums keep a float's precision, and long rows keep the loops vectorised.
    size_t end = axis + 1;
    while (end < shape.size() && !Has(needed, end) && tails[axis] / tails[end + 1] <= 16 &&
           (tails[end + 1] >= 8 || tails[axis] <= 16)) {
      ++end;
    }
    const auto sums = std::make_unique_for_overwrite<float[]>(kept * tails[end]);
    SumMiddle(cells, kept, tails[axis] / tails[end], tails[end], sums.get());
    Visit(sums.get(), kept, end, wanted.subspan(having));
  }
};

// For each cell of the axes from `first` up to `end`, its cell in the table over those in `set`.
std::vector<int32_t> TableCells(const std::vector<int32_t>& shape, size_t first, size_t end,
                                AxisSet set) {
  std::vector<int32_t> cells = {0};
  int32_t stride = 1;
  for (size_t axis = end; axis-- > first;) {
    const size_t count = cells.size();
    cells.resize(count * shape[axis]);
    const int32_t step = Has(set, axis) ? stride : 0;
    for (int32_t value = 1; value < shape[axis]; ++value) {
      for (size_t i = 0; i < count; ++i) cells[value * count + i] = cells[i] + value * step;
    }
    if (Has(set, axis)) stride *= shape[axis];
  }
  return cells;
}

}  // namespace

int64_t CellsOf(const std::vector<int32_t>& shape, AxisSet set) {
  int64_t cells = 1;
  for (; set != 0; set &= set - 1) cells *= shape[std::countr_zero(set)];
  return cells;
}

std::vector<AxisBlock> GroupIntoBlocks(const std::vector<int32_t>& shape,
                                       std::span<const AxisSet> sets, int64_t cells) {
  std::vector<AxisBlock> blocks;
  for (size_t index = 0; index < sets.size(); ++index) {
    AxisBlock* best = nullptr;
    int64_t least_growth = INT64_MAX;
    for (AxisBlock& block : blocks) {
      const int64_t growth = CellsOf(shape, sets[index] & ~block.axes);
      if (growth < least_growth && (growth == 1 || growth * CellsOf(shape, block.axes) <= cells)) {
        best = &block;
        least_growth = growth;
        if (growth == 1) break;
      }
    }
    if (best == nullptr) best = &blocks.emplace_back();
    best->axes |= sets[index];
    best->members.push_back(index);
  }
  return blocks;
}

DenseTensor::DenseTensor(std::vector<int32_t> shape, std::vector<float> cells)
    : shape_(std::move(shape)), tails_(shape_.size() + 1, 1), cells_(std::move(cells)) {
  for (size_t axis = shape_.size(); axis-- > 0;) tails_[axis] = tails_[axis + 1] * shape_[axis];
}

std::vector<std::vector<float>> DenseTensor::Marginals(std::span<const AxisSet> sets) const {
  std::vector<std::vector<float>> tables(sets.size());
  std::vector<size_t> wanted(sets.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  MarginalWalk{shape_, tails_, sets, tables}.Visit(cells_.data(), 1, 0, wanted);
  return tables;
}

template <typename Combine>
void DenseTensor::Broadcast(AxisSet set, std::span<const float> table, Combine combine) {
  // The last axes make a row. The table is spread out into one row for each of its leading cells.
  size_t split = shape_.size();
  while (split > 0 && tails_[split] < kRow && tails_[split] * 16 < tails_[0]) --split;
  const int64_t length = tails_[split];
  const std::vector<int32_t> leading = TableCells(shape_, 0, split, set);
  const std::vector<int32_t> within = TableCells(shape_, split, shape_.size(), set);
  const size_t width = within.back() + 1;
  std::vector<float> rows(width == 1 ? 0 : table.size() / width * length);
  for (size_t row = 0; row * length < rows.size(); ++row) {
    for (int64_t i = 0; i < length; ++i) rows[row * length + i] = table[row * width + within[i]];
  }
  ForRuns(static_cast<int64_t>(leading.size()), length, [&](int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) {
      float* __restrict cells = cells_.data() + row * length;
      if (width == 1) {
        const float entry = table[leading[row]];
        for (int64_t i = 0; i < length; ++i) cells[i] = combine(cells[i], entry);
      } else {
        const float* __restrict entries = rows.data() + leading[row] * length;
        for (int64_t i = 0; i < length; ++i) cells[i] = combine(cells[i], entries[i]);
      }
    }
  });
}

void DenseTensor::Multiply(AxisSet set, std::span<const float> table) {
  Broadcast(set, table, [](float cell, float entry) {
    const float product = cell * entry;
    return product > kLeastWeight ? product : kLeastWeight;
  });
}

void DenseTensor::Add(AxisSet set, std::span<const float> table) {
  Broadcast(set, table, std::plus());
}

void DenseTensor::Exponentiate() {
  const float largest = *std::max_element(cells_.begin(), cells_.end());
  ForRuns(tails_[0], 1, [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i) {
      cells_[i] = std::max(kLeastWeight, std::exp(cells_[i] - largest));
    }
  });
}

}  // namespace privsq
