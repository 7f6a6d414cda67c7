// Numbers distinct texts in the order they are added. Made for looking up every cell of a file:
// a text of up to 16 bytes is hashed and compared as two words, with no branch on its length.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace privsq {

static_assert(std::endian::native == std::endian::little);

// The first `count` bytes at `bytes`, from 0 to 8, with zeros above. All 8 must be readable.
inline uint64_t LowBytes(const char* bytes, size_t count) {
  static constexpr std::array<uint64_t, 9> kMasks = {
      0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, ~0ULL};
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  return word & kMasks[count];
}

class TextIndex {
 public:
  static constexpr int64_t kAbsent = -1;

  int64_t size() const { return static_cast<int64_t>(entries_.size()); }
  std::string text(int64_t number) const;
  void AppendText(int64_t number, std::string& out) const;

  // The number of `text`, which is size() if it is new.
  int64_t Add(absl::string_view text);
  int64_t Find(absl::string_view text) const;
  // Appends the number of each text to `numbers`. Faster than Add on a large index.
  void AddAll(std::span<const absl::string_view> texts, std::vector<uint32_t>& numbers);

  // Faster, but the 16 bytes from the start of `cell` must be readable.
  [[gnu::always_inline]] int64_t FindCell(absl::string_view cell) const {
    const Entry key = KeyOf(cell);
    const absl::string_view tail = absl::ClippedSubstr(cell, kHead);
    for (size_t slot = SlotOf(key, tail);; slot = (slot + 1) & (slots_.size() - 1)) {
      if (slots_[slot] == 0) return kAbsent;
      const Entry& entry = entries_[slots_[slot] - 1];
      const uint64_t difference =
          (entry.low ^ key.low) | (entry.high ^ key.high) | (entry.length ^ key.length);
      if (difference == 0 && (tail.empty() || TailOf(entry) == tail)) return slots_[slot] - 1;
    }
  }

  // For an index too large for the cache: call these in turn, some look-ups ahead of FindCell. The
  // second returns the likeliest number, or kAbsent.
  void PrefetchSlot(absl::string_view cell) const { __builtin_prefetch(&slots_[SlotOf(cell)]); }
  int64_t PrefetchEntry(absl::string_view cell) const {
    const int64_t number = int64_t{slots_[SlotOf(cell)]} - 1;
    if (number != kAbsent) __builtin_prefetch(&entries_[number]);
    return number;
  }

 private:
  static constexpr size_t kHead = 16;

  struct Entry {
    uint64_t low;
    uint64_t high;
    uint64_t length : 25;
    uint64_t tail : 39;  // Where the bytes after the head are, in `tails_`.
  };

  static Entry KeyOf(absl::string_view cell) {
    const size_t head = std::min(cell.size(), kHead);
    const size_t low = std::min<size_t>(head, 8);
    return {LowBytes(cell.data(), low), LowBytes(cell.data() + 8, head - low), cell.size(), 0};
  }
  absl::string_view TailOf(const Entry& entry) const {
    return {tails_.data() + entry.tail, entry.length - std::min<size_t>(entry.length, kHead)};
  }
  static uint64_t HashOfTail(absl::string_view tail);
  size_t SlotOf(const Entry& key, absl::string_view tail) const {
    uint64_t hash = key.low * 0x9e3779b97f4a7c15U + std::rotl(key.high * 0xc2b2ae3d27d4eb4fU, 29);
    if (!tail.empty()) hash += HashOfTail(tail);
    return (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93U >> shift_;
  }
  size_t SlotOf(absl::string_view cell) const {
    return SlotOf(KeyOf(cell), absl::ClippedSubstr(cell, kHead));
  }
  void Place(size_t number);

  std::vector<Entry> entries_;
  std::string tails_;
  int shift_ = 64 - 8;
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(256);  // An entry's number plus 1, or 0.
};

}  // namespace privsq
