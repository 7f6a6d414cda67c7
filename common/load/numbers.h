// Numbers and booleans as people write them. A cell's reading depends on that cell alone.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "common/load/options.h"
#include "common/model/text_index.h"

namespace privsq {

struct Number {
  // What the spelling shows about the decimal mark.
  enum class Hint : uint8_t {
    kNone,
    kPoint,        // 1.5 and 1,234,567
    kComma,        // 1,5 and 1.234.567
    kPointUnsure,  // 1.234
    kCommaUnsure,  // 1,234
  };

  double value = 0;              // May be infinite.
  std::optional<int64_t> whole;  // Exact, if the number is whole and fits.
  Hint hint = Hint::kNone;
};

struct NumberStyle {
  std::optional<DecimalMark> mark;    // If given, numbers with the other mark do not fit.
  bool unsure_comma_is_mark = false;  // Else 1,234 is 1234. Unless `mark` says so, 1.234 never is.

  // The decimal mark that most numbers will have.
  char PlainMark() const {
    return (mark ? *mark == DecimalMark::kComma : unsure_comma_is_mark) ? ',' : '.';
  }
};

// Takes signs, brackets for negatives, groups of three digits, a currency sign, an exponent and
// "inf". NaN is not a number.
std::optional<Number> ParseNumber(absl::string_view text, const NumberStyle& style);

// The fast path for a cell of a Batch that is 1 to 8 digits and nothing else; negative otherwise.
inline int64_t ParseDigits(absl::string_view cell) {
  if (cell.size() - 1 >= 8) return -1;
  uint64_t digits = (LowBytes(cell.data(), 8) ^ 0x3030303030303030U) << (64 - 8 * cell.size());
  if (((digits | (digits + 0x0606060606060606U)) & 0xf0f0f0f0f0f0f0f0U) != 0) return -1;
  digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffU;
  digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffffU;
  return static_cast<int64_t>((digits * 10000 + (digits >> 32)) & 0xffffffffU);
}

// The fast path for a cell of a Batch such as -12 or 3.25, with `mark` as style.PlainMark() gives
// it. Whatever it reads, ParseNumber reads the same.
inline std::optional<Number> ParseShortNumber(absl::string_view cell, char mark) {
  static constexpr std::array<int64_t, 9> kTens = {
      1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  const bool negative = !cell.empty() && cell[0] == '-';
  cell.remove_prefix(negative);
  const uint64_t others = LowBytes(cell.data(), 8) ^ (0x0101010101010101U * mark);
  const size_t before = std::min<size_t>(
      cell.size(),
      std::countr_zero((others - 0x0101010101010101U) & ~others & 0x8080808080808080U) / 8);
  const int64_t whole = ParseDigits({cell.data(), before});
  if (whole < 0) return std::nullopt;
  const double sign = negative ? -1 : 1;
  const int64_t signed_whole = negative ? -whole : whole;
  if (before == cell.size()) return Number{sign * static_cast<double>(whole), signed_whole};

  const size_t after = cell.size() - before - 1;
  const int64_t part = before < 8 ? ParseDigits({cell.data() + before + 1, after}) : -1;
  if (part < 0) return std::nullopt;
  using enum Number::Hint;
  const bool unsure = after == 3 && before <= 3 && cell[0] != '0';
  // Both sides are exact, so the quotient is the nearest double.
  return Number{
      sign * static_cast<double>(whole * kTens[after] + part) / static_cast<double>(kTens[after]),
      part == 0 ? std::optional(signed_whole) : std::nullopt,
      mark == '.' ? (unsure ? kPointUnsure : kPoint) : (unsure ? kCommaUnsure : kComma)};
}

// true, yes, y, t, on and 1, and their opposites, in any case.
std::optional<bool> ParseBoolean(absl::string_view text);

}  // namespace privsq
