// A discrete Gaussian draw that matters only if it is large, in a few nanoseconds when it is not.
#pragma once

#include <cstdint>
#include <optional>

#include "server/noise/random.h"

namespace privsq {

// From this many sigmas on, a draw is fast.
inline constexpr int kFastTailSigmas = 3;

// Exactly as if by drawing DiscreteGaussian, and keeping the draw only if it is at least `least`.
// `sigma` is below 2^55, and `least` below 2^60.
std::optional<int64_t> GaussianIfAtLeast(int64_t sigma, int64_t least, Random& random);

}  // namespace privsq
