#include "common/load/text_index.h"

#include "absl/hash/hash.h"

namespace privsq {
namespace {

// A view of `text` whose first bytes may be read as a whole head.
template <size_t kSize>
absl::string_view Readable(absl::string_view text, std::array<char, kSize>& copy) {
  if (text.size() >= kSize) return text;
  std::copy(text.begin(), text.end(), copy.begin());
  return {copy.data(), text.size()};
}

}  // namespace

std::string TextIndex::text(int64_t number) const {
  const Entry& entry = entries_[number];
  const std::array<uint64_t, 2> head = {entry.low, entry.high};
  std::string text(reinterpret_cast<const char*>(head.data()),
                   std::min<size_t>(entry.length, kHead));
  const absl::string_view tail = TailOf(entry);
  return text.append(tail.data(), tail.size());
}

int64_t TextIndex::Find(absl::string_view text) const {
  std::array<char, kHead> copy{};
  return FindCell(Readable(text, copy));
}

int64_t TextIndex::Add(absl::string_view text) {
  std::array<char, kHead> copy{};
  text = Readable(text, copy);
  if (const int64_t found = FindCell(text); found != kAbsent) return found;
  entries_.push_back(KeyOf(text));
  entries_.back().tail = tails_.size();
  if (text.size() > kHead) tails_.append(text.data() + kHead, text.size() - kHead);

  // A small index stays sparse, so that its look-ups rarely probe twice.
  const size_t slots_each = entries_.size() < 1024 ? 16 : 2;
  size_t placed = entries_.size() - 1;
  if (entries_.size() * slots_each > slots_.size()) {
    slots_.assign(2 * slots_.size(), 0);
    --shift_;
    placed = 0;
  }
  while (placed < entries_.size()) Place(placed++);
  return size() - 1;
}

uint64_t TextIndex::HashOfTail(absl::string_view tail) {
  return absl::Hash<absl::string_view>()(tail);
}

void TextIndex::Place(size_t number) {
  size_t slot = SlotOf(entries_[number], TailOf(entries_[number]));
  while (slots_[slot] != 0) slot = (slot + 1) & (slots_.size() - 1);
  slots_[slot] = static_cast<uint32_t>(number + 1);
}

}  // namespace privsq
