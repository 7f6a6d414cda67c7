#include "common/table/dictionary.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/model/parallel.h"

namespace privsq {
namespace {

// Negative, zero or positive as `entry` is before, equal to or after `text`, in a time that depends
// on the length of `text` alone. Reads the byte after `entry`.
int Compare(absl::string_view entry, absl::string_view text) {
  int order = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    // The end of a string sorts before every byte.
    const int byte = static_cast<uint8_t>(*(entry.data() + std::min(i, entry.size())));
    const int ours = (byte + 1) & -static_cast<int>(i < entry.size());
    const int theirs = i < text.size() ? static_cast<uint8_t>(text[i]) + 1 : 0;
    order |= (ours - theirs) & -static_cast<int>(order == 0);
  }
  return order;
}

// Eight bytes from `first` on, as an integer in the same order.
uint64_t Prefix(absl::string_view text, size_t first) {
  uint64_t prefix = 0;
  for (size_t i = first; i < first + 8; ++i) {
    prefix = prefix << 8 | (i < text.size() ? static_cast<uint8_t>(text[i]) : 0);
  }
  return prefix;
}

}  // namespace

Dictionary::Range Dictionary::Find(absl::string_view text) const {
  // Past the last string stands an empty one.
  const auto entry = [this](uint64_t code) {
    const uint64_t start = starts[std::min(code, size())];
    return absl::string_view(bytes.data() + start, starts[std::min(code + 1, size())] - start);
  };
  uint64_t first = 0;
  for (uint64_t step = uint64_t{1} << 31; step > 0; step /= 2) {
    const uint64_t probe = first + step - 1;
    const uint64_t before = uint64_t{probe < size()} & uint64_t{Compare(entry(probe), text) < 0};
    first += step & -before;
  }
  return {first, first + (uint64_t{first < size()} & uint64_t{Compare(entry(first), text) == 0})};
}

Dictionary DictionaryBuilder::Finish(std::vector<uint32_t>& codes) && {
  struct Entry {
    uint64_t prefix;  // Settles most comparisons with no look at the bytes.
    const char* data;
    uint32_t length;
    uint32_t number;

    absl::string_view text() const { return {data, length}; }
  };
  std::vector<Entry> entries(index_.size());
  std::string bytes;
  for (uint32_t number = 0; number < entries.size(); ++number) {
    const size_t start = bytes.size();
    index_.AppendText(number, bytes);
    entries[number] = {0, nullptr, static_cast<uint32_t>(bytes.size() - start), number};
  }
  index_ = {};
  size_t total = 0;
  for (Entry& entry : entries) entry.data = &bytes[std::exchange(total, total + entry.length)];

  // Identifiers and addresses often all start alike.
  absl::string_view shared = entries.empty() ? "" : entries[0].text();
  for (const Entry& entry : entries) {
    const auto length = std::ranges::mismatch(shared, entry.text()).in1 - shared.begin();
    shared = shared.substr(0, length);
  }
  for (Entry& entry : entries) entry.prefix = Prefix(entry.text(), shared.size());
  const auto before = [](const Entry& a, const Entry& b) {
    return a.prefix != b.prefix ? a.prefix < b.prefix : a.text() < b.text();
  };
  const std::array ends = {entries.begin(), entries.begin() + std::ssize(entries) / 2,
                           entries.end()};
  std::nth_element(ends[0], ends[1], ends[2], before);
  ParallelFor(2, [&](int64_t half, int) { std::sort(ends[half], ends[half + 1], before); });

  Dictionary dictionary;
  dictionary.bytes.reserve(total);
  dictionary.starts.reserve(entries.size() + 1);
  codes.resize(entries.size());
  for (const Entry& entry : entries) {
    codes[entry.number] = static_cast<uint32_t>(dictionary.size());
    dictionary.bytes.append(entry.data, entry.length);
    dictionary.starts.push_back(dictionary.bytes.size());
  }
  return dictionary;
}

}  // namespace privsq
