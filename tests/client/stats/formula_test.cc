#include "client/stats/formula.h"

#include <random>

#include "client/stats/text.h"
#include "tests/support/status.h"

namespace privsq {
namespace {

TEST(FormulaTest, IntervalsHoldEveryValueThatTheInputsAllow) {
  const std::array<Expr, 2> inputs = {Col("a"), Col("b")};
  const auto& [a, b] = inputs;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(-4, 4);
  for (const Expr& expr : {a * b - a, a / b, Abs(a - b), Floor(a) + Truncate(b), Least({a, b * 2}),
                           If(a < b, a, b * 10), If(a > 0 && !(b > 1), 1, 7), Clamp(a / b, -1, 2),
                           Coalesce({If(a > 0, Value(), b), 100}), a / If(b > 0, b, 0)}) {
    Formula formula = *Formula::Create(expr, inputs);
    for (int trial = 0; trial < 300; ++trial) {
      std::array<Estimate, 2> noisy;
      std::array<Estimate, 2> truth;
      for (int i = 0; i < 2; ++i) {
        const double x = any(random);
        const double guess = x + any(random) / 4;
        noisy[i] = {guess, guess - 1, guess + 1};
        truth[i] = {x, x, x};
      }
      const std::optional<double> exact = AsNumber(formula.Evaluate(truth).value);
      const Interval interval = Interval::Of(formula.Evaluate(noisy));
      if (exact) {
        ASSERT_EQ(interval.Clamp(*exact), *exact) << ToString(expr);
      }
    }
  }
}

TEST(FormulaTest, ARatioOverWhatMayBeZeroHasNoBounds) {
  const Expr x = Col("x");
  const Estimate ratio =
      Formula::Create(1 / x, {&x, 1})->Evaluate(std::array{Estimate{2.0, -1.0, 5.0}});
  EXPECT_EQ(ValueText(ratio), "0.500");
  EXPECT_EQ(IntervalText(ratio), "any");
  EXPECT_FALSE(Formula::Create(x + Col("y"), {&x, 1}));
}

TEST(TextTest, ShowsTheDigitsThatTheIntervalSupports) {
  const Estimate mean{38.58164, 38.1149, 39.0412};
  EXPECT_EQ(ValueText(mean), "38.58");
  EXPECT_EQ(IntervalText(mean), "38.11 to 39.05");
  EXPECT_EQ(PercentText(0.00031), "0.031%");
  EXPECT_EQ(PercentText(0.9996), "99.960%");
}

TEST(SamplingTest, CoversThePopulationsMeanWithoutWaste) {
  std::mt19937 random(2);
  const Sampling sampling(0.05, 1, {1000, 0});
  for (const double share : {0.002, 0.1, 0.5}) {
    int misses = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      const double count = std::binomial_distribution<int>(1000, share)(random);
      const Interval interval = sampling.Sum(Interval::Point(count), {1, 1});
      misses += interval.Clamp(1000 * share) != 1000 * share;
      ASSERT_LT(interval.high - interval.low, 7 * std::sqrt(1000 * share * (1 - share)) + 15);
    }
    EXPECT_LE(misses, 50);
  }
}

}  // namespace
}  // namespace privsq
