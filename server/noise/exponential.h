// The exponential mechanism, sampled exactly, in base 2 and on integers alone.
//
// Every sampler here and in the vault works by rejection. It proposes a candidate in proportion to
// a power of two that is at least its weight, and accepts with the ratio of the two, or starts
// again. So the result has exactly the stated law, however far apart the weights are, and a trial
// succeeds with constant probability. The number of trials is left to an allowance to hide.
#pragma once

#include <gmpxx.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/numeric/int128.h"
#include "server/noise/random.h"

namespace privsq {

// True with probability ln 2.
bool LogTwoCoin(Random& random);

// True with probability 2^-(numerator / denominator). The quotient must fit 63 bits.
bool SurvivesHalvings(absl::uint128 numerator, absl::uint128 denominator, Random& random);

// A log-weight w stands for the weight 2^(w / 2^64).
using LogWeight = absl::int128;

// The least e with 2^e at least the weight, and a coin whose bias is the weight over 2^e.
inline int64_t CeilExponent(LogWeight weight) { return -absl::Int128High64(-weight); }
bool AcceptsWeight(LogWeight weight, Random& random);

// The least e with 2^e >= `length`, which is positive; and each number below `length` with
// probability 2^-e, or else none.
int64_t CeilExponent(const mpz_class& length);
std::optional<mpz_class> ProposeBelow(const mpz_class& length, Random& random);

// Proposes an index i in proportion to 2^exponents[i].
class Envelope {
 public:
  // For a candidate that will always be rejected.
  static constexpr int64_t kNegligible = -(int64_t{1} << 61);

  // `exponents` must not be empty, and must outlive this.
  explicit Envelope(std::span<const int64_t> exponents);

  // Now and then proposes none.
  std::optional<size_t> Propose(Random& random) const;
  // Each i with probability exactly 2^(exponents[i] - bound). `bound` comes from a SumBound.
  std::optional<size_t> ProposeUnder(int64_t bound, Random& random) const;

 private:
  uint64_t Mass(int64_t exponent) const;
  std::optional<size_t> Land(absl::uint128 point, Random& random) const;

  std::span<const int64_t> exponents_;
  int64_t top_;
  std::vector<absl::uint128> block_ends_;  // Running totals of the masses.
};

// A power of two a little above a growing sum of up to 2^32 powers of two.
class SumBound {
 public:
  void Add(int64_t exponent);
  int64_t exponent() const;

 private:
  int64_t top_ = Envelope::kNegligible;
  uint64_t mass_ = 0;
};

// Draws `picks` distinct indexes in turn, each in proportion to its weight among those left.
std::vector<size_t> DrawByWeight(std::span<const LogWeight> weights, size_t picks, Random& random);
// One draw, with the log-weights rate * scores[i].
size_t DrawByScore(std::span<const int64_t> scores, LogWeight rate, Random& random);

}  // namespace privsq
