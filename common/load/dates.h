// Dates as people write them. A cell's reading depends on that cell and the options alone.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "common/load/numbers.h"
#include "common/load/options.h"
#include "common/model/value.h"

namespace privsq {

struct DateReading {
  enum class Doubt : uint8_t { kNone, kOrder, kCentury };

  Date date;  // With a doubt, one of the readings.
  Doubt doubt = Doubt::kNone;
};

// The fast path for a cell of a Batch that is YYYY-MM-DD.
inline std::optional<Date> ParseIsoDate(absl::string_view cell) {
  if (cell.size() != 10 || cell[4] != '-' || cell[7] != '-') return std::nullopt;
  const int64_t year = ParseDigits({cell.data(), 4});
  const int64_t month = ParseDigits({cell.data() + 5, 2});
  const int64_t day = ParseDigits({cell.data() + 8, 2});
  if (year < 1 || month < 1 || day < 1) return std::nullopt;
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                         std::chrono::day(day)};
  if (!date.ok()) return std::nullopt;
  return Date{static_cast<int32_t>(std::chrono::sys_days(date).time_since_epoch().count())};
}

// Takes 2020-04-03, 2020/4/3, 20200403, 3.4.2020, 03/04/2020, 3-Apr-20 and April 3rd, 2020. A time
// of day and a zone may follow; they are dropped.
std::optional<DateReading> ParseDate(absl::string_view text, const ReadOptions& options);

}  // namespace privsq
