#include "server/noise/gaussian_tail.h"
#include "server/vault/frequent_mechanism.h"
#include "tests/server/select/laws.h"
#include "tests/support/seeded_random.h"

namespace privsq::testing {
namespace {

using Mode = FrequentRequest::Mode;

Table Names(const std::vector<std::pair<Value, int>>& counts,
            const Field& field = {.name = "name"}) {
  std::vector<Value> values;
  for (const auto& [value, count] : counts) values.insert(values.end(), count, value);
  return OneColumn(field, values);
}

FrequentPlan PlanFor(const Table& table, FrequentRequest request, int64_t max_rows = 1) {
  request.column = "name";
  return Must(FrequentPlan::Create(FactsOf(table, kApproximate, max_rows), request));
}

double InRows(double steps) { return std::ldexp(steps, -FrequentPlan::kShift); }
double Tail(double deviations) { return std::erfc(deviations / std::sqrt(2)) / 2; }

TEST(FrequentTest, NoiseAndThresholdMatchThePrice) {
  for (const int64_t k : {1, 5}) {
    const FrequentPlan plan = PlanFor(Names({}), {.spend = Spend::Rho(0.02)}, k);
    const Cost cap = kApproximate.Cap();
    EXPECT_NEAR(plan.cost().real_delta() / cap.real_delta(), 0.02 / cap.real_loss(), 1e-6);
    const double sigma = InRows(static_cast<double>(plan.sigma()));
    EXPECT_LE(k * k / (2 * sigma * sigma), 0.02);
    const double leak = k * Tail((plan.Quote().threshold - k) / sigma);
    EXPECT_LE(leak, plan.cost().real_delta());
    EXPECT_GT(leak, 0.99 * plan.cost().real_delta());
  }
}

TEST(FrequentTest, AnEpsilonCoversTheDeltaThatGoesWithIt) {
  const Cost cost = PlanFor(Names({}), {.spend = Spend::Epsilon(5)}).cost();
  EXPECT_GT(cost.delta, 0);
  EXPECT_LE(kApproximate.EpsilonOf(cost), 5);
  EXPECT_GT(kApproximate.EpsilonOf(cost), 4.999);
}

// Small tables and a large delta, so that every outcome can be seen.
const Spend kLoose = Spend::Exactly({kLossUnits / 2, kDeltaUnits / 20});

// The law of the winner, or of -1, if a lead of `threshold` is needed and the noise has a scale of
// k.
Law WinnerLaw(const Rows& rows, double threshold, int k) {
  std::vector<int> counts(3);
  for (const int kind : rows) ++counts[kind];
  const int64_t winner = std::ranges::max_element(counts) - counts.begin();
  std::ranges::sort(counts);
  const double shown = rows.empty() ? 0 : Tail((threshold - (counts[2] - counts[1])) / k);
  return {{{winner}, shown}, {{-1}, 1 - shown}};
}

TEST(FrequentTest, AWinnerThatOnePersonCanChangeIsShownOnlyWithinDelta) {
  for (const int k : {1, 2}) {
    const FrequentPlan plan = PlanFor(Names({}), {.mode = Mode::kWinner, .spend = kLoose}, k);
    // Neighbours with one winner differ by a Gaussian shift, whose delta at this epsilon is tiny.
    const auto delta = [&](double threshold) {
      return WorstLoss(
          3, 6, k, [&](const Rows& rows) { return WinnerLaw(rows, threshold, k); },
          [](const Law& p, const Law& q) { return DeltaBetween(p, q, 5); });
    };
    EXPECT_LE(delta(plan.Quote().threshold), 0.05);
    EXPECT_GT(delta(plan.Quote().threshold - k), 0.05);
  }
}

TEST(FrequentTest, RepliesFollowTheirLaws) {
  const Table table = Names({{"a", 1}, {"b", 4}, {"c", 2}});
  SeededRandom random;
  const FrequentPlan winner = PlanFor(table, {.mode = Mode::kWinner, .spend = kLoose});
  const double threshold = winner.Quote().threshold;
  EXPECT_TRUE(Follows(WinnerLaw({0, 1, 1, 1, 1, 2, 2}, threshold, 1), 2000, [&] {
    const FrequentReply reply = Must(RunFrequent(winner, table, random));
    EXPECT_TRUE(reply.counts.empty());
    return Outcome{reply.values.empty() ? -1 : std::get<std::string>(reply.values[0])[0] - 'a'};
  }));

  const FrequentPlan common = PlanFor(table, {.spend = kLoose});
  Law law;
  for (int64_t shown = 0; shown < 8; ++shown) {
    law[{shown}] = 1;
    for (int bit = 1; const int count : {1, 4, 2}) {
      law[{shown}] *= (shown & bit) != 0 ? Tail(threshold - count) : Tail(count - threshold);
      bit *= 2;
    }
  }
  EXPECT_TRUE(Follows(law, 2000, [&] {
    int64_t shown = 0;
    for (const Value& value : Must(RunFrequent(common, table, random)).values) {
      shown |= 1 << (std::get<std::string>(value)[0] - 'a');
    }
    return Outcome{shown};
  }));
}

TEST(FrequentTest, TheFastTailIsTheGaussiansOwn) {
  constexpr int64_t kSigma = 4;
  SeededRandom random;
  for (const int64_t least : {11, 12, 14}) {
    const auto law = [&](double sigma) {
      Law weights;
      for (int64_t z = -60; z <= 60; ++z)
        weights[{z < least ? 0 : z}] += std::exp(-z * z / (2 * sigma * sigma));
      return Normalised(weights);
    };
    std::vector<int64_t> draws(1'500'000);
    for (int64_t& draw : draws) draw = GaussianIfAtLeast(kSigma, least, random).value_or(0);
    std::map<Outcome, int> seen = {{{0}, static_cast<int>(std::erase(draws, 0))}};
    for (const int64_t draw : draws) ++seen[{draw}];
    EXPECT_TRUE(Fits(law(kSigma), seen));
    EXPECT_FALSE(Fits(law(kSigma * 1.05), seen));
  }
}

TEST(FrequentTest, ShowsCommonValuesByFallingCountAndHidesTheRest) {
  const Table table = Names({{"Ada", 300}, {"Bo", 900}, {"Cy", 600}, {"Rare", 2}, {Value(), 500}});
  SeededRandom random;
  const FrequentReply all =
      Must(RunFrequent(PlanFor(table, {.spend = Spend::Epsilon(1)}), table, random));
  ASSERT_EQ(all.values, (std::vector<Value>{"Bo", "Cy", "Ada"}));
  EXPECT_NEAR(all.counts[1], 600, all.margin);
  const FrequentPlan narrow =
      PlanFor(table, {.filter = Col("name") != "Bo", .limit = 1, .spend = Spend::Margin(20)});
  EXPECT_LE(narrow.Quote().margin, 20);
  EXPECT_EQ(Must(RunFrequent(narrow, table, random)).values, std::vector<Value>{"Cy"});
  EXPECT_EQ(Must(ReleaseCommon(narrow, {{"y", 1}, {"x", 400}}, random)).values,
            std::vector<Value>{"x"});

  const Table numbers =
      Names({{INT64_MIN, 200}, {int64_t{5}, 1}}, {.name = "name", .type = Type::kInteger});
  EXPECT_EQ(
      Must(RunFrequent(PlanFor(numbers, {.spend = Spend::Epsilon(1)}), numbers, random)).values,
      std::vector<Value>{INT64_MIN});
}

TEST(FrequentTest, RefusesAPureDatasetAndAFailedGenerator) {
  const Table table = Names({});
  EXPECT_TRUE(Fails(
      FrequentPlan::Create(FactsOf(table, kPure), {.column = "name", .spend = Spend::Epsilon(1)}),
      "needs a delta"));
  FailingRandom failing;
  EXPECT_FALSE(
      RunFrequent(PlanFor(table, {.mode = Mode::kWinner, .spend = kLoose}), table, failing).ok());
}

}  // namespace
}  // namespace privsq::testing
