// A group's rows in the order of their keys. Every answer is exact; the forms differ only in speed.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "server/vault/key_column.h"

namespace privsq {

class RankedRows {
 public:
  struct Ties {
    int64_t below = 0;  // Rows with a lesser key.
    int64_t count = 0;  // Rows with this key.
  };

  virtual ~RankedRows() = default;

  virtual int64_t size() const = 0;
  // `rank` is from 0 to size() - 1.
  virtual uint64_t KeyAt(int64_t rank) const = 0;
  virtual Ties TiesOf(uint64_t key) const = 0;
};

class SortedRows final : public RankedRows {
 public:
  // `keys` must outlive this.
  explicit SortedRows(std::span<const uint64_t> keys) : keys_(keys) {}

  int64_t size() const override { return std::ssize(keys_); }
  uint64_t KeyAt(int64_t rank) const override { return keys_[rank]; }
  Ties TiesOf(uint64_t key) const override;

 private:
  std::span<const uint64_t> keys_;
};

class CountedRows final : public RankedRows {
 public:
  // From the count of every key, from 0.
  explicit CountedRows(std::span<const int64_t> counts);

  int64_t size() const override { return below_.back(); }
  uint64_t KeyAt(int64_t rank) const override;
  Ties TiesOf(uint64_t key) const override { return {below_[key], below_[key + 1] - below_[key]}; }

 private:
  std::vector<int64_t> below_;
};

// The keys of the rows that pass, sorted within each group.
class SortedGroups {
 public:
  // `group_of_row` is empty if there is one group.
  SortedGroups(const KeyColumn& column, std::span<const int32_t> group_of_row, int64_t groups);

  std::span<const uint64_t> operator[](int64_t group) const {
    return {keys_.get() + starts_[group], keys_.get() + starts_[group + 1]};
  }

  static double Nanoseconds(const KeyColumn& column);

 private:
  std::unique_ptr<uint64_t[]> keys_;
  std::vector<int64_t> starts_;
};

}  // namespace privsq
