#include "common/load/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "common/load/text.h"
#include "fast_float/fast_float.h"

namespace privsq {
namespace {

using Hint = Number::Hint;
constexpr size_t kNowhere = absl::string_view::npos;

// Reads a sign, digits, a point and an exponent, and nothing else.
std::optional<Number> ParsePlain(absl::string_view text) {
  Number number;
  const char* const end = text.data() + text.size();
  const auto parsed = fast_float::from_chars(text.data(), end, number.value);
  if (parsed.ec == std::errc::invalid_argument || parsed.ptr != end || std::isnan(number.value)) {
    return std::nullopt;
  }
  if (std::abs(number.value) < 0x1p53) {
    const auto whole = static_cast<int64_t>(number.value);
    if (static_cast<double>(whole) == number.value) number.whole = whole;
  } else if (text.find_first_of("eE") == kNowhere) {
    int64_t whole = 0;
    if (std::from_chars(text.data(), end, whole).ec == std::errc()) number.whole = whole;
  } else if (std::abs(number.value) < 0x1p63) {
    number.whole = static_cast<int64_t>(number.value);
  }
  return number;
}

// Whether `text` is like 12,345,678 with `separator` for the commas.
bool IsGrouped(absl::string_view text, char separator) {
  if (text.size() < 5 || text.size() % 4 == 0 || text[0] == '0') return false;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool between = (text.size() - i) % 4 == 0;
    if (between ? text[i] != separator : !absl::ascii_isdigit(text[i])) return false;
  }
  return true;
}

bool IsUnsure(absl::string_view digits, char mark) {
  return digits.size() < 8 && IsGrouped(digits, mark);
}

// Takes the sign and any currency off `text`. True if it is negative.
bool TakeSign(absl::string_view& text) {
  constexpr absl::string_view kMinus = "\xe2\x88\x92";
  const auto take_minus = [&text, kMinus] {
    return absl::ConsumePrefix(&text, "-") || absl::ConsumePrefix(&text, kMinus);
  };
  if (absl::ascii_isdigit(text.front()) && absl::ascii_isdigit(text.back())) return false;
  const bool brackets = text.size() > 2 && text.front() == '(' && text.back() == ')';
  if (brackets) text = text.substr(1, text.size() - 2);
  const bool negative = brackets || take_minus();
  for (const absl::string_view currency : {"$", "\xe2\x82\xac", "\xc2\xa3", "\xc2\xa5"}) {
    if (absl::ConsumePrefix(&text, currency) || absl::ConsumeSuffix(&text, currency)) break;
  }
  text = Trim(text);
  if (negative || absl::ConsumePrefix(&text, "+")) return negative;
  return take_minus() || absl::ConsumeSuffix(&text, "-");
}

// What unsigned `digits` show about the decimal mark.
Hint HintOf(absl::string_view digits) {
  size_t last = digits.size();
  while (last > 0 && digits[last - 1] != '.' && digits[last - 1] != ',') --last;
  if (last == 0) return Hint::kNone;
  const char mark = digits[last - 1];
  if (IsUnsure(digits, mark)) return mark == '.' ? Hint::kPointUnsure : Hint::kCommaUnsure;
  const bool repeats = digits.find(mark) != last - 1;
  return (mark == '.') != repeats ? Hint::kPoint : Hint::kComma;
}

std::optional<Number> ParseStyled(absl::string_view text, const NumberStyle& style) {
  const bool negative = TakeSign(text);
  if (text.empty() || text[0] == '-') return std::nullopt;
  const Hint hint = HintOf(text);
  const bool comma = style.mark ? *style.mark == DecimalMark::kComma
                                : hint == Hint::kComma ||
                                      (hint == Hint::kCommaUnsure && style.unsure_comma_is_mark);
  const size_t mark = std::min(text.find(comma ? ',' : '.'), text.size());
  const absl::string_view whole = text.substr(0, mark);
  const auto other = std::find_if_not(whole.begin(), whole.end(), absl::ascii_isdigit);
  const bool grouped = other != whole.end() && absl::StrContains("., '", *other);
  if (grouped && !IsGrouped(whole, *other)) return std::nullopt;

  std::string plain = negative ? "-" : "";
  for (size_t i = 0; i < text.size(); ++i) {
    if (i == mark) {
      plain += '.';
    } else if (!grouped || i > mark || text[i] != *other) {
      plain += text[i];
    }
  }
  std::optional<Number> number = ParsePlain(plain);
  if (number) number->hint = hint;
  return number;
}

}  // namespace

std::optional<Number> ParseNumber(absl::string_view text, const NumberStyle& style) {
  if (style.mark != DecimalMark::kComma) {
    if (std::optional<Number> number = ParsePlain(text)) {
      number->hint = HintOf(text.substr(text[0] == '-' ? 1 : 0));
      return number;
    }
  }
  text = Trim(text);
  if (text.empty()) return std::nullopt;
  if (IsAscii(text)) return ParseStyled(text, style);
  const std::string folded = Folded(text);  // Turns thin spaces and wide digits into plain ones.
  return folded.empty() ? std::nullopt : ParseStyled(folded, style);
}

std::optional<bool> ParseBoolean(absl::string_view text) {
  const std::string folded = Folded(text);
  for (const absl::string_view word : {"true", "yes", "y", "t", "on", "1", "1.0"}) {
    if (folded == word) return true;
  }
  for (const absl::string_view word : {"false", "no", "n", "f", "off", "0", "0.0"}) {
    if (folded == word) return false;
  }
  return std::nullopt;
}

}  // namespace privsq
