#include "common/load/dates.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "common/load/text.h"

namespace privsq {
namespace {

using Doubt = DateReading::Doubt;

constexpr std::array<absl::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<absl::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

struct Part {
  int value = 0;
  size_t digits = 0;  // 0 for a month's name.
};

template <typename Test>
absl::string_view TakeWhile(absl::string_view& text, Test test) {
  const absl::string_view taken =
      text.substr(0, std::find_if_not(text.begin(), text.end(), test) - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

absl::string_view TakeSeparator(absl::string_view& text) {
  return TakeWhile(text,
                   [](char c) { return c == '-' || c == '/' || c == '.' || c == ' ' || c == ','; });
}

// Takes one of `names`, or its first three or more letters. Counts from 1; 0 if there is none.
template <size_t kCount>
int TakeName(absl::string_view& text, const std::array<absl::string_view, kCount>& names) {
  absl::string_view rest = text;
  const absl::string_view word = TakeWhile(rest, absl::ascii_isalpha);
  for (size_t i = 0; word.size() >= 3 && i < kCount; ++i) {
    if (!absl::StartsWithIgnoreCase(names[i], word)) continue;
    text = rest;
    return static_cast<int>(i + 1);
  }
  return 0;
}

std::optional<Part> TakePart(absl::string_view& text) {
  const absl::string_view digits = TakeWhile(text, absl::ascii_isdigit);
  if (digits.empty()) {
    const int month = TakeName(text, kMonths);
    return month == 0 ? std::nullopt : std::optional(Part{month, 0});
  }
  if (digits.size() == 3 || digits.size() > 4) return std::nullopt;
  Part part{0, digits.size()};
  for (const char digit : digits) part.value = 10 * part.value + (digit - '0');
  for (const absl::string_view ending : {"st", "nd", "rd", "th"}) {
    if (absl::ConsumePrefix(&text, ending)) break;
  }
  return part;
}

bool IsTimeOrNothing(absl::string_view text) {
  if (text.empty()) return true;
  if (!absl::ConsumePrefix(&text, "T") && TakeSeparator(text).empty()) return false;
  const size_t hour = TakeWhile(text, absl::ascii_isdigit).size();
  return (hour == 1 || hour == 2) && text.size() >= 3 && text.size() < 48 && text[0] == ':';
}

std::optional<DateReading> Assemble(Part year, Part month, Part day, const ReadOptions& options) {
  if (year.digits < 2 || day.digits == 0 || day.digits > 2 || month.digits > 2) return std::nullopt;
  const bool short_year = year.digits == 2;
  if (short_year) {
    const int first = options.first_year.value_or(1950);
    year.value = first + (year.value + 100 - first % 100) % 100;
  }
  const std::optional<Date> date = Date::FromCivil(year.value, month.value, day.value);
  if (!date) return std::nullopt;
  return DateReading{*date, short_year && !options.first_year ? Doubt::kCentury : Doubt::kNone};
}

std::optional<DateReading> Arrange(const std::array<Part, 3>& parts, bool dotted,
                                   const ReadOptions& options) {
  const auto [a, b, c] = parts;
  if (a.digits == 0) return Assemble(c, a, b, options);
  if (a.digits == 4 || (options.date_order == DateOrder::kYearFirst && c.digits != 4)) {
    return Assemble(a, b, c, options);
  }
  const std::optional<DateReading> day_first = Assemble(c, b, a, options);
  if (b.digits == 0 || options.date_order == DateOrder::kDayFirst) return day_first;
  const std::optional<DateReading> month_first = Assemble(c, a, b, options);
  if (options.date_order == DateOrder::kMonthFirst) return month_first;
  // Dots go with the day first. 1.2.10 is a version.
  if (dotted && c.digits == 2 && a.digits + b.digits < 4) return std::nullopt;
  std::optional<DateReading> reading = day_first ? day_first : month_first;
  const bool two_ways = day_first && month_first && a.value != b.value;
  if (reading && !dotted && (two_ways || c.digits == 2)) reading->doubt = Doubt::kOrder;
  return reading;
}

std::optional<DateReading> ParseAscii(absl::string_view text, const ReadOptions& options) {
  if (text.size() == 8 && std::all_of(text.begin(), text.end(), absl::ascii_isdigit)) {
    std::string iso(text);
    return ParseDate(iso.insert(6, "-").insert(4, "-"), options);
  }
  if (TakeName(text, kWeekdays) != 0) TakeSeparator(text);
  std::array<Part, 3> parts;
  std::array<absl::string_view, 2> separators;
  bool named = false;
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::optional<Part> part = TakePart(text);
    if (!part) return std::nullopt;
    parts[i] = *part;
    named |= part->digits == 0;
    if (i < separators.size()) separators[i] = absl::StripAsciiWhitespace(TakeSeparator(text));
  }
  const bool plain =
      separators[0] == separators[1] && separators[0].size() == 1 && separators[0] != ",";
  if ((!named && !plain) || !IsTimeOrNothing(text)) return std::nullopt;
  return Arrange(parts, separators[0] == ".", options);
}

}  // namespace

std::optional<DateReading> ParseDate(absl::string_view text, const ReadOptions& options) {
  if (const std::optional<Date> date = Date::FromIso(text.substr(0, 10));
      date && IsTimeOrNothing(text.substr(10))) {
    return DateReading{*date};
  }
  return IsAscii(text) ? ParseAscii(Trim(text), options) : ParseAscii(Folded(text), options);
}

}  // namespace privsq
