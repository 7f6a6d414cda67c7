// The statistics against a real curator, beside their exact values. Each check of coverage fails by
// chance less than once in a million runs.

#include <gmock/gmock.h>

#include <random>

#include "client/oracle/counting_oracle.h"
#include "client/oracle/table_oracle.h"
#include "client/sql/sql.h"
#include "client/stats/cdf.h"
#include "client/stats/describe.h"
#include "client/stats/formula.h"
#include "common/model/json.h"
#include "tests/support/server/test_server.h"
#include "tests/support/status.h"

namespace privsq {
namespace {

using testing::Fails;
using testing::Must;
using testing::TestServer;

constexpr int kRows = 20'000;
constexpr double kSure = 1 - 1e-7;

const Table& Visits() {
  static const Table* const kTable = [] {
    const Schema schema = Must(ParseSchema(R"({"fields": [
      {"name": "age", "type": "integer", "constraints": {"required": true, "minimum": 0, "maximum": 99}},
      {"name": "ward", "constraints": {"required": true, "enum": ["A", "B", "empty"]}},
      {"name": "weight", "type": "number", "constraints": {"minimum": 1000, "maximum": 1020}},
      {"name": "seen", "type": "date", "constraints": {"required": true, "minimum": "2021-01-01", "maximum": "2022-12-31"}},
      {"name": "cost", "type": "integer"},
      {"name": "city"}]})"));
    std::mt19937 random(3);
    std::vector<std::vector<Value>> rows;
    for (int64_t i = 0; i < kRows; ++i) {
      rows.push_back(
          {static_cast<int64_t>(20 + random() % 30 + random() % 30),
           std::string(i % 4 == 0 ? "A" : "B"),
           i % 10 == 0 ? Value() : Value(1000 + random() % 2000 / 100.0),
           Date{Date::FromIso("2021-01-01")->days + static_cast<int32_t>(random() % 500)},
           static_cast<int64_t>(std::exp(random() % 10000 / 1000.0)),
           i % 100 == 0 ? absl::StrCat("rare ", i)
           : i % 3 == 0 ? "Oslo"
                        : "Lima"});
    }
    return new Table(Must(Table::FromRows(schema, rows)));
  }();
  return *kTable;
}

bool Holds(const Estimate& estimate, const Value& truth) {
  return IsMissing(truth) || ((IsMissing(estimate.low) || SqlOrder(estimate.low, truth) <= 0) &&
                              SqlOrder(truth, estimate.high) <= 0);
}

bool Covers(const Results& noisy, const Results& exact) {
  for (size_t t = 0; t < exact.tables.size(); ++t) {
    for (size_t c = 0; c < exact.tables[t].columns.size(); ++c) {
      const std::vector<Value>& truths = exact.tables[t].columns[c].values;
      for (size_t row = 0; row < truths.size(); ++row) {
        if (!Holds(noisy.tables[t].columns[c].At(row), truths[row])) return false;
      }
    }
  }
  return true;
}

double Width(const Results& results, int column, int row = 0) {
  const Interval interval = Interval::Of(results.tables[0].columns[column].At(row));
  return interval.high - interval.low;
}

constexpr char kEverything[] =
    "SELECT ward, COUNT(weight), SUM(weight), AVG(weight), AVG(seen), STDDEV(age), "
    "VAR_POP(weight), "
    "MEDIAN(age), PERCENTILE_DISC(ARRAY[0.1, 0.9]) WITHIN GROUP (ORDER BY cost), "
    "SUM(age) / COUNT(*) FROM test GROUP BY ward";

class StatsTest : public ::testing::TestWithParam<double> {
 protected:
  bool pure() const { return GetParam() == 0; }
  Results Exact(const std::string& sql) { return Must(RunSql(exact_, sql, {Spend::Tolerance(1)})); }
  Cost Spent() { return Must(oracle_->Budget()).spent; }

  TestServer server_{Visits(), {1000, GetParam()}};
  std::unique_ptr<RemoteOracle> oracle_ = server_.Connect();
  TableOracle exact_{Visits()};
};

INSTANTIATE_TEST_SUITE_P(Delta, StatsTest, ::testing::Values(0.0, 1e-6));

TEST_P(StatsTest, AllIntervalsOfACommandHoldTogether) {
  const Results exact = Exact(kEverything);
  int misses = 0;
  for (int run = 0; run < 60; ++run) {
    const Spend spend = run % 2 == 0 ? Spend::Epsilon(1) : Spend::Tolerance(0.02);
    misses += !Covers(Must(RunSql(*oracle_, kEverything, {.spend = spend, .fresh = true})), exact);
  }
  EXPECT_LE(misses, 14);
}

TEST_P(StatsTest, IntervalsScaleWithTheWidthOfARangeAndNotItsOffset) {
  const std::string sql =
      "SELECT AVG(weight), AVG(seen), MEDIAN(age), MEDIAN(weight), MEDIAN(cost)";
  const Results results =
      Must(RunSql(*oracle_, sql, {Spend::Tolerance(0.005).WithConfidence(kSure)}));
  EXPECT_TRUE(Covers(results, Exact(sql)));
  EXPECT_LT(Width(results, 0), 0.3);
  EXPECT_LT(Width(results, 1), 13);
  EXPECT_LE(Width(results, 2), 2);
  EXPECT_LT(Width(results, 3), 1.5);
  EXPECT_LT(Width(results, 4), 120);
}

TEST_P(StatsTest, AMeanGivesItsSumHalfOfABudget) {
  const Statistic count = Count().By(Col("ward"));
  const Statistic sum = Sum(Col("age") - 49.5).By(Col("ward"));
  const auto noise = [&](std::vector<Statistic> batch) {
    return Must(oracle_->Query({std::move(batch), Spend::Epsilon(1)})).answers[0].noise_scale;
  };
  EXPECT_NEAR(noise({sum, count}) / noise({sum}), pure() ? 2 : std::sqrt(2), 0.05);
}

TEST_P(StatsTest, ACommandHasOnePriceAndARerunIsFree) {
  const Guarantee guarantee = oracle_->dataset().guarantee;
  for (const Spend& spend : {Spend::Epsilon(0.7), Spend::Tolerance(0.01)}) {
    const Cost before = Spent();
    const Results quote = Must(RunSql(*oracle_, kEverything, {.spend = spend, .quote = true}));
    EXPECT_TRUE(quote.tables.empty());
    EXPECT_EQ(Spent(), before);
    const Results first = Must(RunSql(*oracle_, kEverything, {spend}));
    EXPECT_EQ(first.receipt.cost, Spent() - before);
    EXPECT_EQ(first.receipt.cost, quote.receipt.cost);
    if (spend.is_budget()) {
      EXPECT_NEAR(guarantee.EpsilonOf(first.receipt.cost), 0.7, 1e-6);
    }
    const Results again = Must(RunSql(*oracle_, kEverything, {spend}));
    EXPECT_TRUE(again.receipt.replayed);
    EXPECT_EQ(Spent() - before, first.receipt.cost);
    for (size_t i = 0; i < first.tables[0].columns.size(); ++i) {
      EXPECT_EQ(again.tables[0].columns[i].values, first.tables[0].columns[i].values);
    }
  }
}

TEST_P(StatsTest, ACommandThatCannotFinishSpendsNothingAndARerunNeedsNoBudget) {
  server_.Grant("bob", 0.001);
  const std::unique_ptr<RemoteOracle> bob = server_.Connect("bob");
  const Cost grant = Must(bob->Budget()).remaining;
  EXPECT_TRUE(Fails(RunSql(*bob, kEverything, {Spend::Exactly({grant.loss + 1})}), "is left",
                    absl::StatusCode::kFailedPrecondition));
  EXPECT_EQ(Must(bob->Budget()).remaining, grant);
  Must(RunSql(*bob, kEverything, {Spend::Exactly({grant.loss})}));
  EXPECT_TRUE(Must(RunSql(*bob, kEverything, {Spend::Exactly({grant.loss})})).receipt.replayed);
}

TEST_P(StatsTest, AnEmptySelectionIsLikeAnyOther) {
  const AskOptions options{Spend::Epsilon(0.5).WithConfidence(kSure)};
  const std::string select =
      "SELECT COUNT(*), AVG(age), VARIANCE(age), MEDIAN(age), MEDIAN(weight) WHERE age > ";
  const Results none = Must(RunSql(*oracle_, select + "90", options));
  EXPECT_EQ(none.receipt.cost, Must(RunSql(*oracle_, select + "30", options)).receipt.cost);
  EXPECT_TRUE(Holds(none.tables[0].columns[0].At(0), int64_t{0}));
  for (const ResultColumn& column : none.tables[0].columns) {
    EXPECT_TRUE(std::isfinite(AsNumber(column.values[0]).value_or(NAN))) << column.name;
  }
}

TEST_P(StatsTest, AnOpenColumnShowsItsCommonValuesAndTheThreshold) {
  const std::string sql = "SELECT city, AVG(age) FROM test GROUP BY city";
  const absl::StatusOr<Results> results = RunSql(*oracle_, sql, {Spend::Epsilon(1)});
  if (pure()) {
    EXPECT_TRUE(Fails(results, "WHERE city IN"));
    EXPECT_EQ(Spent(), Cost{});
    return;
  }
  EXPECT_EQ(Must(results).tables[0].columns[0].values,
            (std::vector<Value>{"Lima", "Oslo", Value()}));
  EXPECT_THAT(results->notes.at(0), ::testing::HasSubstr("threshold"));
  EXPECT_NEAR(oracle_->dataset().guarantee.EpsilonOf(Spent()), 1, 1e-6);
  EXPECT_TRUE(Must(RunSql(*oracle_, sql, {Spend::Epsilon(1)})).receipt.replayed);
  const Cost quoted = Must(RunSql(*oracle_, sql, {Spend::Tolerance(0.01), true})).receipt.cost;
  EXPECT_TRUE(Must(RunSql(*oracle_, sql, {Spend::Tolerance(0.01)})).receipt.cost.FitsIn(quoted));
}

TEST_P(StatsTest, QueryAloneServesForBoundedValues) {
  CountingOracle plain(*oracle_);
  const std::string sql = "SELECT MEDIAN(weight), STDDEV(weight) GROUP BY ward";
  EXPECT_TRUE(
      Covers(Must(RunSql(plain, sql, {Spend::Tolerance(0.01).WithConfidence(kSure)})), Exact(sql)));
  EXPECT_EQ(plain.requests(), 1);
  EXPECT_TRUE(Fails(RunSql(plain, "SELECT MEDIAN(cost)", {Spend::Epsilon(1)}), "does not bound"));
}

TEST_P(StatsTest, ADistributionFunctionRisesWithinItsTolerance) {
  for (const char* column : {"age", "weight", "seen", "cost"}) {
    CdfRequest request{column, Col(column)};
    const Results noisy =
        Must(Cdf(*oracle_, request, {Spend::Tolerance(0.02).WithConfidence(kSure)}));
    request.at = noisy.tables[0].columns[0].values;
    EXPECT_TRUE(Covers(noisy, Must(Cdf(exact_, request, {Spend::Tolerance(1)})))) << column;
    EXPECT_TRUE(std::ranges::is_sorted(noisy.tables[0].columns[1].values));
    EXPECT_GT(request.at.size(), 15);
    for (int row = 0; row < request.at.size(); ++row) {
      ASSERT_LE(Width(noisy, 1, row),
                oracle_->dataset().schema.fields[0].name == column ? 0.0401 : 0.1);
    }
  }
}

TEST_P(StatsTest, DescribeCoversEveryColumnForOnePrice) {
  Results noisy = Must(Describe(*oracle_, {}, true, {Spend::Epsilon(2).WithConfidence(kSure)}));
  EXPECT_NEAR(oracle_->dataset().guarantee.EpsilonOf(Spent()), 2, 1e-6);
  EXPECT_EQ(noisy.tables[1].rows(), pure() ? 3 : 5);
  Results exact = Must(Describe(exact_, {}, true, {Spend::Tolerance(1)}));
  exact.tables.resize(1);
  EXPECT_EQ(exact.tables[0].rows(), 6);
  EXPECT_TRUE(Covers(noisy, exact));
}

TEST_P(StatsTest, PopulationIntervalsAddSamplingError) {
  const std::string sql = "SELECT COUNT(*) FILTER (WHERE ward = 'A'), AVG(age), MEDIAN(weight)";
  AskOptions options{Spend::Epsilon(50)};
  const Results table = Must(RunSql(*oracle_, sql, options));
  options.population = true;
  const Results population = Must(RunSql(*oracle_, sql, options));
  // At least the normal interval of each, which the table's own is far from.
  const double normal[] = {2 * 1.96 * std::sqrt(kRows * 0.25 * 0.75),
                           2 * 1.96 * 12.2 / std::sqrt(kRows),
                           2 * 1.96 * 10 / std::sqrt(0.9 * kRows)};
  for (int i = 0; i < 3; ++i) {
    EXPECT_LT(Width(table, i), normal[i]);
    EXPECT_GT(Width(population, i), normal[i]);
    EXPECT_LT(Width(population, i), 8 * normal[i]);
  }
}

}  // namespace
}  // namespace privsq
