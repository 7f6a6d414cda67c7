#include "server/vault/ranked_rows.h"

#include <algorithm>
#include <numeric>

#include "common/model/parallel.h"

namespace privsq {

RankedRows::Ties SortedRows::TiesOf(uint64_t key) const {
  const auto ties = std::ranges::equal_range(keys_, key);
  return {ties.begin() - keys_.begin(), std::ssize(ties)};
}

CountedRows::CountedRows(std::span<const int64_t> counts) : below_(counts.size() + 1) {
  std::partial_sum(counts.begin(), counts.end(), below_.begin() + 1);
}

uint64_t CountedRows::KeyAt(int64_t rank) const {
  return std::ranges::upper_bound(below_, rank) - below_.begin() - 1;
}

SortedGroups::SortedGroups(const KeyColumn& column, std::span<const int32_t> group_of_row,
                           int64_t groups)
    : starts_(groups + 1) {
  const auto group_of = [&](int64_t row) { return group_of_row.empty() ? 0 : group_of_row[row]; };
  const std::span<const uint8_t> passes = column.passes();
  for (int64_t row = 0; row < column.rows(); ++row) starts_[group_of(row) + 1] += passes[row];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());

  keys_ = std::make_unique_for_overwrite<uint64_t[]>(starts_.back());
  std::vector<int64_t> next = starts_;
  column.ForEach([&](int64_t row, uint64_t key) { keys_[next[group_of(row)]++] = key; });
  ParallelFor(groups, [&](int64_t group, int) {
    SortKeys({keys_.get() + starts_[group], keys_.get() + starts_[group + 1]});
  });
}

double SortedGroups::Nanoseconds(const KeyColumn& column) {
  return column.ReadingNanoseconds() + 40 * static_cast<double>(column.capacity());
}

}  // namespace privsq
