#include "client/release/dense_distribution.h"
#include "client/release/dense_methods.h"
#include "client/release/dense_release.h"
#include "client/release/release_oracle.h"
#include "nlohmann/json.hpp"
#include "tests/client/learn/bit_tables.h"

namespace privsq::testing {
namespace {

// The cell of the table over `set` that a cell of the whole domain lies in.
size_t CellIn(const std::vector<int32_t>& shape, AxisSet set, size_t cell) {
  size_t index = 0;
  size_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; cell /= shape[axis]) {
    if ((set >> axis & 1) == 0) continue;
    index += cell % shape[axis] * stride;
    stride *= shape[axis];
  }
  return index;
}

TEST(DenseDistribution, AgreesWithCellByCellArithmetic) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 25; ++trial) {
    std::vector<int32_t> shape(1 + random() % 7);
    for (int32_t& size : shape) size = static_cast<int32_t>(1 + random() % 4);
    if (trial % 5 == 0) shape[random() % shape.size()] = 70;
    std::vector<AxisSet> sets(6);
    for (AxisSet& set : sets) {
      const auto half = random();
      set = half & random() & ((1 << shape.size()) - 1);
    }

    DenseDistribution distribution(shape);
    std::vector<double> weights(distribution.weights().cells().size(), 1);
    const auto expect_marginal = [&](AxisSet set, std::span<const double> found) {
      std::vector<double> sums(CellsOf(shape, set));
      for (size_t cell = 0; cell < weights.size(); ++cell)
        sums[CellIn(shape, set, cell)] += weights[cell];
      const double total = std::accumulate(sums.begin(), sums.end(), 0.0);
      ASSERT_EQ(found.size(), sums.size());
      for (size_t i = 0; i < sums.size(); ++i) ASSERT_NEAR(found[i], sums[i] / total, 1e-5);
    };
    distribution.Reweight(
        sets, [&](size_t index, std::span<const double> marginal, std::span<double> logs) {
          expect_marginal(sets[index], marginal);
          for (double& entry : logs) entry = std::uniform_real_distribution<>(-1, 1)(random);
          for (size_t cell = 0; cell < weights.size(); ++cell)
            weights[cell] *= std::exp(logs[CellIn(shape, sets[index], cell)]);
        });
    const auto rebuilt = DenseDistribution(shape, distribution.log_factors()).Marginals(sets);
    for (size_t i = 0; i < sets.size(); ++i) expect_marginal(sets[i], rebuilt[i]);
    expect_marginal(sets[0], distribution.Marginals(sets)[0]);
  }
}

// A skewed amount that is mostly 0 and sometimes missing, a date, a group and a name.
Table Mixed() {
  const Schema schema{
      {{.name = "amount", .type = Type::kNumber, .minimum = 0.0, .maximum = 1e5},
       {.name = "day",
        .type = Type::kDate,
        .required = true,
        .minimum = Date{18000},
        .maximum = Date{19000}},
       {.name = "group", .required = true, .levels = {std::string("a"), std::string("b")}},
       {.name = "name"}}};
  std::mt19937_64 random(1);
  std::vector<std::vector<Value>> rows;
  for (int i = 0; i < 4000; ++i) {
    const bool b = i % 4 == 0;
    const Value amount = i % 10 == 1 ? Value()
                         : b         ? 200.0 + static_cast<double>(random() % 3000)
                                     : 0.0;
    rows.push_back({amount, Date{static_cast<int32_t>(18500 + random() % 200)},
                    std::string(b ? "b" : "a"), std::string("x")});
  }
  return Must(Table::FromRows(schema, rows));
}

TEST(ReleaseByWeights, KeepsUnitsSkewAndMissingValuesThroughSamplingAndSaving) {
  TableOracle exact(Mixed());
  const std::vector<Expr> questions = {Col("amount") == 0, IsNull(Col("amount")),
                                       Col("amount") > 1000 && Col("group") == "b",
                                       Col("amount") > 5000, Col("day") < Date{18600}};
  const std::vector<double> truth = SharesOf(exact, questions);
  for (const char* method : {"mw", "mwem", "from-learner"}) {
    const ReleaseResult result =
        Must(ReleaseByWeights(exact, {.method = method, .way = 2, .spend = Spend::Epsilon(1)}));
    EXPECT_TRUE(absl::StrContains(result.notes[0], "Left out")) << result.notes[0];
    ReleaseOracle direct(result.release);
    ReleaseOracle saved(
        Must(DenseRelease::FromState(Must(ParseJson(DumpJson(result.release->State()))))));
    TableOracle sampled(Must(result.release->Sample(4000, 1)));
    EXPECT_EQ(sampled.dataset().schema.fields[0], exact.dataset().schema.fields[0]);
    for (size_t i = 0; i < truth.size(); ++i) {
      EXPECT_NEAR(SharesOf(direct, questions)[i], truth[i], 0.02) << method << i;
      EXPECT_NEAR(SharesOf(sampled, questions)[i], truth[i], 0.02) << method << i;
      EXPECT_NEAR(SharesOf(saved, questions)[i], SharesOf(direct, questions)[i], 1e-5);
    }
    EXPECT_TRUE(Fails(result.release->Answer({Count().Where(Col("name") == "x")}), "no column"));
  }
}

TEST(ReleaseByWeights, RefusesADamagedState) {
  TableOracle exact(Mixed());
  const Json state =
      Must(ReleaseByWeights(exact, {.method = "mw", .way = 1, .spend = Spend::Epsilon(1)}))
          .release->State();
  for (const char* path : {"/size", "/axes/0/groups/3", "/axes/1/starts/0", "/factors/0/logs",
                           "/factors/0/columns/0"}) {
    Json damaged = state;
    damaged[Json::json_pointer(path)] = -7;
    EXPECT_TRUE(Fails(DenseRelease::FromState(damaged), "")) << path;
  }
}

TEST(ReleaseByWeights, HoldsTwoToThe26CellsAndNamesAdaptiveBeyond) {
  TableOracle exact(Clustered(26, 10, 1));
  ReleaseRequest request{.method = "mwem", .spend = Spend::Epsilon(1), .quote_only = true};
  EXPECT_TRUE(Fails(ReleaseByWeights(exact, request), "`adaptive`"));
  for (int i = 0; i < 26; ++i) request.columns.push_back(absl::StrCat("x", i));
  EXPECT_TRUE(absl::StrContains(Must(ReleaseByWeights(exact, request)).notes.at(0), "too small"));
  request.target = "y";
  EXPECT_TRUE(Fails(ReleaseByWeights(exact, request), "the target"));
}

TEST(TableOracle, AnswersEveryCallExactly) {
  TableOracle exact(Mixed());
  const Spend spend = Spend::Epsilon(1);
  EXPECT_EQ(Must(exact.Quantile({.value = Col("amount"), .ranks = {0.5}, .spend = spend})).values,
            std::vector<Value>{0.0});
  EXPECT_EQ(Must(exact.Frequent({.column = "group", .spend = spend})).counts,
            (std::vector<double>{3000, 1000}));
  const ValueCandidates sides{"amount", Sum(If(Col("group") == "b", 1, -1)),
                              ValueCandidates::Rows::kEitherSide};
  const Pick pick = Must(exact.Select({.values = sides, .spend = spend})).picks.at(0);
  EXPECT_EQ(pick.value, Value(0.0));
  EXPECT_EQ(pick.cell, 1);
  EXPECT_TRUE(
      Fails(exact.Query({{Count().Where(Col("nope"))}, spend, false, {.validate_only = true}}),
            "no column"));
}

}  // namespace
}  // namespace privsq::testing
