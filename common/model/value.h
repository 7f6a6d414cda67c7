// One cell of a table, or one constant of an expression.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "absl/strings/string_view.h"

namespace privsq {

enum class Type : uint8_t { kInteger, kNumber, kBoolean, kDate, kString };

// A day of the proleptic Gregorian calendar, in the years 1 to 9999.
struct Date {
  int32_t days = 0;  // Since 1970-01-01.

  static constexpr int32_t kFirst = -719162;
  static constexpr int32_t kLast = 2932896;

  // Empty if there is no such day.
  static std::optional<Date> FromCivil(int64_t year, int month, int day);
  // Reads YYYY-MM-DD.
  static std::optional<Date> FromIso(absl::string_view text);

  friend auto operator<=>(const Date&, const Date&) = default;
};

enum class DatePart : uint8_t { kYear, kQuarter, kMonth, kDay, kDayOfWeek /* Sunday is 0. */ };

// Free of branches on `date`, so scans may call it on private rows.
int32_t PartOf(Date date, DatePart part);

using Missing = std::monostate;
using Value = std::variant<Missing, bool, int64_t, double, Date, std::string>;

inline bool IsMissing(const Value& value) { return std::holds_alternative<Missing>(value); }

// Empty for a missing value.
std::optional<Type> TypeOf(const Value& value);

// The Table Schema name: "integer", "number" and so on.
absl::string_view TypeName(Type type);

// Numbers as they are, booleans as 0 and 1, dates as days. Empty for strings and missing values.
std::optional<double> AsNumber(const Value& value);

// Shortest text that reads back as the same value. Dates are ISO, and a missing value is "null".
std::string ToString(const Value& value);

// Reads what ToString writes, and "5.0" as the integer 5. Empty if `text` is no value of `type`.
std::optional<Value> ParseValue(absl::string_view text, Type type);

// Maps finite doubles to integers in the same order, with no gaps. Both zeros map to 0.
int64_t RankOfNumber(double number);
double NumberOfRank(int64_t rank);

// The 64 bits that stand for a string in `Hash`. They depend on its bytes alone.
uint64_t Fingerprint(absl::string_view text);

}  // namespace privsq
