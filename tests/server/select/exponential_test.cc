#include "server/noise/exponential.h"

#include "server/noise/samplers.h"
#include "server/plan/choice_price.h"
#include "tests/server/select/laws.h"
#include "tests/support/seeded_random.h"

namespace privsq::testing {
namespace {

LogWeight Halvings(double count) { return LogWeight(std::ldexp(count, kLogWeightBits)); }

std::vector<LogWeight> Weights(const std::vector<double>& halvings) {
  std::vector<LogWeight> weights;
  for (const double count : halvings) weights.push_back(Halvings(count));
  return weights;
}

Law LawOf(const std::vector<double>& halvings) {
  Law law;
  for (int64_t i = 0; i < std::ssize(halvings); ++i) law[{i}] = std::exp2(halvings[i]);
  return Normalised(law);
}

TEST(ExponentialTest, HalvingsHaveTheirExactChance) {
  SeededRandom random;
  for (const auto& [numerator, denominator] : {std::pair{1, 3}, {99, 100}, {7, 2}, {2, 1}}) {
    const double chance = std::exp2(-1.0 * numerator / denominator);
    EXPECT_TRUE(Follows({{{0}, 1 - chance}, {{1}, chance}}, 50'000,
                        [&] { return Outcome{SurvivesHalvings(numerator, denominator, random)}; }));
  }
}

TEST(ExponentialTest, DrawsFollowTheWeightsAndNotOnesATenthOff) {
  const std::vector<double> halvings = {0, -0.3, -0.3, -1, -2.75, -6.5, -5000};
  std::vector<double> sharper = halvings;
  for (double& count : sharper) count *= 1.1;
  const std::vector<LogWeight> weights = Weights(halvings);
  SeededRandom random;
  const auto real = [&] { return Outcome{int64_t(DrawByWeight(weights, 1, random)[0])}; };
  EXPECT_TRUE(Follows(LawOf(halvings), 60'000, real));
  EXPECT_FALSE(Follows(LawOf(sharper), 60'000, real));
}

TEST(ExponentialTest, PermuteAndFlipIsAnotherLaw) {
  SeededRandom random;
  const auto permute_and_flip = [&] {
    return Outcome{UniformBelow(2, random) == 1 && SurvivesHalvings(1, 1, random)};
  };
  EXPECT_FALSE(Follows(LawOf({0, -1}), 5000, permute_and_flip));
}

TEST(ExponentialTest, LaterPicksAreDrawnAmongTheRestHoweverFarBehind) {
  const std::vector<LogWeight> weights = Weights({-1e6, 0, -1e6 - 1, -1e6 - 1});
  const Law law = {{{1, 0, 2}, 0.25},     {{1, 0, 3}, 0.25},    {{1, 2, 0}, 1 / 6.0},
                   {{1, 2, 3}, 1 / 12.0}, {{1, 3, 0}, 1 / 6.0}, {{1, 3, 2}, 1 / 12.0}};
  SeededRandom random;
  EXPECT_TRUE(Follows(law, 10'000, [&] {
    const std::vector<size_t> picks = DrawByWeight(weights, 3, random);
    return Outcome(picks.begin(), picks.end());
  }));
}

TEST(ExponentialTest, ManyLightCandidatesOutweighAHeavyOne) {
  std::vector<double> halvings(1025, -9.0);
  halvings[700] = 0;
  const std::vector<LogWeight> weights = Weights(halvings);
  Law blocks;
  for (const auto& [outcome, chance] : LawOf(halvings)) blocks[{outcome[0] / 100}] += chance;
  SeededRandom random;
  EXPECT_TRUE(Follows(blocks, 5000,
                      [&] { return Outcome{int64_t(DrawByWeight(weights, 1, random)[0] / 100)}; }));
}

TEST(ExponentialTest, ShiftingAllScoresChangesNoDraw) {
  SeededRandom one(5);
  SeededRandom other(5);
  for (int i = 0; i < 200; ++i) {
    EXPECT_EQ(
        DrawByScore(std::vector<int64_t>{3, 4, 1}, Halvings(0.37), one),
        DrawByScore(std::vector<int64_t>{9'000'003, 9'000'004, 9'000'001}, Halvings(0.37), other));
  }
}

TEST(ExponentialTest, RatesSpendTheBudgetAndNoMore) {
  Draws draws;
  draws.Add(3, 2);
  draws.Add(1.5);
  const double pure = Sharpness(draws.RateFor(kPure, kLossUnits));
  EXPECT_NEAR(pure * 7.5, 1, 1e-12);
  const double zcdp = Sharpness(draws.RateFor(kApproximate, kLossUnits));
  EXPECT_NEAR(zcdp * zcdp * (9 + 9 + 2.25) / 8, 1, 1e-12);
  // 2^64 / ln 2 is 26613026195688644983.2.
  Draws one;
  one.Add(1);
  const absl::int128 exact = absl::int128(2'661'302'619'568'864'498) * 10 + 3;
  EXPECT_LE(one.RateFor(kPure, kLossUnits), exact);
  EXPECT_GE(one.RateFor(kPure, kLossUnits), exact - 100);
}

}  // namespace
}  // namespace privsq::testing
