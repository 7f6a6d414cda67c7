#include "common/model/budget.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/status.h"

namespace privsq {
namespace {

using testing::Fails;
using testing::Must;

TEST(BudgetTest, DecimalsAddUpExactly) {
  const Guarantee pure{.epsilon = 0.3};
  EXPECT_EQ(Must(Spend::Epsilon(0.1).Budget(pure)) + Must(Spend::Epsilon(0.2).Budget(pure)),
            pure.Cap());
  EXPECT_EQ(Cost{kLossUnits}.Share(0.3), pure.Cap());
}

TEST(BudgetTest, RoundsAsAsked) {
  EXPECT_EQ(Must(ToUnits(1.5e-12, kLossUnits, Rounding::kDown)), 1);
  EXPECT_EQ(Must(ToUnits(1.5e-12, kLossUnits, Rounding::kUp)), 2);
  EXPECT_EQ(Must(ToUnits(1e-300, kLossUnits, Rounding::kUp)), 1);
  EXPECT_EQ(Must(ToUnits(1e6, kLossUnits, Rounding::kUp)), kMaxUnits);
}

TEST(BudgetTest, RefusesWhatIsNoAmount) {
  for (const double bad : {double{NAN}, double{INFINITY}, -1.0, 0.0}) {
    for (const Spend& spend : {Spend::Tolerance(bad), Spend::Margin(bad), Spend::Epsilon(bad),
                               Spend::Rho(bad), Spend::Epsilon(1).WithConfidence(bad)}) {
      EXPECT_FALSE(spend.Validate().ok()) << bad;
    }
    EXPECT_FALSE((Guarantee{bad, 1e-9}).Validate().ok());
  }
  EXPECT_FALSE(Spend::Exactly({.loss = 1, .delta = -1}).Validate().ok());
  EXPECT_FALSE(Spend::Rho(1e300).Budget({1, 1e-9}).ok());
  EXPECT_TRUE(Fails(Spend::Rho(0.1).Budget({.epsilon = 1}), "pure"));
}

// The delta of Canonne, Kamath and Steinke's bound, by a plain search over orders.
double DeltaBySearch(double rho, double epsilon) {
  double best = 0;
  for (double excess = 1e-4; excess < 1e6; excess *= 1.001) {
    const double a = 1 + excess;
    best = std::min(best, excess * (a * rho - epsilon) + a * std::log1p(-1 / a) - std::log(excess));
  }
  return std::exp(best);
}

TEST(BudgetTest, ConversionIsTight) {
  EXPECT_NEAR(RhoOfEpsilon(1, 1e-6), 0.024355, 1e-6);
  EXPECT_NEAR(RhoOfEpsilon(0.1, 1e-5), 0.000433, 1e-6);
  for (const double epsilon : {0.01, 1.0, 8.0, 1000.0}) {
    for (const double delta : {1e-3, 1e-9, 1e-15}) {
      const double rho = RhoOfEpsilon(epsilon, delta);
      EXPECT_NEAR(DeltaBySearch(rho, epsilon) / delta, 1, 1e-3);
      EXPECT_LE(EpsilonOfRho(rho, delta), epsilon);
      EXPECT_GT(EpsilonOfRho(rho * (1 + 1e-9), delta), epsilon);
    }
  }
}

TEST(BudgetTest, TheCapLeavesHalfOfDeltaForStability) {
  const Guarantee guarantee{3, 1e-9};
  EXPECT_EQ(guarantee.Cap().real_delta(), 5e-10);
  EXPECT_LE(EpsilonOfRho(guarantee.Cap().real_loss(), 5e-10), 3);
  EXPECT_NEAR(guarantee.EpsilonOf(guarantee.Cap()), 3, 1e-9);
  EXPECT_NEAR(guarantee.EpsilonOf(Must(guarantee.CostOfEpsilon(1))), 1, 1e-9);
}

}  // namespace
}  // namespace privsq
