#include "common/model/value.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"

namespace privsq {

std::optional<Date> Date::FromCivil(int64_t year, int month, int day) {
  if (year < 1 || year > 9999) return std::nullopt;
  const absl::CivilDay civil(year, month, day);
  if (civil.month() != month || civil.day() != day) return std::nullopt;
  return Date{static_cast<int32_t>(civil - absl::CivilDay(1970, 1, 1))};
}

std::optional<Date> Date::FromIso(absl::string_view text) {
  if (text.size() != 10) return std::nullopt;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i == 4 || i == 7 ? text[i] != '-' : !absl::ascii_isdigit(text[i])) return std::nullopt;
  }
  const auto number = [text](size_t first, size_t length) {
    int result = 0;
    std::from_chars(text.data() + first, text.data() + first + length, result);
    return result;
  };
  return FromCivil(number(0, 4), number(5, 2), number(8, 2));
}

int32_t PartOf(Date date, DatePart part) {
  // Counts from 1 March of the year 0, so that a leap day ends its year.
  const auto days = static_cast<uint32_t>(date.days + 719468);
  if (part == DatePart::kDayOfWeek) return static_cast<int32_t>((days + 3) % 7);
  const uint32_t century = (4 * days + 3) / 146097;
  const uint32_t in_century = (4 * days + 3) % 146097 / 4;
  const uint32_t year = (4 * in_century + 3) / 1461;
  const uint32_t in_year = (4 * in_century + 3) % 1461 / 4;
  const uint32_t from_march = (5 * in_year + 2) / 153;
  const uint32_t next_year = from_march / 10;
  const uint32_t month = from_march + 3 - 12 * next_year;
  switch (part) {
    case DatePart::kYear:
      return static_cast<int32_t>(100 * century + year + next_year);
    case DatePart::kQuarter:
      return static_cast<int32_t>((month + 2) / 3);
    case DatePart::kMonth:
      return static_cast<int32_t>(month);
    default:
      return static_cast<int32_t>(in_year - (153 * from_march + 2) / 5 + 1);
  }
}

std::optional<Type> TypeOf(const Value& value) {
  static constexpr std::array<std::optional<Type>, std::variant_size_v<Value>> kTypes = {
      std::nullopt, Type::kBoolean, Type::kInteger, Type::kNumber, Type::kDate, Type::kString};
  return kTypes[value.index()];
}

absl::string_view TypeName(Type type) {
  static constexpr std::array kNames = {"integer", "number", "boolean", "date", "string"};
  return kNames[static_cast<size_t>(type)];
}

std::optional<double> AsNumber(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) return *number;
  if (const auto* integer = std::get_if<int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? 1.0 : 0.0;
  if (const auto* date = std::get_if<Date>(&value)) return date->days;
  return std::nullopt;
}

std::string ToString(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* integer = std::get_if<int64_t>(&value)) return absl::StrCat(*integer);
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "true" : "false";
  if (const auto* date = std::get_if<Date>(&value)) {
    return absl::StrFormat("%04d-%02d-%02d", PartOf(*date, DatePart::kYear),
                           PartOf(*date, DatePart::kMonth), PartOf(*date, DatePart::kDay));
  }
  if (const auto* number = std::get_if<double>(&value)) {
    const double size = std::abs(*number);
    const bool plain = size == 0 || (size >= 1e-4 && size < 1e15);
    std::array<char, 48> text{};
    const auto end =
        std::to_chars(text.begin(), text.end(), *number,
                      plain ? std::chars_format::fixed : std::chars_format::scientific);
    return {text.data(), end.ptr};
  }
  return "null";
}

std::optional<Value> ParseValue(absl::string_view text, Type type) {
  if (type == Type::kString) return std::string(text);
  if (type == Type::kDate) {
    if (const std::optional<Date> date = Date::FromIso(text)) return *date;
    return std::nullopt;
  }
  if (bool truth = false; type == Type::kBoolean) {
    if (absl::SimpleAtob(text, &truth)) return truth;
    return std::nullopt;
  }
  if (int64_t integer = 0; type == Type::kInteger && absl::SimpleAtoi(text, &integer))
    return integer;
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || !std::isfinite(number)) return std::nullopt;
  if (type == Type::kNumber) return number;
  if (number != std::floor(number) || std::abs(number) >= 0x1p63) return std::nullopt;
  return static_cast<int64_t>(number);
}

int64_t RankOfNumber(double number) {
  const auto bits = std::bit_cast<int64_t>(number);
  const int64_t sign = bits >> 63;
  return ((bits & INT64_MAX) ^ sign) - sign;
}

double NumberOfRank(int64_t rank) {
  const int64_t sign = rank >> 63;
  return std::bit_cast<double>(((rank ^ sign) - sign) | (sign & INT64_MIN));
}

uint64_t Fingerprint(absl::string_view text) {
  // 64-bit FNV-1a. Saved models depend on it. Privacy does not: a collision costs only accuracy.
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace privsq
