// Von Neumann's way to turn coins of bias x into one of bias exp(-x).
#pragma once

#include <cstdint>

namespace privsq {

// `coin(i)` must be true with probability x / i, for one x from 0 to 1. The first i coins all
// succeed with probability x^i / i!, so the first to fail is odd with probability
// 1 - x + x^2 / 2 - ... = exp(-x).
template <typename Coin>
bool FirstFailureIsOdd(Coin coin) {
  uint64_t i = 1;
  while (coin(i)) ++i;
  return i % 2 == 1;
}

}  // namespace privsq
