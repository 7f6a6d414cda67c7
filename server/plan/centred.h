// Overlapping statistics, measured about the middle of their ranges.
//
// A count moves by 0 or 1, but the count less half the rows moves by 1/2 either way, which costs a
// quarter as much rho, or half as much epsilon. One noisy number of rows then restores them all,
// so their noise is correlated (Lebeda, Better Gaussian mechanism using correlated noise, 2024).
//
// Sensitivity: with values in low..high, zero included, the measurement is
// 2 * sum - (low + high) * rows. A counted row moves one cell of it by |2 * value - low - high|,
// which is at most high - low, whether it passes the statistic's own filter or adds 0.
#pragma once

#include <memory>
#include <span>

#include "server/plan/strategy.h"

namespace privsq {

// What centring some statistics would take.
struct Centring {
  static Centring Of(const Batch& batch, int32_t member);

  Centring& operator+=(const Centring& other);
  // With the number of rows measured too.
  double LoadWithRows(const Tails& tails) const;

  double load = 0;      // If the number of rows were known.
  double exposure = 0;  // The largest centre / scale: how much noise in that number matters.
};

// `members` have the same keys, and each of their filters implies `cover`. Measures the rows that
// pass `cover`, in each group.
std::unique_ptr<Strategy> MakeCentred(const Batch& batch, std::span<const int32_t> members,
                                      NodeId cover);

// `members` have no keys. Sets their `centre`, and leaves it to the caller to add that times the
// table's size. Every row moves this strategy, so it may not be one of disjoint parts.
std::unique_ptr<Strategy> MakeCentredOnSize(Batch& batch, std::span<const int32_t> members);

}  // namespace privsq
