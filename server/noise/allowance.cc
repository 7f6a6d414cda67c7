#include "server/noise/allowance.h"

#include <algorithm>
#include <thread>

#include "server/noise/samplers.h"

namespace privsq {
namespace {

using Clock = NoiseAllowance::Clock;

// The mean time of the slower kind of draw, in the least disturbed of a few runs.
Clock::duration MeasureDraw() {
  constexpr int kRuns = 5;
  constexpr int kDraws = 1000;
  SecureRandom random;
  auto best = Clock::duration::max();
  for (int run = 0; run < kRuns; ++run) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < kDraws; ++i) DiscreteGaussian({absl::uint128(3) << 70}, random);
    best = std::min(best, (Clock::now() - start) / kDraws);
  }
  return best;
}

}  // namespace

Clock::duration NoiseAllowance::For(int64_t draws) {
  static const Clock::duration mean = MeasureDraw();
  // A draw's time has a roughly exponential tail, so a quarter more for each and a fixed reserve
  // cover the total, and the generator's refills, for any number of draws.
  constexpr int64_t kReserve = 80;
  return mean * (draws + draws / 4 + kReserve);
}

NoiseAllowance::NoiseAllowance(int64_t draws) {
  const Clock::duration length = For(draws);
  end_ = Clock::now() + length;
}

NoiseAllowance::~NoiseAllowance() {
  // A sleep ends tens of microseconds late, which would be most of a small query's time.
  constexpr std::chrono::microseconds kShortestSleep(200);
  if (end_ - Clock::now() > kShortestSleep) std::this_thread::sleep_until(end_);
  while (Clock::now() < end_) {
  }
}

}  // namespace privsq
