// Hides how long it took to sort rows and to draw among them.
//
//   { const NoiseAllowance allowance = AllowWork(nanoseconds); ...work... }
//
// `nanoseconds` must follow from the plan and the table's capacity alone. It is an ample time for
// the work on the machine of docs/benchmarks, and is scaled by this machine's speed.
#pragma once

#include <cstdint>

#include "server/noise/allowance.h"

namespace privsq {

// What NoiseAllowance grants one draw on that machine.
inline constexpr double kNanosecondsPerDraw = 160;

inline NoiseAllowance AllowWork(double nanoseconds) {
  return NoiseAllowance(static_cast<int64_t>(nanoseconds / kNanosecondsPerDraw));
}

}  // namespace privsq
