// Numbers and booleans as people write them. A cell's reading depends on that cell alone.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "common/load/options.h"
#include "common/load/text_index.h"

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

// true, yes, y, t, on and 1, and their opposites, in any case.
std::optional<bool> ParseBoolean(absl::string_view text);

}  // namespace privsq
