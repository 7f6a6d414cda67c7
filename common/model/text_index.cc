#include "common/model/text_index.h"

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
  std::string text;
  AppendText(number, text);
  return text;
}

void TextIndex::AppendText(int64_t number, std::string& out) const {
  const Entry& entry = entries_[number];
  const std::array<uint64_t, 2> head = {entry.low, entry.high};
  out.append(reinterpret_cast<const char*>(head.data()), std::min<size_t>(entry.length, kHead));
  if (entry.length > kHead) out.append(tails_, entry.tail, entry.length - kHead);
}

void TextIndex::AddAll(std::span<const absl::string_view> texts, std::vector<uint32_t>& numbers) {
  constexpr size_t kGroup = 32;
  for (size_t first = 0; first < texts.size(); first += kGroup) {
    const size_t count = std::min(kGroup, texts.size() - first);
    std::array<std::array<char, kHead>, kGroup> copies{};
    std::array<absl::string_view, kGroup> cells;
    for (size_t i = 0; i < count; ++i) cells[i] = Readable(texts[first + i], copies[i]);
    for (size_t i = 0; i < count; ++i) PrefetchSlot(cells[i]);
    for (size_t i = 0; i < count; ++i) PrefetchEntry(cells[i]);
    for (size_t i = 0; i < count; ++i) {
      const int64_t found = FindCell(cells[i]);
      numbers.push_back(static_cast<uint32_t>(found == kAbsent ? Add(cells[i]) : found));
    }
  }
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
  const size_t slots_each = entries_.size() < 1024 ? 16 : 3;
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
