// What a user may say about a data file. Whatever is left unsaid is recognised, or asked for.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "common/model/status.h"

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

// A command-line flag that sets one of them.
struct ReadFlag {
  absl::string_view name;  // Without its dashes.
  absl::string_view help;
  absl::string_view placeholder;  // Empty for a switch.
  absl::Status (*set)(absl::string_view word, ReadOptions& options);
};
std::span<const ReadFlag> ReadFlags();

// Told how far a pass over the file has come. `total` is 0 if unknown. Calls do not overlap.
using LoadProgress = std::function<void(absl::string_view pass, int64_t bytes, int64_t total)>;

}  // namespace privsq
