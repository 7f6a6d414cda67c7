#include <gmock/gmock.h>

#include "client/private_learn/cover.h"
#include "client/private_learn/private_learn.h"
#include "client/private_learn/representation.h"
#include "tests/client/private_learn/examples.h"
#include "tests/support/server/test_server.h"
#include "tests/support/vault_oracle/vault_oracle.h"

namespace privsq::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

absl::StatusOr<LearnResult> Dispatch(Oracle& oracle, const LearnRequest& request) {
  if (request.semi_supervised) return LearnSemiSupervised(oracle, request, Dispatch);
  return request.learner == "point" ? LearnPoint(oracle, request) : LearnThreshold(oracle, request);
}

TEST(PrivateLearnTest, ARealServerLearnsFromThreeThousandRowsUnderBothBudgets) {
  for (const Guarantee& guarantee : {kPure, kApproximate}) {
    for (const auto& [learner, table] :
         {std::pair{"point", PointTable(3000)}, {"threshold", ThresholdTable(3000)}}) {
      const TestServer server(table, guarantee);
      const LearnResult result = Must(Dispatch(*server.Connect(), Asking(learner)));
      EXPECT_LE(Disagreement(table, result.model->outputs[0]), 0.05) << result.model->rule;
      EXPECT_LE(guarantee.EpsilonOf(result.cost), 1);
    }
  }
}

TEST(PrivateLearnTest, ARealServerLearnsFromFewLabels) {
  const Table table = ThresholdTable(30'000, 30);
  const TestServer server(table, kApproximate);
  LearnRequest request = Asking("threshold");
  request.semi_supervised = true;
  request.spend = Spend::Epsilon(2.5);
  const LearnResult result = Must(Dispatch(*server.Connect(), request));
  EXPECT_LE(Disagreement(table, result.model->outputs[0], Col("x") <= kTarget), 0.15);
  EXPECT_EQ(result.cost, Must(request.spend.Budget(kApproximate)));
}

TEST(PrivateLearnTest, EveryMethodKeepsItsPromiseAndCostsItsQuote) {
  for (const auto& [learner, method] : {std::pair{"point", "proper"},
                                        {"point", "improper"},
                                        {"point", "stable"},
                                        {"threshold", "exponential"},
                                        {"threshold", "prefix"}}) {
    const Table table = learner == std::string("point") ? PointTable(6000) : ThresholdTable(6000);
    VaultOracle oracle(table, kApproximate);
    LearnRequest request = Asking(learner, method);
    request.quote_only = true;
    const LearnResult quote = Must(Dispatch(oracle, request));
    EXPECT_FALSE(quote.model);
    EXPECT_THAT(quote.notes, Contains(HasSubstr("Labelled rows needed")));
    EXPECT_EQ(oracle.spent(), Cost{});
    request.quote_only = false;
    const LearnResult result = Must(Dispatch(oracle, request));
    EXPECT_EQ(result.cost, oracle.spent());
    EXPECT_TRUE(result.cost.FitsIn(quote.cost));
    EXPECT_LT(*result.model->excess_error, 0.2) << method;
    EXPECT_LE(Disagreement(table, result.model->outputs[0]), *result.model->excess_error) << method;
  }
}

TEST(PrivateLearnTest, TakesTheMethodThatNeedsTheFewestRows) {
  const auto chosen = [](const Field& x, const Guarantee& guarantee, const char* learner) {
    VaultOracle oracle(Generate(x, 4000, [](auto&) { return Value(); }, IsMissing), guarantee);
    LearnRequest request = Asking(learner);
    request.quote_only = true;
    return Must(Dispatch(oracle, request)).notes[0];
  };
  const Field byte{
      .name = "x", .type = Type::kInteger, .minimum = int64_t{0}, .maximum = int64_t{255}};
  EXPECT_THAT(chosen(byte, kPure, "point"), HasSubstr("Method: proper"));
  EXPECT_THAT(chosen(kText, kPure, "point"), HasSubstr("Method: improper"));
  EXPECT_THAT(chosen(kText, {.epsilon = 1, .delta = 1e-6}, "point"), HasSubstr("Method: stable"));
  EXPECT_THAT(chosen(kWide, kApproximate, "threshold"), HasSubstr("Method: exponential"));
  EXPECT_THAT(chosen(kText, kApproximate, "threshold"), HasSubstr("Method: prefix"));
}

TEST(PrivateLearnTest, LongStringsNeedNoMoreRows) {
  const std::string stem(500, 'k');
  const auto draw = [&](auto& word) {
    return absl::StrCat(stem, 100 + word() % 4 * (word() % 200));
  };
  const Table points =
      Generate(kText, 2000, draw, [&](const Value& x) { return x == Value(stem + "100"); });
  for (const Guarantee& guarantee : {kPure, kApproximate}) {
    VaultOracle oracle(points, guarantee);
    EXPECT_LE(Disagreement(points, Must(LearnPoint(oracle, Asking("point"))).model->outputs[0]),
              0.05);
  }
  const Table above =
      Generate(kText, 12'000, draw, [&](const Value& x) { return x > Value(stem + "300"); });
  VaultOracle oracle(above, kApproximate);
  EXPECT_LE(
      Disagreement(above, Must(LearnThreshold(oracle, Asking("threshold"))).model->outputs[0]),
      0.06);
}

TEST(PrivateLearnTest, AnAlphaPaysTheLeastThatReachesIt) {
  for (const char* method : {"exponential", "prefix"}) {
    VaultOracle oracle(ThresholdTable(20'000), kApproximate);
    LearnRequest request = Asking("threshold", method);
    request.alpha = 0.05;
    EXPECT_NEAR(*Must(LearnThreshold(oracle, request)).model->excess_error, 0.0497, 0.0003);
  }
}

TEST(PrivateLearnTest, FindsTheColumnAmongSeveral) {
  std::mt19937_64 word(1);
  std::vector<std::vector<Value>> rows;
  for (int i = 0; i < 4000; ++i) {
    const double amount = static_cast<double>(word() % 10'000) / 100;
    rows.push_back({static_cast<int64_t>(word()), amount, "a", amount > 70});
  }
  const Table table = Must(Table::FromRows({.fields = {{.name = "id", .type = Type::kInteger},
                                                       {.name = "amount", .type = Type::kNumber},
                                                       {.name = "kind", .levels = {"a", "b"}},
                                                       {.name = "y", .type = Type::kBoolean}}},
                                           rows));
  VaultOracle oracle(table, kPure);
  const Model model = *Must(LearnThreshold(oracle, Asking("threshold"))).model;
  EXPECT_THAT(model.rule, HasSubstr("amount"));
  EXPECT_LE(Disagreement(table, model.outputs[0]), 0.02);
  TableOracle rehearsal(table);
  EXPECT_EQ(
      Disagreement(table, Must(LearnThreshold(rehearsal, Asking("threshold"))).model->outputs[0]),
      0);
  LearnRequest request = Asking("threshold");
  request.features = {"kind"};
  EXPECT_TRUE(Fails(LearnThreshold(oracle, request), "no order"));
}

TEST(PrivateLearnTest, RefusesWhatCannotWorkAtNoCost) {
  VaultOracle oracle(ThresholdTable(50), kPure);
  EXPECT_TRUE(Fails(LearnThreshold(oracle, Asking("threshold")), "nothing was spent"));
  EXPECT_TRUE(Fails(LearnThreshold(oracle, Asking("threshold", "prefix")), "needs a delta"));
  EXPECT_TRUE(Fails(LearnPoint(oracle, Asking("point", "best")), "proper, stable, improper"));
  EXPECT_EQ(oracle.spent(), Cost{});
  EXPECT_TRUE(LearnThreshold(oracle, Asking("threshold", "exponential")).ok());
}

TEST(PrivateLearnTest, PublicPointsOrAViewLearnFromLabelsThatAreTooFewAlone) {
  for (const char* learner : {"threshold", "point"}) {
    const bool point = learner == std::string("point");
    const Expr truth = point ? Col("x") == kTarget : Col("x") <= kTarget;
    const auto make = point ? PointTable : ThresholdTable;
    const Table table = make(20'000, 250);
    VaultOracle oracle(table, kPure);
    const auto error = [&](const LearnRequest& request) {
      const Model model = *Must(Dispatch(oracle, request)).model;
      EXPECT_EQ(model.schema, table.schema());
      return Disagreement(table, model.outputs[0], truth);
    };
    LearnRequest request = Asking(learner, point ? "proper" : "exponential");
    EXPECT_GT(error(request), 0.25);
    request.spend = Spend::Epsilon(1.5);
    request.semi_supervised = request.quote_only = true;
    EXPECT_THAT(Must(Dispatch(oracle, request)).notes,
                Contains(HasSubstr("In the sample: Labelled rows")));
    request.quote_only = false;
    EXPECT_LT(error(request), 0.1);
    request = Asking(learner);
    request.public_points = make(500, 1);
    EXPECT_LT(error(request), 0.1);
  }
}

TEST(CoverTest, KeepsOneHypothesisForEachLabelling) {
  const Expr x = Col("x");
  const std::vector<Expr> cover =
      Must(CoverOf({x < 5, x<6, x <= kTarget, x> kTarget, x < kTarget + 5000}, ThresholdTable(50)));
  ASSERT_EQ(cover.size(), 4);
  EXPECT_EQ(ToString(cover[1]), ToString(x <= kTarget));
}

TEST(RepresentationTest, HashedPointsHoldAGoodHypothesis) {
  const Table table = PointTable(1000);
  const Representation drawn = Must(HashedPoints("x")(0.1, 1e-9));
  EXPECT_LE(drawn.error, 0.1);
  TableOracle exact(table);
  const Learned best =
      Must(LearnFiniteClass(exact, {Col("y")}, drawn.hypotheses, {Spend::Epsilon(1)}));
  EXPECT_LE(Disagreement(table, best.rule), drawn.error);
}

TEST(RepresentationTest, APureLearnersRunsOnAnEmptyTableAreARepresentation) {
  const Expr x = Col("x");
  const std::vector<Expr> points = {x == 1, x == 2, x == kTarget, x == 4};
  VaultOracle empty(PointTable(0), kPure);
  const auto run = [&]() -> absl::StatusOr<Expr> {
    return Must(LearnFiniteClass(empty, {Col("y")}, points, {Spend::Epsilon(1)})).rule;
  };
  const DrawRepresentation draw = [&](double error, double failure) {
    return RepresentationOfLearner(run, 1, 2, error, failure);
  };
  VaultOracle oracle(PointTable(200), kPure);
  EXPECT_EQ(
      ToString(Must(LearnFromRepresentation(oracle, {Col("y")}, draw, {Spend::Epsilon(1)})).rule),
      ToString(x == kTarget));
  EXPECT_TRUE(Fails(RepresentationOfLearner(run, 1, 100, 0.1, 0.1), "hypotheses"));
}

}  // namespace
}  // namespace privsq::testing
