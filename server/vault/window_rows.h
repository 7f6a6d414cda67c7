// Ranks a large column around one quantile, in one pass and without sorting it all.
//
// A sample gives two keys that all but surely enclose the rows that matter. The pass counts the rows
// outside them and keeps those between. A question about any other row sorts the whole column after
// all, so the answers are exact whatever the sample was.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/vault/key_column.h"
#include "server/vault/ranked_rows.h"

namespace privsq {

class WindowRows final : public RankedRows {
 public:
  // Fast within `reach` rows of `share` of the way through the rows. `seed` picks the sample.
  // `column` must outlive this.
  WindowRows(const KeyColumn& column, double share, double reach, uint64_t seed);

  int64_t size() const override { return size_; }
  uint64_t KeyAt(int64_t rank) const override;
  Ties TiesOf(uint64_t key) const override;

  static double Nanoseconds(int64_t capacity, double reach);

 private:
  void ChooseEnds(double share, double reach, uint64_t seed);
  void Gather();
  SortedRows All() const;

  const KeyColumn& column_;
  uint64_t low_ = 0;
  uint64_t high_ = UINT64_MAX;
  Ties low_ties_;
  Ties high_ties_;
  std::vector<uint64_t> between_;  // Sorted, and strictly between the two ends.
  int64_t size_ = 0;
  mutable std::optional<SortedGroups> all_;
};

}  // namespace privsq
