#include "server/vault/value_line.h"

#include <algorithm>
#include <bit>
#include <ranges>

namespace privsq {
namespace {

constexpr int kDigit = OrderedDomain::kBitsPerByte;

// Unicode's characters in order, from 0, with the surrogates left out.
constexpr uint32_t kSurrogates = 0x800;
constexpr uint32_t kCharacters = 0x110000 - kSurrogates;

std::string Utf8(uint32_t character) {
  const uint32_t point = character < 0xd800 ? character : character + kSurrogates;
  if (point < 0x80) return {static_cast<char>(point)};
  const int tail = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  std::string bytes(1, static_cast<char>((0xff80 >> tail) | (point >> (6 * tail))));
  for (int i = tail - 1; i >= 0; --i) bytes += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3f));
  return bytes;
}

// `bytes` if it is UTF-8. Otherwise a UTF-8 string just before it: the only ones between them hold
// the last character of Unicode, which is reserved.
std::string RoundDownToUtf8(absl::string_view bytes) {
  std::string text;
  while (text.size() < bytes.size()) {
    const absl::string_view rest = bytes.substr(text.size());
    const auto characters = std::views::iota(uint32_t{0}, kCharacters);
    const auto past = std::ranges::partition_point(
        characters, [&](uint32_t character) { return Utf8(character) <= rest; });
    const std::string nearest = Utf8(past[-1]);
    text += nearest;
    if (rest.substr(0, nearest.size()) != nearest) return text + Utf8(kCharacters - 1);
  }
  return text;
}

}  // namespace

ValueLine::ValueLine(const OrderedDomain& domain, const Dictionary* texts, int tie_bits)
    : domain_(domain), texts_(texts), tie_bits_(tie_bits), greatest_key_(domain.last_key()) {
  if (!open()) {
    end_ = (mpz_class(greatest_key_) + 1) << tie_bits;
    return;
  }
  end_ = mpz_class(1) << bits();
  greatest_text_.assign(domain.max_length(), '\xff');
  const uint64_t size = texts->size();
  least_key_ = size > 0 && Text(1).empty() ? 1 : 0;
  greatest_key_ = size > 0 && Text(size) == greatest_text_ ? size : size + 1;
}

absl::string_view ValueLine::Text(uint64_t key) const {
  if (key == 0) return "";
  return key > texts_->size() ? absl::string_view(greatest_text_) : (*texts_)[key - 1];
}

mpz_class ValueLine::Start(uint64_t key) const {
  if (!open()) return mpz_class(key) << tie_bits_;
  mpz_class start;
  int bit = bits();
  for (const unsigned char byte : Text(key)) {
    const unsigned digit = 0x100 | byte;
    for (int i = kDigit - 1; i >= 0; --i) {
      --bit;
      if ((digit >> i & 1) != 0) mpz_setbit(start.get_mpz_t(), bit);
    }
  }
  return start;
}

int ValueLine::WidthBits(uint64_t key) const {
  if (!open()) return tie_bits_;
  const int unused = domain_.max_length() - static_cast<int>(Text(key).size());
  return tie_bits_ + std::max(kDigit * unused - 1, 0);
}

int ValueLine::CommonBits(uint64_t a, uint64_t b) const {
  if (a == b) return bits();
  if (!open()) return domain_.bits() - static_cast<int>(std::bit_width(a ^ b));
  const absl::string_view x = Text(a);
  const absl::string_view y = Text(b);
  const auto [in_x, in_y] = std::mismatch(x.begin(), x.end(), y.begin(), y.end());
  const int whole_bytes = kDigit * static_cast<int>(in_x - x.begin());
  if (in_x == x.end() || in_y == y.end()) return whole_bytes;
  return whole_bytes + 1 + std::countl_zero(static_cast<uint8_t>(*in_x ^ *in_y));
}

std::string ValueLine::TextAt(const mpz_class& position) const {
  std::string text;
  int bit = bits();
  const auto next = [&] { return mpz_tstbit(position.get_mpz_t(), --bit); };
  while (bit > tie_bits_ && next() != 0) {
    int byte = 0;
    for (int i = 1; i < kDigit; ++i) byte = byte << 1 | next();
    text += static_cast<char>(byte);
  }
  return text;
}

ValueLine::Place ValueLine::Locate(const mpz_class& position) const {
  if (!open()) return {.key = mpz_class(position >> tie_bits_).get_ui()};
  const std::string text = TextAt(position);
  const auto keys = std::views::iota(static_cast<int64_t>(least_key_),
                                     static_cast<int64_t>(greatest_key_) + 1);
  const uint64_t key =
      *std::ranges::partition_point(keys, [&](int64_t other) { return Text(other) < text; });
  return {key, Text(key) == text};
}

Value ValueLine::ValueOfKey(uint64_t key) const {
  return open() ? Value(std::string(Text(key))) : domain_.ValueOfKey(key);
}

Value ValueLine::ValueAt(const mpz_class& position) const {
  return open() ? Value(RoundDownToUtf8(TextAt(position))) : ValueOfKey(Locate(position).key);
}

}  // namespace privsq
