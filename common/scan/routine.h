// A circuit put in order and given registers, and the loop that runs it over a table.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "common/scan/circuit.h"
#include "common/table/table.h"

namespace privsq::scan {

// What a routine adds to. A table has fewer than 2^32 rows, so no count overflows.
struct Totals {
  std::vector<uint32_t> counts;
  std::vector<int64_t> sums;
};

class Routine {
 public:
  // Computes `outputs`, in that order, and nothing that they do not need. `circuit` must outlive
  // it.
  Routine(const Circuit& circuit, std::span<const Wire> outputs);

  // The memory that each thread needs for registers.
  size_t scratch_bytes() const { return tile_rows_ * bits_a_row_ / 8; }

  // Runs over the table's capacity and returns the totals, of the given sizes.
  Totals Accumulate(const Table& table, size_t counts, size_t sums) const;

  // Runs over the table's capacity and shows each tile of the last output, from many threads. Tiles
  // are whole chunks, and may reach past the table's rows.
  using Sink = absl::FunctionRef<void(int64_t first_row, size_t rows, const void* values)>;
  void Stream(const Table& table, Sink sink) const;

 private:
  void Allocate(std::span<const Instruction> graph, std::span<const Wire> order);
  int64_t Tasks(const Table& table) const;
  void RunTask(const Table& table, int64_t task, int64_t tasks, Totals& totals, Sink sink) const;

  std::vector<Instruction> instructions_;
  std::vector<Kind> registers_;
  size_t bits_a_row_ = 0;
  size_t tile_rows_ = kBlockRows;
  double cycles_a_row_ = 0;  // A rough guess.
};

}  // namespace privsq::scan
