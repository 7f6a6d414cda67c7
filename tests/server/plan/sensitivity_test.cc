// What one person can do to the vector that a plan releases, against what the plan charges.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/scan/scan.h"
#include "server/plan/exact.h"
#include "server/plan/measurement.h"
#include "server/plan/query_plan.h"
#include "server/vault/query_mechanism.h"
#include "tests/server/plan/workloads.h"
#include "tests/support/seeded_random.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

using Vector = std::vector<absl::int128>;

Vector Exact(const Measurement& measurement, const Program& program, const Table& table) {
  Vector vector(measurement.size(), 0);
  measurement.AddTo(vector, Scan(table, program, measurement.tallies()));
  return vector;
}

// The rho or epsilon of telling two vectors apart, exactly.
mpq_class LossBetween(const Measurement& measurement, const Vector& a, const Vector& b) {
  mpz_class norm;
  mpz_class move;
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i]) continue;
    SetBig(absl::uint128(a[i] > b[i] ? a[i] - b[i] : b[i] - a[i]), move);
    if (!measurement.pure()) move *= move;
    norm += move;
  }
  const mpz_class scale = ToBig(measurement.scale());
  return mpq_class(norm) / (measurement.pure() ? scale : 2 * scale * scale);
}

// A small table and its neighbours.
struct Neighbourhood {
  // Adds, for each of `rows`, a person who has it `max_rows` times, and some who have mixed rows.
  Neighbourhood(const std::vector<Row>& base, const std::vector<Row>& rows, int max_rows,
                std::mt19937_64& rng)
      : table(TableOf(base)) {
    const auto add = [&](std::vector<Row> person) {
      person.insert(person.end(), base.begin(), base.end());
      neighbours.push_back(TableOf(person));
    };
    for (const Row& row : rows) add(std::vector<Row>(max_rows, row));
    for (int i = 0; i < 20; ++i) add(RandomRows(max_rows, rng));
  }

  mpq_class WorstLoss(const Measurement& measurement, const Program& program) const {
    const Vector before = Exact(measurement, program, table);
    mpq_class worst;
    for (const Table& neighbour : neighbours) {
      worst =
          std::max(worst, LossBetween(measurement, before, Exact(measurement, program, neighbour)));
    }
    return worst;
  }

  Table table;
  std::vector<Table> neighbours;
};

class SensitivityTest : public ::testing::TestWithParam<std::tuple<bool, int>> {
 protected:
  bool pure() const { return std::get<0>(GetParam()); }
  int max_rows() const { return std::get<1>(GetParam()); }
  // One row a person starts from the empty table.
  Neighbourhood Around(const std::vector<Row>& rows) {
    return {RandomRows(max_rows() - 1, rng_), rows, max_rows(), rng_};
  }

  std::mt19937_64 rng_{7};
};

TEST_P(SensitivityTest, EveryStrategyCostsWhatItCharges) {
  const Neighbourhood around = Around(TellingRows());
  for (const Workload& workload : Workloads()) {
    SCOPED_TRACE(workload.name);
    const QueryPlan plan = Must(QueryPlan::Create(SmallDataset(pure(), max_rows()),
                                                  {workload.statistics, Spend::Tolerance(1e-4)}));
    EXPECT_THAT(
        plan.Quote().receipt.strategy,
        ::testing::HasSubstr(pure() ? workload.laplace_strategy : workload.gaussian_strategy));
    const mpq_class worst = around.WorstLoss(plan.measurement(), plan.program());
    const mpq_class charged = RealLoss(plan.cost().loss);
    EXPECT_LE(worst, charged);
    EXPECT_GT(worst.get_d(), (workload.name == "mixed" ? 0.9 : 0.995) * charged.get_d());
  }
}

TEST_P(SensitivityTest, RandomBatchesCostNoMoreThanTheyCharge) {
  const Neighbourhood around = Around(RandomRows(80, rng_));
  for (int round = 0; round < 60; ++round) {
    const Spend spends[] = {Spend::Tolerance(1e-3), Spend::Margin(50), Spend::Epsilon(0.1)};
    const QueryRequest request = {RandomBatch(rng_), spends[round % 3], round % 4 == 0};
    const Dataset dataset = SmallDataset(pure(), max_rows(), {1e6, round % 5 == 0 ? 1.0 : 500.0});
    const QueryPlan plan = Must(QueryPlan::Create(dataset, request));
    EXPECT_LE(around.WorstLoss(plan.measurement(), plan.program()), RealLoss(plan.cost().loss))
        << "round " << round << ": " << plan.Quote().receipt.strategy;
  }
}

TEST_P(SensitivityTest, InfinitiesDenormalsAndNaNCostNoMoreThanIsCharged) {
  const Neighbourhood around = Around(RandomRows(30, rng_));
  const Expr huge = Col("v") * 1e308 * 10;
  const std::vector<Expr> numbers = {huge, huge - huge, Col("v") * 1e-300 * 1e-10, -1e-320 * huge};
  const std::vector<double> edges = {0, 1e-310, -1e-310, 1e308, -1e308};
  for (int round = 0; round < 60; ++round) {
    const Expr& x = numbers[round % numbers.size()];
    QueryRequest request = {.spend = Spend::Epsilon(0.1)};
    for (int i = 0; i < 2 + round % 3; ++i) {
      const double edge = edges[rng_() % edges.size()];
      const Expr tests[] = {(x < edge), x <= edge, x == edge, x != edge, x >= edge, (x > edge)};
      request.statistics.push_back(
          Sum(round % 5 == 0 ? Clamp(x, -1, 2) : Expr(1)).Where(tests[rng_() % std::size(tests)]));
    }
    const QueryPlan plan = Must(QueryPlan::Create(SmallDataset(pure(), max_rows()), request));
    EXPECT_LE(around.WorstLoss(plan.measurement(), plan.program()), RealLoss(plan.cost().loss))
        << "round " << round << ": " << plan.Quote().receipt.strategy;
  }
}

TEST_P(SensitivityTest, BrokenTwinsAreCaught) {
  const Neighbourhood around = Around(TellingRows());
  const Dataset dataset = SmallDataset(pure(), max_rows());
  const Batch batch = Must(
      Batch::Create(dataset, {{Count().Where(Col("x") <= 9), Count().Where(Col("x") >= 9)}}, 0.05));
  const auto overspends = [&](bool disjoint, int64_t rows_allowed_for) {
    Part root = {.disjoint = disjoint, .load = 1};
    for (const int member : {0, 1}) root.parts.push_back({MakeDirect(batch, member)});
    const Measurement measurement = Must(
        Measurement::Create(std::move(root), SmallDataset(pure(), rows_allowed_for), kLossUnits));
    return around.WorstLoss(measurement, batch.program) > 1;
  };
  EXPECT_FALSE(overspends(false, max_rows()));
  EXPECT_TRUE(overspends(true, max_rows()));
  EXPECT_EQ(overspends(false, 1), max_rows() > 1);
}

INSTANTIATE_TEST_SUITE_P(Budgets, SensitivityTest,
                         ::testing::Combine(::testing::Bool(), ::testing::Values(1, 3)));

// The filters are told apart by constants that a scan cannot tell apart, or that meet at one end.
TEST(DisjointnessTest, NearMissesShareNoPrice) {
  Dataset dataset = SmallDataset(true);
  dataset.schema.fields.push_back({"id", Type::kInteger});
  const Expr computed = Col("v") * Col("x");
  const Expr last = Col("id") == std::numeric_limits<int64_t>::max();
  const std::vector<std::pair<Expr, Expr>> pairs = {
      {computed == 1e-320, computed == 2e-320},
      {computed == 0.0, computed == -0.0 && Col("p")},
      {computed <= 3, computed >= 3},
      {last, last || IsNull(Col("id"))},
      {Col("name") != "ann", Col("name") != "bob"},
      {!IsTrue(Col("name") == "ann"), IsNull(Col("name"))},
      {!IsTrue(Col("a") > 0), !IsTrue(Col("a") == 0)},
  };
  for (const auto& [a, b] : pairs) {
    const QueryRequest request = {{Count().Where(a), Count().Where(b)}, Spend::Epsilon(1)};
    EXPECT_THAT(Must(QueryPlan::Create(dataset, request)).Quote().receipt.strategy,
                ::testing::Not(::testing::HasSubstr("disjoint")))
        << ToString(a) << " and " << ToString(b);
  }
}

TEST(MechanismTest, OnOneTapeNeighboursDifferByTheTrueDifferenceAlone) {
  std::mt19937_64 rng(3);
  std::vector<Row> rows = RandomRows(50, rng);
  const Table larger = TableOf(rows);
  rows.pop_back();
  const Table smaller = TableOf(rows);
  for (const bool pure : {false, true}) {
    for (const Workload& workload : Workloads()) {
      SCOPED_TRACE(workload.name);
      const QueryRequest request = {workload.statistics, Spend::Epsilon(1)};
      const QueryPlan plan = Must(QueryPlan::Create(SmallDataset(pure), request));
      SeededRandom tape(5);
      SeededRandom same_tape(5);
      const QueryReply a = Must(RunQuery(plan, larger, tape));
      const QueryReply b = Must(RunQuery(plan, smaller, same_tape));
      const auto true_a = TrueAnswers(larger, request);
      const auto true_b = TrueAnswers(smaller, request);
      for (size_t i = 0; i < true_a.size(); ++i) {
        ASSERT_EQ(a.answers[i].margin, b.answers[i].margin);
        ASSERT_EQ(a.answers[i].values.size(), true_a[i].size());
        for (size_t cell = 0; cell < true_a[i].size(); ++cell) {
          ASSERT_NEAR(a.answers[i].values[cell] - b.answers[i].values[cell],
                      true_a[i][cell] - true_b[i][cell], 1e-6);
          ASSERT_NE(a.answers[i].values[cell], true_a[i][cell]);
        }
      }
    }
  }
}

TEST(MechanismTest, AFailedGeneratorMeansNoAnswer) {
  const QueryPlan plan =
      Must(QueryPlan::Create(SmallDataset(false), {{Count().By(Col("x"))}, Spend::Rho(1)}));
  FailingRandom random;
  EXPECT_TRUE(Fails(RunQuery(plan, TableOf({}), random), "generator", absl::StatusCode::kInternal));
}

}  // namespace
}  // namespace privsq::testing
