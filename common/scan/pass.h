// One pass over the table, which counts many cubes with all their common work done once.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/scan/batch.h"
#include "common/scan/compiler.h"
#include "common/scan/routine.h"

namespace privsq::scan {

class Pass {
 public:
  explicit Pass(const Batch& batch) : batch_(batch), compiler_(batch.table, batch.program) {}

  void Add(const Cube& cube);
  size_t instructions() { return compiler_.circuit().instructions().size(); }

  // After the last Add.
  Routine Schedule();
  void Run(const Routine& routine) { totals_ = routine.Accumulate(batch_.table, counts_, sums_); }

  // After Run: the cells of `cube`, which was the `index`th to be added.
  std::vector<int64_t> CellsOf(size_t index, const Cube& cube) const;

 private:
  void AddByBits(const Cube& cube);
  void AddBitCounts(Wire rows, std::span<const int32_t> axes);
  int32_t CounterOf(Wire bits);
  const std::vector<Wire>& PlacesOf(int32_t axis);
  void AddHistogram(const Cube& cube);
  Wire IndexOf(int32_t axis);
  Wire StepsOf(const Measure& measure, Code code, int32_t position);
  std::vector<int64_t> CellsByBits(size_t first, const Cube& cube) const;

  const Batch& batch_;
  Compiler compiler_;
  std::vector<Wire> outputs_;
  std::vector<Wire> bit_outputs_;
  size_t counts_ = 0;
  size_t sums_ = 0;
  Totals totals_;

  // Where each cube starts: in `counters_` if it is counted by bits, and else in the totals.
  std::vector<size_t> starts_;
  std::vector<int32_t> counters_;
  std::vector<int32_t> counter_of_wire_;
  absl::flat_hash_map<int32_t, std::vector<Wire>> places_;
  absl::flat_hash_map<int32_t, Wire> indexes_;
};

// The memory of a cube's histogram.
int64_t HistogramBytes(const Batch& batch, const Cube& cube);

}  // namespace privsq::scan
