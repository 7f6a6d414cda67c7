#include "server/vault/value_line.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "server/noise/exponential.h"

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
  for (int i = tail - 1; i >= 0; --i)
    bytes += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3f));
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

// The code of `text`, filled out with zeros to `bits`.
mpz_class Code(absl::string_view text, int bits) {
  constexpr size_t kBytesInWord = 64 / kDigit;
  mpz_class code;
  for (size_t i = 0; i < text.size(); i += kBytesInWord) {
    const absl::string_view bytes = text.substr(i, kBytesInWord);
    uint64_t word = 0;
    for (const unsigned char byte : bytes) word = word << kDigit | 0x100 | byte;
    code <<= kDigit * bytes.size();
    code += word;
  }
  code <<= bits - kDigit * text.size();
  return code;
}

size_t CommonBytes(absl::string_view x, absl::string_view y) {
  return std::ranges::mismatch(x, y).in1 - x.begin();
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
  return Code(Text(key), bits());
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
  const size_t same = CommonBytes(x, y);
  const int whole_bytes = kDigit * static_cast<int>(same);
  if (same == x.size() || same == y.size()) return whole_bytes;
  return whole_bytes + 1 + std::countl_zero(static_cast<uint8_t>(x[same] ^ y[same]));
}

std::optional<int64_t> ValueLine::GapExponent(uint64_t a, bool past_a, uint64_t b) const {
  if (!open()) {
    const uint64_t values = b - a - past_a;
    if (values == 0) return std::nullopt;
    return tie_bits_ + std::bit_width(values - 1);
  }
  // The bytes that both share cancel, and the zeros that both end in only scale the gap.
  const size_t same = CommonBytes(Text(a), Text(b));
  const int zeros = std::min(WidthBits(a), WidthBits(b));
  const int kept = bits() - kDigit * static_cast<int>(same) - zeros;
  mpz_class gap = Code(Text(b).substr(same), kept);
  gap -= Code(Text(a).substr(same), kept);
  if (past_a) gap -= mpz_class(1) << (WidthBits(a) - zeros);
  if (gap == 0) return std::nullopt;
  return zeros + CeilExponent(gap);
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
  const auto keys =
      std::views::iota(static_cast<int64_t>(least_key_), static_cast<int64_t>(greatest_key_) + 1);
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
