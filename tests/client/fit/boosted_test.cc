#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "client/fit/learners.h"
#include "client/fit/survey.h"
#include "common/model/json.h"
#include "common/scan/scan.h"
#include "tests/support/status.h"
#include "tests/support/vault_oracle/vault_oracle.h"

namespace privsq {
namespace {

using ::testing::ElementsAre;
using testing::Must;

constexpr Guarantee kGuarantee = {10, 1e-6};

// "year" fills a sliver of its bounds, "gain" is mostly zero, "a" and "b" matter mostly together,
// and "junk" not at all. A tenth of the rows are unlabelled.
struct Generated {
  Generated(int rows, uint64_t seed) {
    const Schema schema = Must(ParseSchema(R"({"fields": [
      {"name": "year", "type": "integer", "constraints": {"minimum": 0, "maximum": 1000000}},
      {"name": "gain", "type": "integer", "constraints": {"minimum": 0, "maximum": 1000000}},
      {"name": "a", "type": "boolean"}, {"name": "b", "type": "boolean"},
      {"name": "junk", "type": "integer", "constraints": {"minimum": 0, "maximum": 99}},
      {"name": "y", "type": "boolean"},
      {"name": "era", "constraints": {"enum": ["early", "middle", "late"]}}]})"));
    std::mt19937_64 random(seed);
    std::vector<Cells> columns(schema.fields.size());
    const auto below = [&](int limit) { return static_cast<int64_t>(random() % limit); };
    for (int row = 0; row < rows; ++row) {
      const int64_t year = 1990 + below(30);
      const int64_t gain = below(8) == 0 ? 1 + below(5000) : 0;
      const int64_t a = below(2);
      const int64_t b = below(2);
      const double score = std::abs(year - 2005) / 6.0 + (gain > 0 ? 2 : 0) + (a && b ? 2 : 0) - 3;
      chances.push_back(1 / (1 + std::exp(-score)));
      size_t column = 0;
      for (const int64_t rank :
           {year, gain, a, b, below(100), int64_t{below(1 << 20) < chances.back() * (1 << 20)},
            (year - 1990) / 10}) {
        columns[column++].ranks.push_back(rank);
      }
      columns[5].missing.push_back(below(10) == 0);
    }
    table = Must(Table::FromColumns(schema, columns));
  }

  std::vector<double> Evaluate(const Expr& output) const {
    Program program(table.schema());
    return EvaluateNumber(table, program, Must(program.AddTerm(output)).number);
  }

  double MeanError(const Model& model) const {
    const std::vector<double> predicted = Evaluate(model.outputs[0]);
    double error = 0;
    for (size_t row = 0; row < chances.size(); ++row)
      error += std::abs(predicted[row] - chances[row]);
    return error / static_cast<double>(chances.size());
  }

  Table table;
  std::vector<double> chances;
};

LearnRequest Request(double epsilon) {
  return {.learner = "boosted",
          .label = Col("y"),
          .features = {"year", "gain", "a", "b", "junk"},
          .spend = Spend::Epsilon(epsilon)};
}

TEST(BoostedTest, RecoversTheTrueChancesWithTheInteraction) {
  testing::VaultOracle oracle(Generated(60'000, 1).table, kGuarantee);
  const LearnResult result = Must(LearnBoosted(oracle, Request(2)));
  // The best model without the pair is off by 0.08, and one that cannot resolve the years by more.
  EXPECT_LT(Generated(10'000, 2).MeanError(*result.model), 0.035);
  EXPECT_NEAR(kGuarantee.EpsilonOf(result.cost), 2, 1e-3);
  EXPECT_TRUE(result.cost.FitsIn(Must(kGuarantee.CostOfEpsilon(2))));
  for (const Effect& effect : result.model->effects) {
    if (effect.columns != std::vector<std::string>{"junk"}) continue;
    for (size_t bin = 0; bin + 1 < effect.scores.size(); ++bin)
      EXPECT_LT(std::abs(effect.scores[bin]), 0.15);
  }
}

TEST(BoostedTest, WorksUnderPureEpsilon) {
  testing::VaultOracle oracle(Generated(60'000, 1).table, {10, 0});
  EXPECT_LT(Generated(10'000, 2).MeanError(*Must(LearnBoosted(oracle, Request(1))).model), 0.1);
}

TEST(BoostedTest, LearnsSeveralClasses) {
  const Generated data(30'000, 1);
  testing::VaultOracle oracle(data.table, kGuarantee);
  LearnRequest request = Request(1);
  request.label = Col("era");
  const Model model = *Must(LearnBoosted(oracle, request)).model;
  ASSERT_EQ(model.outputs.size(), 3);
  const std::vector<double> right =
      data.Evaluate(If(Col("era") == "early", model.outputs[0],
                       If(Col("era") == "middle", model.outputs[1], model.outputs[2])) /
                    Total(model.outputs));
  EXPECT_GT(std::count_if(right.begin(), right.end(), [](double chance) { return chance > 0.5; }),
            0.85 * 30'000);
}

TEST(BoostedTest, ATinyTableIsWarnedOfAndStillGivesChances) {
  for (const int rows : {0, 6, 100}) {
    testing::VaultOracle oracle(Generated(rows, 1).table, kGuarantee);
    const LearnResult result = Must(LearnBoosted(oracle, Request(0.5)));
    EXPECT_THAT(result.notes, ::testing::Contains(::testing::HasSubstr("too small")));
    EXPECT_LT(Generated(100, 2).MeanError(*result.model), 0.75);
  }
}

TEST(BoostedTest, StoppingReturnsTheCallersError) {
  testing::VaultOracle oracle(Generated(1000, 1).table, kGuarantee);
  LearnRequest request = Request(1);
  request.progress = [](double done, absl::string_view) {
    return done > 0.3 ? absl::CancelledError("stop") : absl::OkStatus();
  };
  EXPECT_TRUE(absl::IsCancelled(LearnBoosted(oracle, request).status()));
  EXPECT_TRUE(oracle.spent().FitsIn(Must(kGuarantee.CostOfEpsilon(1)).Share(0.5)));
}

TEST(BinningTest, ASpikeDoesNotTakeTheOtherCellsBins) {
  EXPECT_THAT(MergeNeighbours(std::vector<double>{9000, 10, 10, 10, 10, 1}, 0, 3),
              ElementsAre(0, 1, 1, 1, 2, 2));
  EXPECT_THAT(MergeNeighbours(std::vector<double>{-3, 2, -1}, 10, 3), ElementsAre(0, 0, 0));
  EXPECT_THAT(PoolRare(std::vector<double>{5, 90, -2, 70, 60}, 10, 2), ElementsAre(2, 0, 2, 1, 2));
}

}  // namespace
}  // namespace privsq
