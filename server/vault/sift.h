// Sorts keys into those below, at and between two ends, with vector instructions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace privsq {

struct SiftCounts {
  int64_t rows = 0;
  int64_t below = 0;
  int64_t at_low = 0;
  int64_t at_high = 0;  // Also counts those at `low`, if the ends are equal.
};

// Adds the keys where `passes` is 1 to `counts`. Moves those strictly between `low` and `high`
// to the front, and returns how many they are.
size_t Sift(std::span<uint64_t> keys, const uint8_t* passes, uint64_t low, uint64_t high,
            SiftCounts& counts);

}  // namespace privsq
