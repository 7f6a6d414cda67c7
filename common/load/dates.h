// Dates as people write them. A cell's reading depends on that cell and the options alone.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "common/load/options.h"
#include "common/model/value.h"

namespace privsq {

struct DateReading {
  enum class Doubt : uint8_t { kNone, kOrder, kCentury };

  Date date;  // With a doubt, one of the readings.
  Doubt doubt = Doubt::kNone;
};

// Takes 2020-04-03, 2020/4/3, 20200403, 3.4.2020, 03/04/2020, 3-Apr-20 and April 3rd, 2020. A time
// of day and a zone may follow; they are dropped.
std::optional<DateReading> ParseDate(absl::string_view text, const ReadOptions& options);

}  // namespace privsq
