#include "common/scan/pass.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "common/scan/cover.h"

namespace privsq::scan {
namespace {

int64_t CellBytes(const Batch& batch, const Cube& cube) {
  return batch.measures[cube.measure].is_count() ? sizeof(uint32_t) : sizeof(int64_t);
}

int CopiesOf(const Batch& batch, const Cube& cube) {
  constexpr int64_t kCopiedBytes = 16 << 10;
  constexpr int64_t kRowsACell = 16;
  const int64_t room =
      std::min(kCopiedBytes / CellBytes(batch, cube), batch.table.capacity() / kRowsACell);
  const uint64_t copies = std::clamp<int64_t>(room / cube.cells, 1, Copies().size());
  return cube.axes.empty() ? 1 : static_cast<int>(std::bit_floor(copies));
}

template <typename T>
std::vector<int64_t> AddCopies(const T* histogram, int64_t cells, int copies) {
  std::vector<int64_t> sums(histogram, histogram + cells);
  for (int copy = 1; copy < copies; ++copy) {
    for (int64_t cell = 0; cell < cells; ++cell) sums[cell] += histogram[copy * cells + cell];
  }
  return sums;
}

}  // namespace

int64_t HistogramBytes(const Batch& batch, const Cube& cube) {
  return cube.cells * CellBytes(batch, cube) * CopiesOf(batch, cube);
}

void Pass::Add(const Cube& cube) {
  const Measure& measure = batch_.measures[cube.measure];
  if (cube.by_bits) {
    AddByBits(cube);
  } else if (cube.axes.empty()) {
    starts_.push_back(sums_);
    outputs_.push_back(StepsOf(measure, Code::kSum, static_cast<int32_t>(sums_++)));
  } else {
    AddHistogram(cube);
  }
}

// A table of counts, and then one for each bit of the value.
void Pass::AddByBits(const Cube& cube) {
  const Measure& measure = batch_.measures[cube.measure];
  starts_.push_back(counters_.size());
  const Wire rows = compiler_.Filter(measure.filter);
  AddBitCounts(rows, cube.axes);
  for (int plane = 0; plane + 1 < BitCountsACell(batch_, measure); ++plane) {
    const Wire bit = measure.column >= 0 ? compiler_.column(measure.column).Plane(plane)
                                         : compiler_.Compile(measure.condition);
    AddBitCounts(compiler_.circuit().And(rows, bit), cube.axes);
  }
}

// The last place of each axis stands for the whole axis. Cubes share those margins, and the last
// place follows by subtraction.
void Pass::AddBitCounts(Wire rows, std::span<const int32_t> axes) {
  if (axes.empty()) return counters_.push_back(CounterOf(rows));
  // The span outlives a rehash of `places_`, which moves vectors but not their elements.
  for (const Wire place : std::span(PlacesOf(axes[0]))) {
    AddBitCounts(compiler_.circuit().And(rows, place), axes.subspan(1));
  }
  AddBitCounts(rows, axes.subspan(1));
}

int32_t Pass::CounterOf(Wire bits) {
  Circuit& circuit = compiler_.circuit();
  if (bits >= counter_of_wire_.size()) counter_of_wire_.resize(2 * instructions(), -1);
  int32_t& counter = counter_of_wire_[bits];
  if (counter >= 0) return counter;
  counter = static_cast<int32_t>(counts_++);
  const Instruction& source = circuit.instructions()[bits];
  bit_outputs_.push_back(circuit.AddFresh(
      {.code = Code::kCountAnd,
       .in = source.code == Code::kAnd ? source.in : std::array{bits, bits, kNoWire},
       .small = counter}));
  return counter;
}

// The rows at each place of the axis but the last.
const std::vector<Wire>& Pass::PlacesOf(int32_t index) {
  const auto [entry, added] = places_.try_emplace(index);
  const Axis& axis = batch_.axes[index];
  for (int32_t place = 0; added && place + 1 < axis.size; ++place) {
    entry->second.push_back(
        axis.node >= 0 ? compiler_.Compile(axis.condition)
                       : compiler_.column(axis.binning.column).InGroup(axis.binning, place));
  }
  return entry->second;
}

Wire Pass::IndexOf(int32_t index) {
  const auto [entry, added] = indexes_.try_emplace(index);
  if (!added) return entry->second;
  const Axis& axis = batch_.axes[index];
  if (axis.condition >= 0) {
    return entry->second = compiler_.circuit().Add(
               Code::kZeroOrOne, compiler_.circuit().Not(compiler_.Compile(axis.condition)));
  }
  return entry->second =
             axis.node >= 0 ? compiler_.Compile(axis.node) : compiler_.Groups(axis.binning);
}

Wire Pass::StepsOf(const Measure& measure, Code code, int32_t position) {
  Circuit& circuit = compiler_.circuit();
  const Wire mask = circuit.Add(Code::kMask, compiler_.Filter(measure.filter));
  return circuit.Add({.code = code,
                      .in = {compiler_.Compile(measure.value), mask, kNoWire},
                      .small = position,
                      .data = &measure.grid});
}

void Pass::AddHistogram(const Cube& cube) {
  Circuit& circuit = compiler_.circuit();
  const Measure& measure = batch_.measures[cube.measure];
  Wire cell = kNoWire;
  for (const int32_t axis : cube.axes) {
    cell = compiler_.Combine(cell, batch_.axes[axis].size, IndexOf(axis));
  }
  const Wire amount = measure.is_count()
                          ? circuit.Add(Code::kZeroOrOne, compiler_.Filter(measure.filter))
                          : StepsOf(measure, Code::kSteps, 0);
  const int count = CopiesOf(batch_, cube);
  Copies copies;
  for (size_t i = 0; i < copies.size(); ++i)
    copies[i] = static_cast<int32_t>(i % count * cube.cells);
  size_t& used = measure.is_count() ? counts_ : sums_;
  starts_.push_back(used);
  outputs_.push_back(
      circuit.AddFresh({.code = measure.is_count() ? Code::kCountByIndex : Code::kSumByIndex,
                        .in = {cell, amount, kNoWire},
                        .small = static_cast<int32_t>(used),
                        .data = circuit.Keep(copies)}));
  used += count * cube.cells;
}

Routine Pass::Schedule() {
  // Counts that start alike run together, so that their start stays in cache and is soon freed.
  const Circuit& circuit = compiler_.circuit();
  const auto start_of = [&](Wire output) {
    const Wire start = circuit.instructions()[output].in[0];
    return std::pair(circuit.instructions()[start].in[0], start);
  };
  std::ranges::stable_sort(bit_outputs_, {}, start_of);
  outputs_.insert(outputs_.end(), bit_outputs_.begin(), bit_outputs_.end());
  return {circuit, outputs_};
}

std::vector<int64_t> Pass::CellsByBits(size_t first, const Cube& cube) const {
  const Measure& measure = batch_.measures[cube.measure];
  const int planes = BitCountsACell(batch_, measure) - 1;
  const int32_t* counter = &counters_[first];
  std::vector<int64_t> cells(cube.cells);
  for (int64_t& cell : cells) cell = measure.base * totals_.counts[*counter++];
  for (int plane = 0; plane < planes; ++plane) {
    for (int64_t& cell : cells) cell += (measure.weight << plane) * totals_.counts[*counter++];
  }
  int64_t inner = cube.cells;
  for (const int32_t axis : cube.axes) {
    const int64_t slab = std::exchange(inner, inner / batch_.axes[axis].size);
    for (int64_t last = slab - inner; last < cube.cells; last += slab) {
      for (int64_t other = last + inner - slab; other < last; other += inner) {
        for (int64_t i = 0; i < inner; ++i) cells[last + i] -= cells[other + i];
      }
    }
  }
  return cells;
}

std::vector<int64_t> Pass::CellsOf(size_t index, const Cube& cube) const {
  if (cube.by_bits) return CellsByBits(starts_[index], cube);
  const int copies = CopiesOf(batch_, cube);
  return batch_.measures[cube.measure].is_count()
             ? AddCopies(&totals_.counts[starts_[index]], cube.cells, copies)
             : AddCopies(&totals_.sums[starts_[index]], cube.cells, copies);
}

}  // namespace privsq::scan
