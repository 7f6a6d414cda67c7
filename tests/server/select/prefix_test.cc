#include <random>

#include "server/noise/exponential.h"
#include "server/plan/choice_price.h"
#include "server/vault/prefix_point.h"
#include "tests/server/select/laws.h"
#include "tests/support/seeded_random.h"

namespace privsq::testing {
namespace {

constexpr int64_t kRefused = -1;
constexpr uint64_t kHalf = uint64_t{1} << 31;

// The exact law of the real method, found by running it down every path of its draws.
Law LawOf(const PrefixPlan& plan, const ValueLine& line, const std::vector<KeyTotal>& counts) {
  Law law;
  std::vector<std::vector<size_t>> paths = {{}};
  while (!paths.empty()) {
    std::vector<size_t> path = std::move(paths.back());
    paths.pop_back();
    size_t step = 0;
    double chance = 1;
    const auto point =
        PrefixPoint(plan, line, counts, [&](std::span<const int64_t> scores, absl::int128 rate) {
          if (step == path.size()) {
            for (size_t other = 1; other < scores.size(); ++other)
              paths.emplace_back(path).push_back(other);
            path.push_back(0);
          }
          const double sharpness = Sharpness(rate);
          double total = 0;
          for (const int64_t score : scores)
            total += std::exp(sharpness * (score - scores[path[step]]));
          chance /= total;
          return path[step++];
        });
    // The path's first choices are shown too, since the proof does not rely on hiding them.
    law[{point ? point->get_si() : kRefused, static_cast<int64_t>(path[0])}] += chance;
  }
  return law;
}

struct Setting {
  int levels = 1;
  int max_rows = 1;
  bool windowed = false;
};

// The delta that the method really has at the epsilon that it claims, after `change` to its plan.
constexpr double kDelta = 0.05;
double RealDelta(const Setting& setting, const std::function<void(PrefixPlan&)>& change) {
  constexpr double kEachDraw = 1.5;
  const int draws = 2 * setting.levels + 1;
  const OrderedDomain domain = OrderedDomain::UpTo(setting.levels == 1 ? 5 : 3);
  const ValueLine line(domain);
  const Cost price{static_cast<int64_t>(draws * kEachDraw * kEachDraw / 8 * kLossUnits),
                   static_cast<int64_t>(kDelta * kDeltaUnits)};
  PrefixPlan plan = PrefixPlan::Create(
      {.guarantee = kApproximate, .max_rows = setting.max_rows},
      {.bits = line.bits(), .levels = setting.levels, .windowed = setting.windowed}, price, 0.05);
  change(plan);
  const auto law = [&](const Rows& rows) {
    const std::vector<uint64_t> keys(rows.begin(), rows.end());
    return LawOf(plan, line,
                 setting.windowed ? CountsAround(line, keys, kHalf, 2) : CountRuns(keys));
  };
  return WorstLoss(
      static_cast<int>(domain.last_key()) + 1, setting.levels == 1 ? 4 : 3, setting.max_rows, law,
      [&](const Law& p, const Law& q) { return DeltaBetween(p, q, draws * kEachDraw); });
}

TEST(PrefixPointTest, NoNeighboursCostMoreThanIsClaimedAndTwinsDo) {
  for (const Setting& setting : {Setting{}, Setting{.max_rows = 2}, Setting{.windowed = true},
                                 Setting{.levels = 2}, Setting{.levels = 2, .windowed = true}}) {
    EXPECT_LE(RealDelta(setting, [](PrefixPlan&) {}), kDelta);
  }
  const auto never_refuse = [](PrefixPlan& plan) { plan.levels[0].refusal_score = -100; };
  EXPECT_GT(RealDelta({}, never_refuse), kDelta);
  const auto sharp_length = [](PrefixPlan& plan) { plan.last_rate *= 8; };
  EXPECT_GT(RealDelta({}, sharp_length), kDelta);
  const auto one_rows_threshold = [](PrefixPlan& plan) { plan.levels[0].refusal_score = 3; };
  EXPECT_GT(RealDelta({.max_rows = 2}, one_rows_threshold), kDelta);
}

// The scores of the first draw, which is of the deepest level's length, times its sharpness.
std::vector<double> FirstLogWeights(const PrefixPlan& plan, const ValueLine& line,
                                    const std::vector<KeyTotal>& counts) {
  std::vector<double> first;
  PrefixPoint(plan, line, counts, [&](std::span<const int64_t> scores, absl::int128 rate) {
    if (first.empty()) {
      for (const int64_t score : scores) first.push_back(score * Sharpness(rate));
    }
    return 0;
  });
  return first;
}

TEST(PrefixPointTest, TheLengthsScoresKeepToTheirRangeOnLargerTables) {
  const OrderedDomain domain = OrderedDomain::UpTo(255);
  const ValueLine line(domain);
  std::mt19937_64 generator(3);
  for (int trial = 0; trial < 1500; ++trial) {
    const PrefixPlan::Task task{.bits = 8, .levels = 1 + trial % 3, .windowed = trial % 2 == 0};
    // Each draw has an epsilon of 1.
    const Cost price{(2 * task.levels + 1) * kLossUnits / 8, kDeltaUnits / 1000};
    const PrefixPlan plan = PrefixPlan::Create({.guarantee = kApproximate}, task, price, 0.05);
    const uint64_t share = generator() >> 32;
    std::vector<uint64_t> keys;
    std::vector<double> before;
    for (int rows = 0; rows < 14; ++rows) {
      const std::vector<double> now = FirstLogWeights(
          plan, line, task.windowed ? CountsAround(line, keys, share, 4) : CountRuns(keys));
      double low = 0, high = 0;
      for (size_t j = 0; j < before.size(); ++j) {
        low = std::min(low, now[j] - before[j]);
        high = std::max(high, now[j] - before[j]);
      }
      ASSERT_LE(high - low, 1 + 1e-9);
      before = now;
      keys.push_back(generator() % 256 >> generator() % 8);
      std::ranges::sort(keys);
    }
  }
}

TEST(PrefixPointTest, AnAddedRowReplacesAtMostOneRowOfAWindow) {
  const OrderedDomain domain = OrderedDomain::UpTo(3);
  for (const double share : {0.0, 0.3, 0.5, 0.9, 1.0}) {
    const auto window = [&](const Rows& rows) {
      const std::vector<uint64_t> keys(rows.begin(), rows.end());
      Law counts;
      for (const auto& [key, total] : CountsAround(ValueLine(domain), keys, share * 0x1p32, 2)) {
        counts[{static_cast<int64_t>(key)}] = total;
      }
      return counts;
    };
    EXPECT_EQ(WorstLoss(4, 7, 1, window,
                        [](const Law& p, const Law& q) { return DeltaBetween(p, q, 0); }),
              1);
  }
}

TEST(PrefixPointTest, TheQuotedRowsGiveAnInteriorPoint) {
  const OrderedDomain domain = OrderedDomain::UpTo(INT64_MAX);
  const ValueLine line(domain);
  std::mt19937_64 generator(4);
  SeededRandom random;
  for (const int levels : {1, 2, 3}) {
    const PrefixPlan plan =
        PrefixPlan::Create({.guarantee = kApproximate}, {.bits = 63, .levels = levels},
                           {kLossUnits, kDeltaUnits / 1'000'000}, 0.01);
    for (int trial = 0; trial < 40; ++trial) {
      // Tight clusters, wide ones, and rows that leave a common path one by one.
      const uint64_t centre = generator() >> 2;
      std::vector<uint64_t> keys(static_cast<size_t>(plan.rows_needed));
      for (uint64_t& key : keys)
        key = centre + (generator() >> 2 >> (trial % 2 == 0 ? 62 - trial : generator() % 62));
      SortKeys(keys);
      const auto point = PrefixPoint(
          plan, line, CountRuns(keys),
          [&](auto scores, absl::int128 rate) { return DrawByScore(scores, rate, random); });
      ASSERT_TRUE(point && *point >= keys.front() && *point <= keys.back())
          << levels << " " << trial;
    }
  }
}

TEST(PrefixPointTest, RowsHardlyGrowWithTheLengthAndOneLevelIsBestUpToTheLongestString) {
  const auto rows = [](int bits, int levels) {
    return PrefixPlan::Create({.guarantee = kApproximate}, {.bits = bits, .levels = levels},
                              {kLossUnits / 8, kDeltaUnits / 1'000'000}, 0.05)
        .rows_needed;
  };
  EXPECT_LT(rows(36'864, 1), 1.3 * rows(32, 1));
  EXPECT_LT(rows(36'864, 2), 1.2 * rows(32, 2));
  EXPECT_LT(rows(36'864, 1), rows(36'864, 2));
}

}  // namespace
}  // namespace privsq::testing
