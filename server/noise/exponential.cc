#include "server/noise/exponential.h"

#include <algorithm>
#include <bit>

#include "server/noise/big_samplers.h"
#include "server/noise/exp_series.h"
#include "server/noise/samplers.h"

namespace privsq {
namespace {

// An envelope's largest term has the mass 2^kMassBits. A term more than that far below it is
// proposed as if it had the mass 1, and must then survive the difference in coin tosses.
constexpr int64_t kMassBits = 55;
constexpr size_t kBlock = 256;  // Whose masses total less than 2^64.
// A SumBound counts in units this far below its largest term.
constexpr int64_t kBoundBits = 30;

bool AllHeads(uint64_t tosses, Random& random) {
  for (; tosses >= 64; tosses -= 64) {
    if (random.Word() != 0) return false;
  }
  return tosses == 0 || random.Word() >> (64 - tosses) == 0;
}

}  // namespace

bool LogTwoCoin(Random& random) {
  // ln 2 is the sum over k >= 1 of 2^-k / k.
  uint64_t k = 1;
  uint8_t tosses = 0;
  while ((tosses = random.Byte()) == 0) k += 8;
  return UniformBelow(k + std::countr_zero(tosses), random) == 0;
}

bool SurvivesHalvings(absl::uint128 numerator, absl::uint128 denominator, Random& random) {
  if (!AllHeads(absl::Uint128Low64(numerator / denominator), random)) return false;
  const absl::uint128 rest = numerator % denominator;
  // 2^-f is exp(-f ln 2), and three independent coins have the bias f ln 2 / i.
  return FirstFailureIsOdd([&](uint64_t i) {
    return Bernoulli(rest, denominator, random) && LogTwoCoin(random) &&
           UniformBelow(i, random) == 0;
  });
}

bool AcceptsWeight(LogWeight weight, Random& random) {
  return SurvivesHalvings(absl::Int128Low64(-weight), absl::MakeUint128(1, 0), random);
}

int64_t CeilExponent(const mpz_class& length) {
  const size_t bits = mpz_sizeinbase(length.get_mpz_t(), 2);
  const bool power_of_two = mpz_scan1(length.get_mpz_t(), 0) == bits - 1;
  return static_cast<int64_t>(bits) - power_of_two;
}

std::optional<mpz_class> ProposeBelow(const mpz_class& length, Random& random) {
  mpz_class number = BigUniformBelow(mpz_class(1) << CeilExponent(length), random);
  if (number >= length) return std::nullopt;
  return number;
}

Envelope::Envelope(std::span<const int64_t> exponents)
    : exponents_(exponents), top_(std::ranges::max(exponents)) {
  absl::uint128 total = 0;
  for (size_t first = 0; first < exponents.size(); first += kBlock) {
    uint64_t mass = 0;
    const size_t end = std::min(first + kBlock, exponents.size());
    for (size_t i = first; i < end; ++i) mass += Mass(exponents[i]);
    block_ends_.push_back(total += mass);
  }
}

uint64_t Envelope::Mass(int64_t exponent) const {
  return uint64_t{1} << std::max<int64_t>(kMassBits - (top_ - exponent), 0);
}

std::optional<size_t> Envelope::Propose(Random& random) const {
  return Land(WideUniformBelow(block_ends_.back(), random), random);
}

std::optional<size_t> Envelope::ProposeUnder(int64_t bound, Random& random) const {
  const absl::uint128 whole = absl::uint128(1) << static_cast<int>(bound - top_ + kMassBits);
  return Land(WideUniformBelow(whole, random), random);
}

std::optional<size_t> Envelope::Land(absl::uint128 point, Random& random) const {
  const auto block = std::ranges::upper_bound(block_ends_, point);
  if (block == block_ends_.end()) return std::nullopt;
  uint64_t left = absl::Uint128Low64(block == block_ends_.begin() ? point : point - block[-1]);
  size_t i = (block - block_ends_.begin()) * kBlock;
  for (; left >= Mass(exponents_[i]); ++i) left -= Mass(exponents_[i]);
  const int64_t overstated = std::max<int64_t>(top_ - exponents_[i] - kMassBits, 0);
  if (!AllHeads(overstated, random)) return std::nullopt;
  return i;
}

void SumBound::Add(int64_t exponent) {
  if (exponent > top_) {
    mass_ = (mass_ >> std::min<int64_t>(exponent - top_, 63)) + 1;
    top_ = exponent;
  }
  mass_ += uint64_t{1} << std::max<int64_t>(kBoundBits - (top_ - exponent), 0);
}

int64_t SumBound::exponent() const {
  // An Envelope overstates each of up to 2^32 terms by at most its mass of 1.
  constexpr uint64_t kOverstated = uint64_t{1} << (32 + kBoundBits - kMassBits);
  return top_ - kBoundBits + static_cast<int64_t>(std::bit_width(mass_ + kOverstated));
}

std::vector<size_t> DrawByWeight(std::span<const LogWeight> weights, size_t picks, Random& random) {
  const LogWeight top = std::ranges::max(weights);
  std::vector<int64_t> exponents(weights.size());
  for (size_t i = 0; i < weights.size(); ++i) exponents[i] = CeilExponent(weights[i] - top);

  std::vector<size_t> drawn;
  while (drawn.size() < picks) {
    const Envelope envelope(exponents);
    std::optional<size_t> i;
    do {
      i = envelope.Propose(random);
    } while (!i || exponents[*i] == Envelope::kNegligible ||
             !AcceptsWeight(weights[*i] - top, random));
    drawn.push_back(*i);
    exponents[*i] = Envelope::kNegligible;
  }
  return drawn;
}

size_t DrawByScore(std::span<const int64_t> scores, LogWeight rate, Random& random) {
  std::vector<LogWeight> weights(scores.size());
  for (size_t i = 0; i < scores.size(); ++i) weights[i] = rate * scores[i];
  return DrawByWeight(weights, 1, random)[0];
}

}  // namespace privsq
