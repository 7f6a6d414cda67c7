// Whether answers are right, and their intervals honest and not wasteful.
#include <gtest/gtest.h>

#include <numeric>

#include "common/scan/scan.h"
#include "server/noise/samplers.h"
#include "server/plan/measurement.h"
#include "server/plan/query_plan.h"
#include "server/vault/query_mechanism.h"
#include "server/vault/size_mechanism.h"
#include "tests/server/plan/workloads.h"
#include "tests/support/seeded_random.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

using Answers = std::vector<std::vector<double>>;

constexpr int kRows = 2000;

// The largest error of a reply, as a share of its margin.
double WorstError(const QueryReply& reply, const Answers& truth) {
  double worst = 0;
  for (size_t i = 0; i < truth.size(); ++i) {
    const Answer& answer = reply.answers[i];
    for (size_t cell = 0; cell < truth[i].size(); ++cell) {
      worst = std::max(worst, std::abs(answer.values.at(cell) - truth[i][cell]) / answer.margin);
    }
  }
  return worst;
}

class AccuracyTest : public ::testing::TestWithParam<bool> {
 protected:
  bool pure() const { return GetParam(); }

  std::vector<absl::int128> Exact(const QueryPlan& plan) const {
    std::vector<absl::int128> vector(plan.measurement().size(), 0);
    plan.measurement().AddTo(vector, Scan(table_, plan.program(), plan.measurement().tallies()));
    return vector;
  }

  std::mt19937_64 rng_{11};
  Table table_ = TableOf(RandomRows(kRows, rng_));
  SeededRandom random_;
};

TEST_P(AccuracyTest, WithoutNoiseEveryAnswerIsTheTruth) {
  for (int round = 0; round < 120; ++round) {
    const QueryRequest request = {RandomBatch(rng_), Spend::Tolerance(0.01), round % 2 == 0};
    const Dataset dataset = SmallDataset(pure(), 1, {kRows, round % 3 == 0 ? 0.1 : 50});
    const QueryPlan plan = Must(QueryPlan::Create(dataset, request));
    const Receipt quote = plan.Quote().receipt;
    SCOPED_TRACE(absl::StrCat("round ", round, ": ", quote.strategy));
    EXPECT_LT(WorstError(plan.ReplyFrom(Exact(plan)), TrueAnswers(table_, request)), 1e-6);
    EXPECT_LE(quote.tolerance, 0.01);
    EXPECT_GT(quote.tolerance, 0.00999);
    EXPECT_LE(quote.cost.loss, 1.03 * quote.independent_cost.loss);
  }
}

// A reply is linear in the noise, so its variance can be read off one measurement at a time.
TEST_P(AccuracyTest, NoiseScalesAreTheTrueDeviations) {
  for (const Workload& workload : Workloads()) {
    SCOPED_TRACE(workload.name);
    const QueryPlan plan =
        Must(QueryPlan::Create(SmallDataset(pure()), {workload.statistics, Spend::Epsilon(1)}));
    std::vector<absl::int128> noise(plan.measurement().size(), 0);
    Answers variances;
    for (const Answer& answer : plan.ReplyFrom(noise).answers) variances.push_back(answer.values);
    for (absl::int128& entry : noise) {
      entry = absl::int128(plan.measurement().scale());
      const QueryReply reply = plan.ReplyFrom(noise);
      entry = 0;
      for (size_t i = 0; i < variances.size(); ++i) {
        for (size_t cell = 0; cell < variances[i].size(); ++cell) {
          variances[i][cell] += (pure() ? 2 : 1) * std::pow(reply.answers[i].values[cell], 2);
        }
      }
    }
    const QueryReply quote = plan.Quote();
    for (size_t i = 0; i < variances.size(); ++i) {
      for (const double variance : variances[i]) {
        ASSERT_LE(std::sqrt(variance), quote.answers[i].noise_scale * (1 + 1e-9));
        ASSERT_GT(std::sqrt(variance),
                  quote.answers[i].noise_scale * (workload.name == "ranges" ? 0.9 : 0.999));
      }
    }
  }
}

// At 80%, so that a few hundred runs can tell. Noise gets nine tenths of the 20%.
TEST_P(AccuracyTest, IntervalsHoldAndWouldNotIfMuchNarrower) {
  constexpr int kRuns = 400;
  for (const Workload& workload : Workloads()) {
    const QueryRequest request = {workload.statistics, Spend::Tolerance(0.01).WithConfidence(0.8)};
    const QueryPlan plan = Must(QueryPlan::Create(SmallDataset(pure(), 3, {kRows, 100}), request));
    const Answers truth = TrueAnswers(table_, request);
    const std::vector<absl::int128> exact = Exact(plan);
    // Ranges, and Laplace noise after least squares, are so strongly correlated that a bound for
    // any correlation is loose.
    const bool correlated = workload.laplace_strategy == "tree" ||
                            (pure() && workload.laplace_strategy == "made to agree");
    int held = 0;
    int held_if_narrower = 0;
    for (int run = 0; run < kRuns; ++run) {
      std::vector<absl::int128> noisy = exact;
      for (absl::int128& entry : noisy) {
        entry +=
            (pure() ? DiscreteLaplace : DiscreteGaussian)({plan.measurement().scale()}, random_);
      }
      const double error = WorstError(plan.ReplyFrom(noisy), truth);
      held += error <= 1;
      held_if_narrower += error <= (correlated ? 0.6 : 0.75);
    }
    EXPECT_GE(held, 0.82 * kRuns - 4 * std::sqrt(0.15 * kRuns)) << workload.name;
    EXPECT_LT(held_if_narrower, 0.8 * kRuns) << workload.name;
  }
}

// The whole life of a dataset, many times over: a first size, then a query that leans on it.
TEST_P(AccuracyTest, ToleranceHoldsOverTheSizesNoiseToo) {
  constexpr int kRuns = 300;
  constexpr double kTolerance = 0.02;
  const std::vector<Statistic> counts = {Count().Where(Col("x") < 62), Count().Where(Col("p"))};
  for (const bool as_shares : {false, true}) {
    for (const double size_epsilon : {0.05, 2.0}) {
      const QueryRequest request = {counts, Spend::Tolerance(kTolerance).WithConfidence(0.8),
                                    as_shares};
      const Answers truth = TrueAnswers(table_, request);
      Dataset dataset = SmallDataset(pure(), 2);
      const SizePlan size =
          Must(SizePlan::Create(dataset, Must(dataset.guarantee.CostOfEpsilon(size_epsilon))));
      int held = 0;
      for (int run = 0; run < kRuns; ++run) {
        dataset.size = Must(RunSize(size, table_, random_));
        const QueryReply reply =
            Must(RunQuery(Must(QueryPlan::Create(dataset, request)), table_, random_));
        held += WorstError(reply, truth) <= 1 && reply.receipt.tolerance <= kTolerance &&
                reply.answers[0].margin <= kTolerance * (as_shares ? 1 : kRows);
      }
      EXPECT_GE(held, 0.8 * kRuns - 4 * std::sqrt(0.16 * kRuns)) << as_shares << size_epsilon;
      EXPECT_LT(held, 0.98 * kRuns) << as_shares << size_epsilon;
    }
  }
}

TEST_P(AccuracyTest, TablesAgreeWithEachOther) {
  for (const auto& [column, groups] : {std::pair("q", 2), {"x", 64}}) {
    const Statistic by_p = Count().By(Col("p"));
    const QueryRequest request = {
        {by_p.By(Col(column)), by_p.By(Col("r")), by_p, Count().By(Col(column)), Count()},
        Spend::Epsilon(0.1)};
    const auto answers =
        Must(RunQuery(Must(QueryPlan::Create(SmallDataset(pure()), request)), table_, random_))
            .answers;
    const auto sum_from = [&](int table, int first) {
      return std::reduce(answers[table].values.begin() + first, answers[table].values.end());
    };
    EXPECT_NEAR(sum_from(0, groups), sum_from(1, 2), 1e-6);
    EXPECT_NEAR(sum_from(0, groups), answers[2].values[1], 1e-6);
    EXPECT_NEAR(answers[0].values[0] + answers[0].values[groups], answers[3].values[0], 1e-6);
    EXPECT_NEAR(sum_from(3, 0), answers[4].values[0], 1e-6);
  }
}

INSTANTIATE_TEST_SUITE_P(Budgets, AccuracyTest, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "Pure" : "Zcdp"; });

TEST(TailsTest, LaplaceSumsMatchTheirClosedForms) {
  for (const double failure : {0.875, 0.25, 0x1p-5, 0x1p-20, 0x1p-60}) {
    const auto expect_tail = [&](const NoiseTerms& terms, auto tail) {
      const double margin = LaplaceSumMargin(terms, failure);
      EXPECT_LE(tail(margin), failure);
      EXPECT_GT(tail(margin * 0.999), failure);
    };
    expect_tail({{3}}, [](double t) { return std::exp(-t / 3); });
    expect_tail({{1, 2}}, [](double t) { return std::exp(-t) * (1 + t / 2); });
    expect_tail({{1}, {1, 2}}, [](double t) { return std::exp(-t) * (8 + 5 * t + t * t) / 8; });
    expect_tail({{1}, {4}}, [](double t) { return (16 * std::exp(-t / 4) - std::exp(-t)) / 15; });
    expect_tail({{1, 5e7}}, [](double t) { return std::erfc(t / 1e4 / std::sqrt(2)); });
  }
}

TEST(TailsTest, OneTermBoundsNarrowerDrawsOfTheSameVariance) {
  std::mt19937_64 rng(5);
  for (int round = 0; round < 300; ++round) {
    NoiseTerms draws;
    double variance = 0;
    for (int term = 0; term <= round % 4 || variance <= 1; ++term) {
      // Scales that need no rounding.
      draws.push_back({(1 + rng() % 64) / 64.0, std::exp2(rng() % (1 + round % 9))});
      variance += draws.back().count * std::pow(draws.back().scale, 2);
    }
    draws.push_back({1});
    for (const double failure : {kFarTail, 1e-3, 1e-8}) {
      EXPECT_LE(LaplaceSumMargin(draws, failure), -std::sqrt(variance + 1) * std::log(failure));
      EXPECT_LE(LaplaceSumMargin(draws, failure),
                (1 + 1e-6) * LaplaceSumMargin({{1, variance + 1}}, failure));
    }
  }
}

}  // namespace
}  // namespace privsq::testing
