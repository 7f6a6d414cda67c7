#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "client/fit/learners.h"
#include "client/oracle/counting_oracle.h"
#include "client/oracle/table_oracle.h"
#include "tests/support/regression/trials.h"
#include "tests/support/status.h"
#include "tests/support/vault_oracle/vault_oracle.h"

namespace privsq {
namespace {

using testing::Must;
using testing::RegressionRequest;
using testing::RegressionTable;

constexpr Guarantee kGuarantee = {1, 1e-6};

class RegressionTest : public ::testing::TestWithParam<bool> {
 protected:
  static LearnResult Fit(Oracle& oracle, const LearnRequest& request) {
    return Must((GetParam() ? LearnLogistic : LearnLinear)(oracle, request));
  }
};

INSTANTIATE_TEST_SUITE_P(Both, RegressionTest, ::testing::Bool(),
                         [](const auto& each) { return each.param ? "logistic" : "linear"; });

TEST_P(RegressionTest, FindsTheTruthInItsOwnUnitsGivenOnlyQuery) {
  TableOracle exact(RegressionTable(100'000, 1));
  CountingOracle oracle(exact);
  const Model model = *Fit(oracle, RegressionRequest(GetParam(), Spend::Epsilon(10))).model;
  ASSERT_EQ(model.coefficients.size(), 8);
  for (const Coefficient& coefficient : model.coefficients) {
    const double truth = testing::TrueCoefficient(coefficient.name);
    EXPECT_NEAR(coefficient.value, truth, coefficient.high - coefficient.low) << coefficient.name;
    EXPECT_LT(coefficient.high - coefficient.low, truth == 0 ? 0.1 : 0.25 * std::abs(truth))
        << coefficient.name;
  }
}

TEST_P(RegressionTest, IntervalsHoldAndHalvedOnesDoNot) {
  EXPECT_GT(testing::MeasureCoverage(GetParam(), 20'000, kGuarantee, 25).share, 0.89);
  EXPECT_LT(testing::MeasureCoverage(GetParam(), 20'000, kGuarantee, 25, 0.5).share, 0.89);
}

TEST_P(RegressionTest, SpendsWhatItQuotedAndAQuoteSpendsNothing) {
  for (const Guarantee& guarantee : {kGuarantee, Guarantee{1, 0}}) {
    for (const Spend& spend : {Spend::Epsilon(0.5), Spend::Tolerance(0.2)}) {
      testing::VaultOracle oracle(RegressionTable(20'000, 1), guarantee);
      LearnRequest request = RegressionRequest(GetParam(), spend);
      request.quote_only = true;
      const LearnResult quote = Fit(oracle, request);
      EXPECT_FALSE(quote.model);
      EXPECT_EQ(oracle.spent(), Cost{});
      request.quote_only = false;
      const LearnResult result = Fit(oracle, request);
      EXPECT_EQ(result.cost, oracle.spent());
      EXPECT_TRUE(oracle.spent().FitsIn(quote.cost));
      EXPECT_GT(oracle.spent().loss, spend.is_budget() ? quote.cost.Share(0.999).loss : 0);
    }
  }
}

TEST_P(RegressionTest, ATinyTableIsWarnedOfAndStillGivesFiniteNumbers) {
  for (const int rows : {0, 6, 300}) {
    testing::VaultOracle oracle(RegressionTable(rows, 1), kGuarantee);
    const LearnResult result = Fit(oracle, RegressionRequest(GetParam(), Spend::Epsilon(0.5)));
    EXPECT_THAT(result.notes, ::testing::Contains(::testing::HasSubstr("too small")));
    for (const Coefficient& coefficient : result.model->coefficients) {
      EXPECT_TRUE(std::isfinite(coefficient.low) && std::isfinite(coefficient.high))
          << coefficient.name;
    }
  }
}

}  // namespace
}  // namespace privsq
