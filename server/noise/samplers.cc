#include "server/noise/samplers.h"

#include "absl/numeric/bits.h"
#include "server/noise/exp_series.h"

namespace privsq {
namespace {

using absl::int128;
using absl::uint128;

// Keeps a whole number of scales, plus one more scale, inside 127 bits.
constexpr uint64_t kMaxScales = uint64_t{1} << (126 - kScaleBits);

// Compares a uniform real number, read a byte at a time, with a / b. 256 b must fit in a Word.
template <typename Word>
inline bool Coin(Word a, Word b, Random& random) {
  while (true) {
    const Word floor = b * random.Byte();
    a <<= 8;
    // Unsigned, so this holds both where the byte is too large and where it is small enough.
    if (a - floor >= b) [[likely]]
      return a > floor;
    a -= floor;
    if (a == 0) return false;
  }
}

inline bool OneIn(uint64_t n, Random& random) { return n == 1 || Coin<uint64_t>(1, n, random); }

// exp(-a / b), for a <= b.
template <typename Word>
inline bool ExpCoin(Word a, Word b, Random& random) {
  return FirstFailureIsOdd([&](uint64_t i) { return OneIn(i, random) && Coin(a, b, random); });
}

// exp(-1 / n).
inline bool ExpCoinOfInverse(uint64_t n, Random& random) {
  return FirstFailureIsOdd([&](uint64_t i) { return OneIn(i * n, random); });
}

// exp(-(a / b)^2 / 2), for a <= b.
template <typename Word>
inline bool HalfSquareExpCoin(Word a, Word b, Random& random) {
  return FirstFailureIsOdd(
      [&](uint64_t i) { return OneIn(2 * i, random) && Coin(a, b, random) && Coin(a, b, random); });
}

template <typename Count, typename Toss>
inline bool AllSucceed(Count tosses, Toss toss) {
  for (Count i = 0; i < tosses; ++i) {
    if (!toss()) return false;
  }
  return true;
}

// k with probability proportional to exp(-k / n).
inline uint64_t Geometric(uint64_t n, Random& random) {
  uint64_t k = 0;
  while (ExpCoinOfInverse(n, random)) {
    if (++k == kMaxScales) {
      random.Fail();
      return 0;
    }
  }
  return k;
}

inline uint64_t Below(uint64_t bound, Random& random) { return UniformBelow(bound, random); }
inline uint128 Below(uint128 bound, Random& random) { return WideUniformBelow(bound, random); }

// Karney's method (Sampling exactly from the normal distribution, 2016), for sigma = p / q. It
// writes |z| / sigma as k + x, with k whole and 0 <= x < 1, and uses
//   exp(-(k + x)^2 / 2) = exp(-k / 2) exp(-k (k - 1) / 2) exp(-x)^k exp(-x^2 / 2).
// Each magnitude comes from one pair (k, j), and every k proposes the same number of j.
template <typename Word>
uint128 GaussianMagnitude(Word p, Word q, Random& random) {
  const Word width = q == 1 ? p : (p + q - 1) / q;
  while (true) {
    const uint64_t k = Geometric(2, random);
    if (!AllSucceed(k * (k - 1) / 2, [&] { return ExpCoinOfInverse(1, random); })) continue;
    const uint128 start = uint128(p) * k;
    const uint128 magnitude = (q == 1 ? start : (start + q - 1) / q) + Below(width, random);
    const auto x = static_cast<Word>(magnitude * q - start);  // Over p.
    if (x < p &&
        AllSucceed(k, [&] { return ExpCoin(x, p, random); }) && HalfSquareExpCoin(x, p, random)) {
      return magnitude;
    }
  }
}

// Canonne, Kamath and Steinke's method (The discrete Gaussian for differential privacy, 2020), for
// scale = p / q. u + p v has weight exp(-(u + p v) / p), so its quotient by q is geometric too.
template <typename Word>
uint128 LaplaceMagnitude(Word p, Word q, Random& random) {
  while (true) {
    const Word u = Below(p, random);
    if (!ExpCoin(u, p, random)) continue;
    const uint128 fine = uint128(p) * Geometric(1, random) + u;
    return q == 1 ? fine : fine / q;
  }
}

// Gives a magnitude a fair sign. Minus zero is drawn again, or zero would count twice.
template <typename Magnitude>
int128 Signed(const NoiseScale& scale, Random& random, Magnitude magnitude) {
  const uint128 p = scale.numerator;
  const uint128 q = scale.denominator;
  const bool narrow = ((p | q) >> 55) == 0;
  while (true) {
    const auto size = static_cast<int128>(
        narrow ? magnitude(static_cast<uint64_t>(p), static_cast<uint64_t>(q)) : magnitude(p, q));
    const int negative = random.Byte() & 1;
    if (size != 0 || negative == 0) return size * (1 - 2 * negative);
  }
}

}  // namespace

uint64_t UniformBelow(uint64_t bound, Random& random) {
  // Lemire's method: each high half of the product keeps the same number of low halves.
  uint128 product = uint128(random.Word()) * bound;
  if (absl::Uint128Low64(product) < bound) {
    const uint64_t surplus = -bound % bound;
    while (absl::Uint128Low64(product) < surplus) product = uint128(random.Word()) * bound;
  }
  return absl::Uint128High64(product);
}

uint128 WideUniformBelow(uint128 bound, Random& random) {
  const uint64_t high = absl::Uint128High64(bound);
  if (high == 0) return UniformBelow(absl::Uint128Low64(bound), random);
  while (true) {
    const uint64_t top = random.Word() >> absl::countl_zero(high);
    const uint128 value = absl::MakeUint128(top, random.Word());
    if (value < bound) return value;
  }
}

bool Bernoulli(uint128 numerator, uint128 denominator, Random& random) {
  return numerator >= denominator || Coin(numerator, denominator, random);
}

bool BernoulliExp(uint128 numerator, uint128 denominator, Random& random) {
  for (; numerator > denominator; numerator -= denominator) {
    if (!ExpCoinOfInverse(1, random)) return false;
  }
  return ExpCoin(numerator, denominator, random);
}

int128 DiscreteGaussian(const NoiseScale& sigma, Random& random) {
  return Signed(sigma, random, [&](auto p, auto q) { return GaussianMagnitude(p, q, random); });
}

int128 DiscreteLaplace(const NoiseScale& scale, Random& random) {
  return Signed(scale, random, [&](auto p, auto q) { return LaplaceMagnitude(p, q, random); });
}

}  // namespace privsq
