#include <sstream>

#include "client/private_learn/interior_point.h"
#include "client/private_learn/reusable_holdout.h"
#include "client/private_learn/threshold_release.h"
#include "tests/client/private_learn/examples.h"
#include "tests/support/process.h"
#include "tests/support/vault_oracle/vault_oracle.h"

namespace privsq::testing {
namespace {

TEST(ThresholdReleaseTest, EveryValuesShareIsWithinTheErrorDespiteTiesAndNoBounds) {
  const Field amounts{.name = "x", .type = Type::kNumber};
  const auto amount = [](auto& word) {
    return word() % 3 == 0 ? 9.99 : std::exp(word() % 2000 / 100.0);
  };
  const auto key = [](auto& word) { return absl::StrCat("key/", word() % 50 * (word() % 50)); };
  for (const auto& [table, guarantee, pieces] :
       {std::tuple{Generate(amounts, 60'000, amount, IsMissing), kPure, 32},
        {Generate(kText, 60'000, key, IsMissing), kApproximate, 12}}) {
    VaultOracle oracle(table, guarantee);
    const ThresholdRelease release = Must(ReleaseThresholds(
        oracle, {.value = Col("x"), .pieces = pieces, .spend = Spend::Epsilon(2)}));
    EXPECT_LE(guarantee.EpsilonOf(release.cost), 2);
    EXPECT_LT(release.error, 0.03 + 1.5 / pieces);
    EXPECT_NEAR(release.PopulationError(), release.error + 0.006, 0.001);

    std::vector<Value> values;
    for (int64_t row = 0; row < table.rows(); ++row) values.push_back(table.At(row, 0));
    std::ranges::sort(values);
    for (auto at = values.begin(); at != values.end();) {
      at = std::upper_bound(at, values.end(), *at);
      ASSERT_NEAR(release.ShareAtMost(at[-1]), (at - values.begin()) / 60'000.0, release.error);
    }
    EXPECT_GE(release.Quantile(0.5), values[60'000 * (0.5 - release.error)]);
    EXPECT_LE(release.Quantile(0.5), values[60'000 * (0.5 + release.error)]);
  }
}

TEST(ThresholdReleaseTest, TwoReleasesGiveAThresholdFromNoisyLabels) {
  const Table table = Generate(
      kWide, 40'000, [](auto& word) { return static_cast<int64_t>(word() >> 2); },
      [](const Value& x) { return (x > Value(kTarget)) != (std::get<int64_t>(x) % 5 == 0); });
  VaultOracle oracle(table, kApproximate);
  const auto release = [&](const Expr& filter) {
    return Must(ReleaseThresholds(
        oracle, {.value = Col("x"), .filter = filter, .spend = Spend::Epsilon(1)}));
  };
  const Expr rule = ThresholdOfReleases(Col("x"), release(Col("y")), release(!Col("y")));
  EXPECT_LE(Disagreement(table, rule), Disagreement(table, Col("x") > kTarget) + 0.03);
}

TEST(InteriorPointTest, AThresholdLearnerFindsOneEvenAmongTies) {
  uint64_t seed = 0;
  const ThresholdLearner learn = [&](const Table& table) -> absl::StatusOr<int64_t> {
    const SelectRequest request{
        .values = {{"x", Sum(2 * Col("y") - 1), ValueCandidates::Rows::kAtMost}},
        .spend = Spend::Epsilon(1)};
    return std::get<int64_t>(
        Must(VaultOracle(table, kPure, ++seed).Select(request)).picks[0].value);
  };
  std::vector<int32_t> values(200, -7);
  EXPECT_EQ(Must(InteriorPointByLearning(values, learn, 1)), -7);
  values.insert(values.end(), 150, -5);
  EXPECT_NEAR(Must(InteriorPointByLearning(values, learn, 2)), -6, 1);
}

TEST(InteriorPointTest, APrivateSolverForStringsSolvesTheirLengthsAndALeakyOneDoesNot) {
  uint64_t seed = 0;
  const StringSolver prefix =
      [&](const std::vector<std::string>& strings) -> absl::StatusOr<std::string> {
    std::vector<std::vector<Value>> rows;
    for (const std::string& text : strings) rows.push_back({text});
    VaultOracle oracle(Must(Table::FromRows({.fields = {kText}}, rows)), kApproximate, ++seed);
    return std::get<std::string>(
        Must(oracle.Quantile({.value = Col("x"), .spend = Spend::Epsilon(3)})).values[0]);
  };
  std::vector<int32_t> values;
  for (int i = 0; i < 600; ++i) values.push_back(40 + i % 9);
  EXPECT_NEAR(Must(InteriorPointByLongerStrings(values, 100, prefix, 1)), 44, 4);
  const StringSolver first_row = [](const std::vector<std::string>& strings) { return strings[0]; };
  EXPECT_EQ(Must(InteriorPointByLongerStrings(values, 100, first_row, 1)), 100);
}

TEST(ReusableHoldoutTest, PassesAgreementCorrectsTheRestAndThenRefuses) {
  TableOracle training(ThresholdTable(10'000));
  TableOracle holdout(PointTable(10'001));
  ReusableHoldout reusable(training, holdout, {.corrections = 1, .seed = 1});
  const auto ask = [](Oracle& oracle, const Expr& condition) {
    return oracle.Query(
        {.statistics = {Count().Where(condition)}, .spend = Spend::Epsilon(1), .as_shares = true});
  };
  EXPECT_EQ(Must(ask(reusable, Col("y"))).answers[0].values,
            Must(ask(training, Col("y"))).answers[0].values);
  const Answer corrected = Must(ask(reusable, Col("x") == kTarget)).answers[0];
  EXPECT_NEAR(corrected.values[0], 0.3, 0.02);
  EXPECT_NE(corrected.values, Must(ask(holdout, Col("x") == kTarget)).answers[0].values);
  EXPECT_TRUE(IsNotEnoughBudget(ask(reusable, Col("y")).status()));
}

TEST(ReusableHoldoutTest, TheExampleOverfitsOnlyThePlainHoldout) {
  std::istringstream lines(RunProgram({"reusable_holdout_example"}).out);
  std::string name;
  std::getline(lines, name);
  double features = 0, claimed = 0, fresh = 0;
  ASSERT_TRUE(lines >> name >> features >> claimed >> fresh);
  EXPECT_GT(claimed - fresh, 0.1);
  ASSERT_TRUE(lines >> name >> features >> claimed >> fresh);
  EXPECT_LT(claimed - fresh, 0.04);
}

}  // namespace
}  // namespace privsq::testing
