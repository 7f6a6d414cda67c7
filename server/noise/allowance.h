// Hides how long noise took to draw.
//
// An exact sampler takes longer over a larger draw, and an analyst who learns the noise learns the
// exact answer. So a mechanism draws all its additive noise before it reads a row, inside an
// allowance whose length depends on the number of draws alone:
//
//   { const NoiseAllowance allowance(draws); ...draw... }
//
// A slow run is never cut short or drawn again. It overruns, and then its time is not hidden.
#pragma once

#include <chrono>
#include <cstdint>

namespace privsq {

class NoiseAllowance {
 public:
  using Clock = std::chrono::steady_clock;

  explicit NoiseAllowance(int64_t draws);
  NoiseAllowance(const NoiseAllowance&) = delete;
  NoiseAllowance& operator=(const NoiseAllowance&) = delete;
  // Waits for the allowance to end.
  ~NoiseAllowance();

  // From this machine's speed, which is measured once, on draws that are thrown away.
  static Clock::duration For(int64_t draws);

 private:
  Clock::time_point end_;
};

}  // namespace privsq
