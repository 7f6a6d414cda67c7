#include "server/noise/gaussian_tail.h"

#include "server/noise/big_samplers.h"
#include "server/noise/exp_series.h"
#include "server/noise/exponential.h"
#include "server/noise/samplers.h"

namespace privsq {
namespace {

// True with probability exp(-4), which is 1/16 times four factors of exp(-(1 - ln 2)).
bool ExpMinusFourCoin(Random& random) {
  if (random.Byte() >= 16) return false;
  const auto coin = [&](uint64_t i) { return !LogTwoCoin(random) && UniformBelow(i, random) == 0; };
  for (int factor = 0; factor < 4; ++factor) {
    if (!FirstFailureIsOdd(coin)) return false;
  }
  return true;
}

}  // namespace

std::optional<int64_t> GaussianIfAtLeast(int64_t sigma, int64_t least, Random& random) {
  const auto draw = [&] { return static_cast<int64_t>(DiscreteGaussian({sigma}, random)); };
  if (least < kFastTailSigmas * sigma) {
    const int64_t z = draw();
    return z >= least ? std::optional(z) : std::nullopt;
  }
  // With m = `least` and j >= 0, P(m + j) = exp(-m^2 / (2 sigma^2)) P(j) exp(-m j / sigma^2).
  // Each factor is one independent step, and the first nearly always fails at once.
  if (!ExpMinusFourCoin(random)) return std::nullopt;
  const absl::uint128 variance = absl::uint128(sigma) * sigma;
  if (!BernoulliExp(absl::uint128(least) * least - 8 * variance, 2 * variance, random)) {
    return std::nullopt;
  }
  const int64_t j = draw();
  if (j < 0 || !BigBernoulliExp(mpq_class(least) * j / sigma / sigma, random)) return std::nullopt;
  return least + j;
}

}  // namespace privsq
