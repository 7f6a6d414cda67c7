#include "server/noise/samplers.h"

#include <gtest/gtest.h>

#include <boost/math/special_functions/gamma.hpp>
#include <fstream>
#include <functional>
#include <numeric>
#include <regex>
#include <sstream>

#include "server/noise/allowance.h"
#include "server/noise/big_samplers.h"
#include "tests/support/paths.h"
#include "tests/support/seeded_random.h"

namespace privsq {
namespace {

using absl::int128;
using absl::uint128;
using testing::FailingRandom;
using testing::SeededRandom;

constexpr int kDraws = 100'000;
constexpr double kFalseAlarm = 1e-6;

// Pearson's test of `draw`, which yields an index into `weights`. Rare outcomes are pooled.
bool Fits(const std::vector<double>& weights, const std::function<size_t()>& draw) {
  std::vector<double> seen(weights.size());
  for (int i = 0; i < kDraws; ++i) ++seen.at(draw());
  const double total = std::reduce(weights.begin(), weights.end());
  double statistic = 0;
  double cells = 0;
  double rare_seen = 0;
  double rare_expected = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    const double expected = kDraws * weights[i] / total;
    if (expected < 10) {
      rare_seen += seen[i];
      rare_expected += expected;
    } else {
      statistic += std::pow(seen[i] - expected, 2) / expected;
      ++cells;
    }
  }
  return boost::math::gamma_q((cells - 1) / 2, statistic / 2) > kFalseAlarm &&
         std::abs(rare_seen - rare_expected) < 6 * std::sqrt(rare_expected) + 6;
}

bool FitsCoin(double chance, const std::function<bool()>& toss) {
  return Fits({1 - chance, chance}, toss);
}

double Real(const NoiseScale& scale) {
  return static_cast<double>(scale.numerator) / static_cast<double>(scale.denominator);
}

// Small scales are tested value by value, and large ones in bins of a quarter of the scale.
bool FitsNoise(bool laplace, double scale, const std::function<int128()>& draw) {
  constexpr int kReach = 400;
  const bool binned = scale > 1e6;
  const auto cdf = [&](double z) {
    if (!laplace) return std::erfc(-z / std::sqrt(2)) / 2;
    return z < 0 ? std::exp(z) / 2 : 1 - std::exp(-z) / 2;
  };
  std::vector<double> weights;
  for (int i = -kReach; i <= kReach; ++i) {
    const double z = i / scale;
    weights.push_back(binned ? cdf((i + 1) / 4.0) - cdf(i / 4.0)
                             : std::exp(laplace ? -std::abs(z) : -z * z / 2));
  }
  return Fits(weights, [&] {
    const auto z = static_cast<double>(draw());
    return static_cast<size_t>((binned ? std::floor(4 * z / scale) : z) + kReach);
  });
}

const NoiseScale kScales[] = {
    {1, 3},
    {1},
    {7, 2},
    {10},
    {(uint128(5) << 70) + 1, uint128(1) << 71},
    {(uint128(1) << 32) + 12345},
    {(uint128(1) << 55) - 1},
    {uint128(1) << 55},
    {(uint128(11) << 96) + 1},
};

class NoiseTest : public ::testing::TestWithParam<bool> {
 protected:
  int128 Draw(const NoiseScale& scale) {
    return GetParam() ? DiscreteLaplace(scale, random_) : DiscreteGaussian(scale, random_);
  }

  SeededRandom random_;
};

TEST_P(NoiseTest, FitsItsDistribution) {
  for (const NoiseScale& scale : kScales) {
    EXPECT_TRUE(FitsNoise(GetParam(), Real(scale), [&] { return Draw(scale); })) << Real(scale);
  }
  EXPECT_TRUE(random_.ok());
}

TEST_P(NoiseTest, ATwinTenPercentOffIsRejected) {
  for (const NoiseScale& scale : kScales) {
    for (const int tenths : {9, 11}) {
      const NoiseScale off = {scale.numerator * tenths, scale.denominator * 10};
      EXPECT_FALSE(FitsNoise(GetParam(), Real(scale), [&] { return Draw(off); })) << Real(scale);
    }
  }
}

TEST_P(NoiseTest, ATwinThatCountsZeroTwiceIsRejected) {
  EXPECT_FALSE(FitsNoise(GetParam(), 10, [&] {
    int128 z = Draw({10});
    while (z < 0) z = Draw({10});
    return random_.Byte() % 2 == 0 ? z : -z;
  }));
}

// Holes among the low bits are how floating-point noise gives its input away.
TEST_P(NoiseTest, LargeScalesReachEveryResidue) {
  for (const int bits : {40, 100}) {
    EXPECT_TRUE(Fits(std::vector<double>(256, 1),
                     [&] { return absl::Int128Low64(Draw({uint128(3) << bits})) % 256; }));
  }
}

INSTANTIATE_TEST_SUITE_P(Samplers, NoiseTest, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "Laplace" : "Gaussian"; });

TEST(UniformTest, HasNoModuloBias) {
  SeededRandom random;
  const std::vector<double> thirds(3, 1);
  const uint64_t third = uint64_t{1} << 62;
  EXPECT_TRUE(Fits(thirds, [&] { return UniformBelow(3, random); }));
  EXPECT_TRUE(Fits(thirds, [&] { return UniformBelow(3 * third, random) / third; }));
  EXPECT_TRUE(Fits(thirds, [&] { return UniformBelow(3 * third, random) % 3; }));
  EXPECT_TRUE(
      Fits(thirds, [&] { return size_t(WideUniformBelow(uint128(3) << 90, random) >> 90); }));
  EXPECT_TRUE(Fits(thirds, [&] {
    return mpz_class(BigUniformBelow(mpz_class(3) << 200, random) >> 200).get_ui();
  }));
  EXPECT_FALSE(Fits(thirds, [&] { return random.Word() % (3 * third) / third; }));
}

// Yields the two bytes it is given, and then one value for ever.
class Tape final : public Random {
 public:
  Tape(uint16_t head, uint8_t rest) : head_(head), rest_(rest) {}

 private:
  bool Fill(std::span<uint8_t> bytes) override {
    std::memset(bytes.data(), rest_, bytes.size());
    bytes[0] = head_ >> 8;
    bytes[1] = head_ & 0xff;
    return true;
  }

  uint16_t head_;
  uint8_t rest_;
};

TEST(BernoulliTest, AllShortTapesBracketTheExactChance) {
  for (const auto& [a, b] : {std::pair(0, 5), {1, 3}, {1, 2}, {255, 257}, {7, 7}}) {
    int on_low_tapes = 0;
    for (int head = 0; head < 1 << 16; ++head) {
      Tape tape(head, 0);
      on_low_tapes += Bernoulli(a, b, tape);
    }
    EXPECT_EQ(on_low_tapes, ((a << 16) + b - 1) / b) << a << "/" << b;
  }
}

TEST(BernoulliTest, ExpFitsAtEverySize) {
  SeededRandom random;
  for (const int tenths : {1, 10, 27}) {
    const double chance = std::exp(-tenths / 10.0);
    EXPECT_TRUE(FitsCoin(chance, [&] { return BernoulliExp(tenths, 10, random); }));
    EXPECT_TRUE(FitsCoin(
        chance, [&] { return BernoulliExp(uint128(tenths) << 110, uint128(10) << 110, random); }));
    const mpq_class big = mpq_class(tenths) / 10 + mpq_class(1) / (mpz_class(1) << 300);
    EXPECT_TRUE(FitsCoin(chance, [&] { return BigBernoulliExp(big, random); }));
    EXPECT_FALSE(FitsCoin(chance, [&] { return BernoulliExp(tenths * 11, 100, random); }));
  }
  EXPECT_TRUE(BernoulliExp(0, 1, random));
  EXPECT_FALSE(BigBernoulliExp(mpq_class(mpz_class(1) << 500), random));
}

TEST(RandomTest, AFailureSticksAndLoopsStillEnd) {
  for (const int good_fills : {0, 1, 3}) {
    FailingRandom random(good_fills);
    for (int i = 0; i < 2000; ++i) DiscreteGaussian({1000}, random);
    EXPECT_TRUE(absl::IsInternal(random.status()));
  }
}

TEST(RandomTest, SecureStreamsDifferAndFit) {
  SecureRandom a;
  SecureRandom b;
  EXPECT_NE(a.Word(), b.Word());
  EXPECT_TRUE(FitsNoise(false, 3, [&] { return DiscreteGaussian({3}, a); }));
  EXPECT_TRUE(a.status().ok());
}

TEST(SamplersTest, UseNoFloatingPoint) {
  for (const char* name : {"samplers.cc", "big_samplers.cc", "exp_series.h", "random.cc"}) {
    std::stringstream text;
    text << std::ifstream(testing::SourceDir() / "server/noise" / name).rdbuf();
    ASSERT_FALSE(text.str().empty());
    EXPECT_FALSE(std::regex_search(text.str(), std::regex("float|double|<cmath>|<random>")))
        << name;
  }
}

TEST(AllowanceTest, NeverEndsEarly) {
  for (const int64_t draws : {1, 100, 10'000}) {
    const auto length = NoiseAllowance::For(draws);
    const auto start = NoiseAllowance::Clock::now();
    {
      const NoiseAllowance allowance(draws);
    }
    EXPECT_GE(NoiseAllowance::Clock::now() - start, length);
    EXPECT_GT(length, NoiseAllowance::For(draws - 1));
  }
}

}  // namespace
}  // namespace privsq
