// Well-formed requests with extreme values. Each is refused, or answered in the shape and at the
// price of its quote, whatever the rows are.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "common/model/limits.h"
#include "server/plan/frequent_plan.h"
#include "server/plan/quantile_plan.h"
#include "server/plan/query_plan.h"
#include "server/plan/select_plan.h"
#include "server/plan/view_plan.h"
#include "server/vault/frequent_mechanism.h"
#include "server/vault/quantile_mechanism.h"
#include "server/vault/query_mechanism.h"
#include "server/vault/select_mechanism.h"
#include "server/vault/view_mechanism.h"
#include "tests/server/plan/workloads.h"
#include "tests/support/seeded_random.h"

namespace privsq::testing {
namespace {

using Doubles = std::numeric_limits<double>;

constexpr int kRequests = 600;

class OddRequestsTest : public ::testing::Test {
 protected:
  template <typename T>
  T OneOf(const std::vector<T>& choices) {
    return choices[rng_() % choices.size()];
  }

  double Finite() {
    return OneOf<double>({0, 1, -1, 0.5, Doubles::denorm_min(), 1e-300, 1e-59, 1e-12, 1e-4, 100,
                          1e5, 1e6, 0x1p53, 1e58, 1e300, Doubles::max(), Doubles::lowest()});
  }
  double Number() {
    return rng_() % 10 == 0 ? OneOf<double>({Doubles::infinity(), Doubles::quiet_NaN()}) : Finite();
  }
  int64_t Units() { return OneOf<int64_t>({0, 1, -1, kLossUnits, kMaxUnits, INT64_MAX}); }

  Spend OddSpend() {
    using enum Spend::Kind;
    return {OneOf<Spend::Kind>({kTolerance, kMargin, kEpsilon, kRho, kCost}),
            Number(),
            {Units(), Units()},
            OneOf<double>({0.95, 0.95, Doubles::denorm_min(), 1e-9, std::nextafter(1.0, 0.0)})};
  }

  // Some of these are infinite, denormal or NaN on some rows.
  Expr OddValue() {
    const Expr x = Col("x") * Finite();
    return OneOf<Expr>({1, 0, Value(), Col("v"), x, x + Finite(), Finite() / Col("v"),
                        Clamp(x * x - x * x, -1, 1), Sigmoid(x * x), If(Col("p"), Finite(), x)});
  }

  Dataset OddDataset() {
    return SmallDataset(rng_() % 2 == 0, OneOf<int64_t>({1, 1, 3, limits::kRowsPerPerson}),
                        OneOf<NoisySize>({{300, 2}, {300, 40}, {-50, 40}, {0, 1e-3}}));
  }

  // `shape` gives the number of values in a reply, where that is public.
  template <typename Plan, typename Request, typename Reply, typename Shape>
  void Try(const Request& request, absl::StatusOr<Reply> (*run)(const Plan&, const Table&, Random&),
           Shape shape) {
    const Dataset dataset = OddDataset();
    SCOPED_TRACE(::testing::Message() << "request " << ++tried_);
    const absl::StatusOr<Plan> plan = Plan::Create(dataset, request);
    if (!plan.ok()) {
      EXPECT_FALSE(absl::IsInternal(plan.status())) << plan.status();
      return;
    }
    ++answered_;
    const Cost cost = plan->cost();
    EXPECT_TRUE(Cost{1}.FitsIn(cost) && cost.FitsIn({kMaxUnits, kDeltaUnits}));
    EXPECT_FALSE(std::isnan(plan->Quote().receipt.tolerance));
    const absl::StatusOr<Reply> on_empty = run(*plan, empty_, random_);
    const absl::StatusOr<Reply> on_full = run(*plan, full_, random_);
    ASSERT_TRUE(on_empty.ok() && on_full.ok());
    EXPECT_EQ(shape(*on_empty), shape(*on_full));
  }

  void TearDown() override { EXPECT_GT(answered_, kRequests / 20); }

  std::mt19937_64 rng_{7};

 private:
  const Table empty_ = TableOf({});
  const Table full_ = TableOf(RandomRows(300, rng_));
  SeededRandom random_;
  int tried_ = 0;
  int answered_ = 0;
};

TEST_F(OddRequestsTest, Query) {
  const auto finite_values = [](const QueryReply& reply) {
    size_t count = 0;
    for (const Answer& answer : reply.answers) {
      EXPECT_GE(answer.margin, 0);
      for (const double value : answer.values) EXPECT_TRUE(std::isfinite(value));
      count += answer.values.size();
    }
    return count;
  };
  for (int i = 0; i < kRequests; ++i) {
    QueryRequest request{RandomBatch(rng_), OddSpend(), /*as_shares=*/i % 3 == 0};
    const Expr shared = OddValue();
    for (Statistic& statistic : request.statistics) {
      if (i % 4 < 2) statistic.value = shared;
    }
    request.statistics[0].value = OddValue();
    Try(request, RunQuery, finite_values);
  }
}

TEST_F(OddRequestsTest, Select) {
  for (int i = 0; i < 3 * kRequests; ++i) {
    SelectRequest request{.spend = OddSpend()};
    if (i % 3 == 0) {
      request.values = {OneOf<std::string>({"x", "c", "name"}), Sum(OddValue()),
                        static_cast<ValueCandidates::Rows>(1 + rng_() % 3)};
    } else {
      for (int n = 1 + i % 2; n > 0; --n) {
        request.candidates.push_back({Sum(OddValue()).By(Col("p")),
                                      static_cast<Candidates::Score>(1 + rng_() % 3),
                                      {0, i % 5 == 0 ? Number() : 0},
                                      Number(),
                                      Number()});
      }
      request.picks = OneOf<int32_t>({1, 1, 2, 2, -1, INT32_MAX});
    }
    Try(request, RunSelect, [](const SelectReply& reply) {
      EXPECT_GE(reply.margin, 0);
      return reply.picks.size();
    });
  }
}

TEST_F(OddRequestsTest, Quantile) {
  const double below_one = std::nextafter(1.0, 0.0);
  for (int i = 0; i < kRequests; ++i) {
    const QuantileRequest request{
        .value = i % 8 == 0 ? Col("name") : OddValue(),
        .keys = OneOf<std::vector<Key>>({{}, {Col("p"), Col("p")}}),
        .ranks = OneOf<std::vector<double>>(
            {{}, {Number()}, {0, 1}, {0.5, 0.5}, {-0.0, Doubles::denorm_min(), below_one, 1}}),
        .method = static_cast<QuantileRequest::Method>(rng_() % 3),
        .prefix_levels = static_cast<int32_t>(rng_() % 5),
        .spend = OddSpend()};
    Try(request, RunQuantile, [](const QuantileReply& reply) {
      EXPECT_GE(reply.margin, 0);
      return reply.values.size();
    });
  }
}

TEST_F(OddRequestsTest, Frequent) {
  for (int i = 0; i < kRequests; ++i) {
    const FrequentRequest request{.column = OneOf<std::string>({"x", "c", "name"}),
                                  .filter = OddValue() > Finite(),
                                  .mode = static_cast<FrequentRequest::Mode>(1 + i % 2),
                                  .limit = OneOf<int32_t>({1, 1, 1000, 1 << 20, -1}),
                                  .spend = OddSpend()};
    Try(request, RunFrequent, [&](const FrequentReply& reply) {
      EXPECT_LE(reply.values.size(), request.limit);
      return reply.threshold;
    });
  }
}

TEST_F(OddRequestsTest, View) {
  for (int i = 0; i < 10 * kRequests; ++i) {
    const OpenJobRequest request{
        .budget = {Units(), Units()},
        .view = {{.concepts = static_cast<RelabelledView::Concepts>(1 + i % 4),
                  .columns = OneOf<std::vector<std::string>>({{"x"}, {"name"}, {"a", "a"}}),
                  .label = OddValue() > Finite(),
                  .selection_epsilon = Number(),
                  .view_epsilon = Number()}}};
    Try(request, RunView, [](const View& view) { return view.budget.loss; });
  }
}

}  // namespace
}  // namespace privsq::testing
