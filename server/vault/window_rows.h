// Ranks a large column around some nearby quantiles, in one pass and without sorting it all.
//
// A sample gives two keys that all but surely enclose the rows that matter. The pass counts the
// rows outside them and keeps those between, and the same is then done to those. A question about
// any other row sorts the whole column after all, so the answers are exact whatever the samples
// were.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "server/vault/key_column.h"
#include "server/vault/ranked_rows.h"

namespace privsq {

class WindowRows final : public RankedRows {
 public:
  // From one share of the way through the rows to another, and `reach` rows more either side.
  struct Extent {
    double first_share = 0;
    double last_share = 0;
    double reach = 0;
  };

  // Fast within `extent`. `seed` picks the sample. `column` must outlive this.
  WindowRows(const KeyColumn& column, const Extent& extent, uint64_t seed);

  int64_t size() const override { return size_; }
  uint64_t KeyAt(int64_t rank) const override;
  Ties TiesOf(uint64_t key) const override;

  static double Nanoseconds(const KeyColumn& column, const Extent& extent);

 private:
  std::vector<uint64_t> SampleColumn(int64_t stride);
  // Moves the ends inwards as far as a sample, with one key for every `stride` rows, shows is safe.
  void MoveEnds(std::vector<uint64_t> sample, int64_t stride, const Extent& extent);
  void Gather();
  void Narrow(const Extent& extent);
  SortedRows All() const;

  const KeyColumn& column_;
  std::mt19937_64 jitter_;  // Decides only what is fast, and never an answer.
  uint64_t low_ = 0;
  uint64_t high_ = UINT64_MAX;
  Ties low_ties_;
  Ties high_ties_;
  std::vector<uint64_t> between_;  // Sorted, and strictly between the two ends.
  int64_t size_ = 0;
  mutable std::optional<SortedGroups> all_;
};

}  // namespace privsq
