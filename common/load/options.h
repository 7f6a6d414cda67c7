// What a user may say about a data file. Whatever is left unsaid is recognised, or asked for.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "common/model/status.h"

namespace CLI {
class App;
}  // namespace CLI

namespace privsq {

enum class DecimalMark : uint8_t { kPoint, kComma };
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kYearFirst };

struct ReadOptions {
  std::optional<bool> header;   // Whether a line names the columns.
  std::optional<int64_t> skip;  // Lines above the table.
  std::optional<char> delimiter;
  std::optional<std::string> encoding;  // A name that iconv knows. UTF-8 if absent.
  std::optional<DecimalMark> decimal;
  std::optional<DateOrder> date_order;
  std::optional<int> first_year;  // Two-digit years lie in the century that starts here.

  friend bool operator==(const ReadOptions&, const ReadOptions&) = default;
};

// Adds --no-header, --header, --skip, --delimiter, --encoding, --decimal, --date-order and
// --first-year. `options` must outlive `command`.
void AddReadFlags(CLI::App& command, ReadOptions& options);

// Told how far a pass over the file has come. `total` is 0 if unknown. Calls do not overlap.
using LoadProgress = std::function<void(absl::string_view pass, int64_t bytes, int64_t total)>;

}  // namespace privsq
