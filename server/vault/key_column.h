// The key of each row's value, for the mechanisms that put rows in order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "common/table/table.h"
#include "server/plan/ordered_domain.h"
#include "server/vault/value_line.h"

namespace privsq {

// A key that occurs, with its rows' count or some other total.
struct KeyTotal {
  uint64_t key = 0;
  int64_t total = 0;
};

class KeyColumn {
 public:
  static constexpr int64_t kChunkRows = 4096;

  // Runs the scans that `source` needs, whose time does not depend on the rows. Everything else
  // here belongs inside an allowance. The arguments must outlive this.
  KeyColumn(const Table& table, const Program& program, const ValueSource& source,
            int tie_bits = 0);

  const ValueLine& line() const { return line_; }
  int64_t rows() const { return table_.rows(); }
  int64_t capacity() const { return table_.capacity(); }
  // 1 for each row that passes the source's filter. The keys of the others mean nothing.
  std::span<const uint8_t> passes() const { return passes_; }

  void Read(int64_t first_row, std::span<uint64_t> keys) const;

  // Calls `visit(row, key)` for each row that passes, in order.
  template <typename Visit>
  void ForEach(Visit visit) const {
    std::array<uint64_t, kChunkRows> keys;
    for (int64_t first = 0; first < rows(); first += kChunkRows) {
      const size_t count = std::min(kChunkRows, rows() - first);
      Read(first, {keys.data(), count});
      for (size_t i = 0; i < count; ++i) {
        if (passes_[first + i] != 0) visit(first + static_cast<int64_t>(i), keys[i]);
      }
    }
  }

  // For each key among the rows that pass, in rising order, how many have it.
  std::vector<KeyTotal> Counts() const;
  // The same with the total of `amounts`, which has one for each row.
  std::vector<KeyTotal> Totals(std::span<const int32_t> amounts) const;

  // Public: ample times to read all rows, for Counts and for Totals, and a bound on their keys.
  double ReadingNanoseconds() const;
  double CountingNanoseconds() const;
  double TotallingNanoseconds() const;
  double most_keys() const;

 private:
  bool dense() const;
  double Nanoseconds(double sorting_a_row) const;
  template <typename Amount>
  std::vector<KeyTotal> DenseTotals(Amount amount) const;

  const Table& table_;
  const ValueSource& source_;
  ValueLine line_;
  std::vector<uint8_t> passes_;
  std::vector<double> numbers_;  // If the value is not just a column.
};

void SortKeys(std::span<uint64_t> keys);

// The runs of equal keys in `sorted`.
std::vector<KeyTotal> CountRuns(std::span<const uint64_t> sorted);

}  // namespace privsq
