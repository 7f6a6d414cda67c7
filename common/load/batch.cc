#include "common/load/batch.h"

#include <algorithm>
#include <bit>
#include <cstring>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace privsq {
namespace {

constexpr size_t kBlock = 64;

// A bit for each of the 64 bytes at `bytes` that is one of `wanted`.
template <typename... Chars>
uint64_t Matches(const char* bytes, Chars... wanted) {
  uint64_t bits = 0;
#if defined(__SSE2__)
  for (size_t i = 0; i < kBlock; i += 16) {
    const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + i));
    const __m128i found = (_mm_cmpeq_epi8(part, _mm_set1_epi8(wanted)) | ...);
    bits |= static_cast<uint64_t>(_mm_movemask_epi8(found)) << i;
  }
#else
  for (size_t i = 0; i < kBlock; ++i) bits |= uint64_t{((bytes[i] == wanted) | ...) != 0} << i;
#endif
  return bits;
}

// Walks over the delimiters, quotes and line ends of a text that is padded by a block.
class Marks {
 public:
  Marks(const char* text, char delimiter) : text_(text), delimiter_(delimiter) { Load(); }

  // There must be one left.
  uint32_t Next() {
    while (bits_ == 0) {
      base_ += kBlock;
      Load();
    }
    const uint32_t position = base_ + std::countr_zero(bits_);
    bits_ &= bits_ - 1;
    return position;
  }

 private:
  void Load() { bits_ = Matches(text_ + base_, delimiter_, '"', '\n', '\r'); }

  const char* text_;
  char delimiter_;
  uint32_t base_ = 0;
  uint64_t bits_ = 0;
};

bool IsBlank(char byte) { return byte == ' ' || byte == '\t'; }

// Whether the quote at `position`, outside quotes, starts a cell. Elsewhere it is just a character.
bool OpensCell(const char* text, size_t position, char delimiter) {
  while (position > 0 && text[position - 1] != delimiter && IsBlank(text[position - 1])) --position;
  if (position == 0) return true;
  const char before = text[position - 1];
  return before == delimiter || before == '\n' || before == '\r';
}

// Turns each "" into " and returns the new size.
uint32_t Unescape(char* text, uint32_t size) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < size; i += text[i] == '"' ? 2 : 1) text[kept++] = text[i];
  return kept;
}

}  // namespace

bool Batch::Split(char delimiter) {
  if (text_.empty() || (text_.back() != '\n' && text_.back() != '\r')) text_ += '\n';
  const auto size = static_cast<uint32_t>(text_.size());
  text_.append(kBlock + 1, '\0');
  char* const text = text_.data();
  records_.clear();
  Marks marks(text, delimiter);
  uint32_t line = 0;
  uint32_t count = 0;
  Span* cells = cells_.data();
  size_t capacity = cells_.size();

  for (uint32_t start = 0; start < size;) {
    lines_ = line;
    const uint32_t first_cell = count;
    const bool quoted_start = text[start] == '"';
    uint32_t end = 0;
    do {
      if (count == capacity) [[unlikely]] {
        cells_.resize(capacity = 2 * capacity + 1024);
        cells = cells_.data();
      }
      end = marks.Next();
      if (text[end] == '"' && OpensCell(text, end, delimiter)) {
        start = end + 1;
        bool escapes = false;
        for (end = marks.Next(); text[end] != '"' || text[end + 1] == '"'; end = marks.Next()) {
          if (end + 1 == size) return false;
          line += text[end] == '\n';
          if (text[end] != '"') continue;
          escapes = true;
          marks.Next();
        }
        cells[count++] = {start, escapes ? Unescape(text + start, end - start) : end - start};
        const char* after = text + end + 1;
        end = marks.Next();
        if (text[end] == '"' || !std::all_of<const char*>(after, text + end, IsBlank)) return false;
      } else {
        while (text[end] == '"') end = marks.Next();
        uint32_t last = end;
        while (IsBlank(text[start]) && start < last) ++start;
        while (last > start && IsBlank(text[last - 1])) --last;
        cells[count++] = {start, last - start};
      }
      start = end + 1;
    } while (text[end] == delimiter);

    if (text[end] == '\r' && text[start] == '\n') start = marks.Next() + 1;
    const Record record = {first_cell, count - first_cell, lines_};
    if (quoted_start || !IsFiller(record)) records_.push_back(record);
    ++line;
  }
  lines_ = line;
  return true;
}

bool Batch::IsFiller(const Record& record) const {
  const auto cells = std::span(cells_).subspan(record.first_cell, record.width);
  return std::all_of(cells.begin(), cells.end(), [this](Span span) {
    const absl::string_view cell(text_.data() + span.start, span.size);
    return cell.empty() || cell == "\x1a" ||
           ((cell[0] == '-' || cell[0] == '=') && cell.size() >= 3 &&
            cell.find_first_not_of("-=+") == absl::string_view::npos);
  });
}

absl::Status Batch::QuoteError() const {
  return BadInput("line ", first_line + lines_,
                  " has a quoted cell that does not end at a delimiter; write a quote inside "
                  "quotes as \"\", or check --delimiter");
}

size_t WholeRecords(absl::string_view text, char delimiter) {
  // Follows the quotes as Split does, to find the last line end that is outside them.
  size_t whole = 0;
  size_t closed = absl::string_view::npos - 1;
  bool inside = false;
  const auto visit = [&](size_t position) {
    if (text[position] != '"') {
      if (!inside && (text[position] == '\n' || text[position + 1] != '\n')) whole = position + 1;
    } else if (inside) {
      inside = false;
      closed = position;
    } else {
      inside = position == closed + 1 || OpensCell(text.data(), position, delimiter);
    }
  };
  if (text.empty()) return 0;
  const size_t size = text.size() - 1;  // The last byte may be half of a CRLF.
  if (text.find('"') == absl::string_view::npos) {
    for (size_t position = size; position > 0 && whole == 0; --position) {
      if (text[position - 1] == '\n' || text[position - 1] == '\r') visit(position - 1);
    }
    return whole;
  }
  for (size_t base = 0; base < size; base += kBlock) {
    char last[kBlock] = {};
    const bool full = base + kBlock <= size;
    if (!full) text.copy(last, size - base, base);
    uint64_t bits = Matches(full ? text.data() + base : last, '"', '\n', '\r');
    for (; bits != 0; bits &= bits - 1) visit(base + std::countr_zero(bits));
  }
  return whole;
}

}  // namespace privsq
