// What requests cost, and which are refused.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/plan/calibrate.h"
#include "server/plan/query_plan.h"
#include "server/vault/query_mechanism.h"
#include "server/vault/size_mechanism.h"
#include "tests/server/plan/workloads.h"
#include "tests/support/seeded_random.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

QueryReply Quote(const Dataset& dataset, const QueryRequest& request) {
  return Must(QueryPlan::Create(dataset, request)).Quote();
}

// How many times more independent noise would cost, at a tolerance of 0.001 on a million rows.
double Saving(std::vector<Field> fields, std::vector<Statistic> statistics, bool pure = false) {
  Dataset dataset = SmallDataset(pure, 1, {1e6, 60});
  dataset.schema = {std::move(fields)};
  const Receipt receipt = Quote(dataset, {std::move(statistics), Spend::Tolerance(0.001)}).receipt;
  return receipt.independent_cost.real_loss() / receipt.cost.real_loss();
}

std::vector<Field> Flags(int count) {
  std::vector<Field> fields;
  for (int i = 0; i < count; ++i) fields.push_back({absl::StrCat("f", i), Type::kBoolean, true});
  return fields;
}

TEST(PriceTest, OneCountCostsWhatTheNormalQuantileSays) {
  const QueryRequest request = {{Count().Where(Col("p"))}, Spend::Margin(100)};
  EXPECT_NEAR(Quote(SmallDataset(false), request).receipt.cost.real_loss(),
              std::pow(2.00465 / 100, 2) / 2, 1e-7);
  EXPECT_NEAR(Quote(SmallDataset(true, 5), request).receipt.cost.real_loss(),
              5 * -std::log(0.045) / 100, 1e-4);
}

TEST(PriceTest, StructureSavesWhatTheoryAllows) {
  std::vector<Statistic> counts;
  for (int i = 0; i < 1000; ++i) counts.push_back(Count().Where(Col(absl::StrCat("f", i))));
  EXPECT_NEAR(Saving(Flags(1000), counts), 3.76, 0.01);
  EXPECT_GT(Saving(Flags(1000), counts, true), 1.9);

  std::vector<Statistic> tables;
  const auto flag = [](int i) { return Col(absl::StrCat("f", i)); };
  for (int i = 0; i < 16; ++i) {
    for (int j = 0; j < i; ++j) {
      for (int k = 0; k < j; ++k) tables.push_back(Count().By(flag(i)).By(flag(j)).By(flag(k)));
    }
  }
  EXPECT_NEAR(Saving(Flags(16), tables), 14.0, 0.1);

  std::vector<Statistic> prefixes;
  for (int i = 0; i < 1024; ++i) prefixes.push_back(Count().Where(Col("x") <= i));
  const std::vector<Field> x = {{"x", Type::kInteger, true, int64_t{0}, int64_t{1023}}};
  EXPECT_NEAR(1024 / Saving(x, prefixes), 3.08 * 3.08, 0.05);
  EXPECT_GT(Saving(x, prefixes, true), 25);
}

TEST(PriceTest, SeparateStatementsCostWhatTheirGroupByCosts) {
  std::vector<Statistic> statements;
  for (int x = 0; x < 64; ++x) {
    for (const Expr& side : {Col("p"), !Col("p")}) {
      statements.push_back(Count().Where(Col("x") == x && side));
    }
  }
  for (const bool pure : {false, true}) {
    const auto price = [&](std::vector<Statistic> batch) {
      return Quote(SmallDataset(pure), {batch, Spend::Margin(10)}).receipt.cost.real_loss();
    };
    EXPECT_NEAR(price(statements) / price({Count().By(Col("x")).By(Col("p"))}), 1, 1e-6);
  }
}

TEST(PriceTest, TheLeavesOfADecisionTreeShareAPrice) {
  const Expr x = Col("x");
  const Expr v = Col("v");
  std::vector<Statistic> leaves;
  for (const Expr& leaf : {x < 30 && v < 0, x < 10 && v >= 0, x >= 10 && x < 30 && v >= 0,
                           x >= 30 && Col("p"), x >= 30 && !Col("p") && v < 1}) {
    leaves.push_back(Count().Where(leaf));
  }
  EXPECT_NEAR(Saving(SmallSchema().fields, leaves), 5, 0.01);
}

TEST(PriceTest, AGoodOldSizeIsUsedAndAPoorOneIsBettered) {
  const QueryRequest share = {{Count().Where(Col("p"))}, Spend::Tolerance(0.01), true};
  std::mt19937_64 rng(1);
  const Table table = TableOf(RandomRows(5000, rng));
  SeededRandom random;
  const auto run = [&](NoisySize size) {
    const QueryPlan plan = Must(QueryPlan::Create(SmallDataset(false, 1, size), share));
    return Must(RunQuery(plan, table, random)).receipt;
  };
  const Receipt on_good = run({5001, 1});
  EXPECT_EQ(on_good.size.rows, 5001);
  EXPECT_GT(on_good.independent_cost.loss, 4 * on_good.cost.loss);
  const Receipt on_poor = run({5300, 200});
  EXPECT_LT(on_poor.size.scale, 50);
  EXPECT_NEAR(on_poor.size.rows, 5000, 5 * on_poor.size.scale);
}

TEST(PriceTest, ABudgetIsChargedExactly) {
  std::mt19937_64 rng(2);
  const auto price = [&](bool pure, Spend spend) {
    return Quote(SmallDataset(pure), {RandomBatch(rng), spend}).receipt.cost;
  };
  EXPECT_EQ(price(true, Spend::Epsilon(0.1)) + price(true, Spend::Epsilon(0.2)),
            (Guarantee{0.3, 0}.Cap()));
  EXPECT_EQ(price(false, Spend::Rho(0.003)), Cost{3'000'000'000});
  for (const bool pure : {false, true}) {
    for (const int64_t loss : {int64_t{1}, int64_t{12'345'677}, kMaxUnits}) {
      EXPECT_EQ(price(pure, Spend::Exactly({loss, pure ? 0 : 5})), Cost{loss});
    }
  }
}

TEST(PriceTest, OneMarginHoldsForValuesOfEverySize) {
  const QueryRequest request = {{Count(), Sum(Col("x") * 1e4), Sum(Col("v") * 1e-30)},
                                Spend::Margin(5e5)};
  for (const Answer& answer : Quote(SmallDataset(false), request).answers) {
    EXPECT_LE(answer.margin, 5e5);
  }
}

// Each of these is a small request that implies very long lists.
TEST(PriceTest, TheSearchGivesUpOnBatchesBuiltToBeSlow) {
  Dataset dataset = SmallDataset(false);
  dataset.schema.fields.push_back({"id", Type::kInteger, true});
  dataset.schema.fields.push_back({"zip", Type::kInteger, true});
  std::vector<Expr> tests;
  std::vector<Value> evens;
  std::vector<Value> thirds;
  for (int64_t i = 0; i < 50'000; ++i) {
    tests.push_back(Col("v") * Col("x") != i);
    evens.emplace_back(2 * i);
    thirds.emplace_back(3 * i);
  }
  const Expr long_filter = All(tests);
  const Expr lists[] = {In(Col("zip"), evens), In(Col("zip"), thirds)};
  std::vector<Statistic> on_one_filter;
  std::vector<Statistic> on_long_lists;
  for (int i = 0; i < 20'000; ++i) {
    on_one_filter.push_back({Col("x") + i, long_filter});
    on_long_lists.push_back(Sum(Col("x") + i % 8).Where(Col("id") == i / 8 && lists[i % 2]));
  }
  for (const std::vector<Statistic>& batch : {on_one_filter, on_long_lists}) {
    const Receipt receipt = Quote(dataset, {batch, Spend::Tolerance(0.01)}).receipt;
    EXPECT_LT(3 * receipt.cost.loss, receipt.independent_cost.loss);
  }
}

TEST(RefusalTest, NamesTheCause) {
  const auto plan = [](Spend spend, NoisySize size = {1e6, 50}, bool as_shares = false) {
    return QueryPlan::Create(SmallDataset(false, 1, size), {{Count()}, spend, as_shares});
  };
  EXPECT_TRUE(Fails(QueryPlan::Create(SmallDataset(false), {{}, Spend::Rho(1)}), "no statistics"));
  EXPECT_TRUE(Fails(plan(Spend::Tolerance(0.1), {20, 50}), "too small"));
  EXPECT_TRUE(Fails(plan(Spend::Tolerance(1e-15)), "no budget is enough",
                    absl::StatusCode::kFailedPrecondition));
  EXPECT_FALSE(plan(Spend::Exactly({})).ok());
  EXPECT_FALSE(plan(Spend::Tolerance(std::nan(""))).ok());
  EXPECT_FALSE(plan(Spend::Rho(1).WithConfidence(1)).ok());
  EXPECT_EQ(Must(plan(Spend::Margin(1e300))).cost().loss, 1);
  // A budget needs no size.
  EXPECT_TRUE(std::isinf(Must(plan(Spend::Rho(1), {-20, 50})).Quote().receipt.tolerance));
  EXPECT_EQ(Must(plan(Spend::Rho(1), {-20, 50}, true)).Quote().answers[0].margin, 1);
}

TEST(SizeTest, TheFirstSizeIsCheapAndServesSmallTables) {
  std::mt19937_64 rng(4);
  const Table table = TableOf(RandomRows(2000, rng));
  SeededRandom random;
  for (const bool pure : {false, true}) {
    Dataset dataset = SmallDataset(pure, 4);
    const SizePlan plan = Must(SizePlan::Create(dataset));
    EXPECT_LE(plan.cost().loss, dataset.guarantee.Cap().loss / 50);
    constexpr int kRuns = 1000;
    double squares = 0;
    for (int run = 0; run < kRuns; ++run) {
      dataset.size = Must(RunSize(plan, table, random));
      squares += std::pow(dataset.size.rows - 2000, 2);
      ASSERT_GE(PaddedCapacity(dataset), 2000);
      ASSERT_GT(LeastRows(dataset, 0.005), 500);
    }
    const double loss = plan.cost().real_loss();
    EXPECT_NEAR(dataset.size.scale, pure ? 4 / loss : 4 / std::sqrt(2 * loss), 1e-6);
    EXPECT_NEAR(std::sqrt(squares / kRuns / (pure ? 2 : 1)) / dataset.size.scale, 1, 0.1);
  }
  FailingRandom failing;
  EXPECT_FALSE(RunSize(Must(SizePlan::Create(SmallDataset(true))), table, failing).ok());
}

// Faults that users of other tools have reported.

Dataset DatasetOf(Field field, bool pure = false) {
  Dataset dataset = SmallDataset(pure, 1, {3, 50});
  dataset.schema = {{std::move(field)}};
  return dataset;
}

QueryReply Ask(const Dataset& dataset, const std::vector<Row>& rows, const QueryRequest& request,
               uint64_t seed = 1) {
  SeededRandom random(seed);
  return Must(RunQuery(Must(QueryPlan::Create(dataset, request)),
                       Must(Table::FromRows(dataset.schema, rows)), random));
}

TEST(ReportedFaultTest, AnEmptySelectionIsLikeAnyOther) {
  const Dataset dataset = DatasetOf({"age", Type::kInteger, true, int64_t{0}, int64_t{100}});
  const auto over = [&](int age) {
    const Expr filter = Col("age") > age;
    return Ask(dataset, {{int64_t{30}}, {int64_t{41}}, {int64_t{52}}},
               {{Count().Where(filter), Sum(Col("age") - 50).Where(filter)}, Spend::Epsilon(1)});
  };
  const QueryReply some = over(35);
  for (const QueryReply& none : {over(90), over(200)}) {
    EXPECT_EQ(none.receipt.cost, some.receipt.cost);
    EXPECT_EQ(none.answers[0].margin, some.answers[0].margin);
    EXPECT_NEAR(none.answers[0].values[0], some.answers[0].values[0] - 2, 1e-9);
    EXPECT_NE(none.answers[0].values[0], 0);
  }
}

TEST(ReportedFaultTest, AnUnboundedSumIsRefusedFromTheSchemaAlone) {
  EXPECT_TRUE(Fails(
      QueryPlan::Create(DatasetOf({"cost", Type::kNumber}), {{Sum(Col("cost"))}, Spend::Rho(1)}),
      "no bounds"));
}

TEST(ReportedFaultTest, TwentyCopiesOfASumAreNoBetterThanOne) {
  const Dataset dataset = DatasetOf({"n", Type::kInteger, true, int64_t{0}, int64_t{10}}, true);
  const QueryReply reply =
      Ask(dataset, {{int64_t{4}}}, {std::vector(20, Sum(Col("n"))), Spend::Epsilon(1)});
  EXPECT_EQ(reply.receipt.cost.loss, kLossUnits);
  for (const Answer& answer : reply.answers) {
    EXPECT_EQ(answer.values, reply.answers[0].values);
    EXPECT_GE(answer.noise_scale, 10 * std::sqrt(2));
  }
}

TEST(ReportedFaultTest, ASquareGetsNoiseForItsLargestCorner) {
  for (const auto& [low, high] : {std::pair(0.0, 50.0), {-50.0, 1.0}}) {
    const QueryReply reply = Quote(DatasetOf({"f", Type::kNumber, true, low, high}),
                                   {{Sum(Col("f") * Col("f"))}, Spend::Rho(0.5)});
    EXPECT_NEAR(reply.answers[0].noise_scale, 2500, 1);
  }
}

TEST(ReportedFaultTest, EveryBinIsNoisyAndMissingWeightsHaveTheirOwn) {
  const QueryReply reply =
      Ask(DatasetOf({"weight", Type::kNumber, false, 0.0, 200.0}), {{60.0}, {70.0}, {Missing()}},
          {{Count().By(Key::Bins(Col("weight"), {65.0, 100.0}))}, Spend::Rho(1000)});
  const std::vector<double> truth = {1, 1, 0, 1};
  EXPECT_THAT(reply.answers[0].values, ::testing::Pointwise(::testing::DoubleNear(0.2), truth));
  EXPECT_THAT(reply.answers[0].values, ::testing::Pointwise(::testing::Ne(), truth));
}

}  // namespace
}  // namespace privsq::testing
