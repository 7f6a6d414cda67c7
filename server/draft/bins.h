// The fixed, public bins that drafted bounds are chosen from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "common/model/value.h"

namespace privsq {

// Numbers have a bin for zero, and one for each sign and power of two. Dates have one for each year
// from 2000 to 2049, and wider ones further out. The outermost bins take whatever lies beyond.
inline constexpr size_t kBins = 209;
uint8_t BinOfNumber(double number);
uint8_t BinOfDate(Date date);

struct Bin {
  uint8_t index = 0;
  Value low;
  Value high;
};

// The bins that a value of `type` can fall in, rising.
std::vector<Bin> BinsOf(Type type);

// The levels that pure noise in one count exceeds now and then.
struct NoiseLevels {
  double often = 0;   // 1 time in 15.
  double seldom = 0;  // 1 in 200.
  double rarely = 0;  // 1 in 1,000.
  double never = 0;   // 1 in 200,000.
};

// Bounds from the noisy count of each of `bins`, and the noisy `total` of values. Empty if the
// noise hides where the values lie.
std::optional<std::pair<Value, Value>> ChooseBounds(std::span<const Bin> bins,
                                                    std::span<const double> counts, double total,
                                                    const NoiseLevels& noise);

}  // namespace privsq
