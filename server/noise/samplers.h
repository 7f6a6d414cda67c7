// Exact samplers on integers, in machine words. No floating point is involved, so each result has
// exactly the stated distribution. big_samplers.h lifts the limits on size.
//
// Running time depends on the result; see allowance.h. If `random` fails, results are worthless.
#pragma once

#include <cstdint>

#include "absl/numeric/int128.h"
#include "server/noise/random.h"

namespace privsq {

// The most bits in a denominator below, and in either part of a noise scale.
inline constexpr int kDenominatorBits = 120;
inline constexpr int kScaleBits = 104;

// Uniform from 0 to `bound` - 1. `bound` is positive.
uint64_t UniformBelow(uint64_t bound, Random& random);
absl::uint128 WideUniformBelow(absl::uint128 bound, Random& random);

// True with probability numerator / denominator, or always if that is more than 1.
bool Bernoulli(absl::uint128 numerator, absl::uint128 denominator, Random& random);

// True with probability exp(-numerator / denominator).
bool BernoulliExp(absl::uint128 numerator, absl::uint128 denominator, Random& random);

// A positive fraction. Whole scales are the fastest.
struct NoiseScale {
  absl::uint128 numerator = 1;
  absl::uint128 denominator = 1;
};

// The integer z with probability proportional to exp(-z^2 / (2 sigma^2)), or to exp(-|z| / scale).
// A draw more than 2^22 scales from 0, whose chance is below 10^-1,000,000, fails `random`.
absl::int128 DiscreteGaussian(const NoiseScale& sigma, Random& random);
absl::int128 DiscreteLaplace(const NoiseScale& scale, Random& random);

}  // namespace privsq
