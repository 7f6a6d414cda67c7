#include <random>
#include <ranges>

#include "server/noise/exponential.h"
#include "server/vault/quantile_mechanism.h"
#include "server/vault/rank_cut.h"
#include "server/vault/window_rows.h"
#include "tests/server/select/laws.h"
#include "tests/support/seeded_random.h"

namespace privsq::testing {
namespace {

using Method = QuantileRequest::Method;

// The exact law of the positions of all `cuts`, from the deficits that the sampler uses.
Law LawOfCuts(const std::vector<Cut>& cuts, const ValueLine& line, const Rows& table,
              double sharpness) {
  const std::vector<uint64_t> keys(table.begin(), table.end());
  const SortedRows rows(keys);
  Law law = {{Outcome(cuts.size()), 1}};
  for (const Cut& cut : cuts) {
    Law longer;
    for (const auto& [outcome, chance] : law) {
      const mpz_class lower = cut.lower == Cut::kEnd ? 0 : outcome[cut.lower];
      const mpz_class upper = cut.upper == Cut::kEnd ? line.end().get_si() - 1 : outcome[cut.upper];
      const RankCut one(line, rows, cut.lower == Cut::kEnd ? nullptr : &lower,
                        cut.upper == Cut::kEnd ? nullptr : &upper, cut.share);
      Law step;
      for (Outcome next = outcome;
           int64_t y : std::views::iota(lower.get_si(), upper.get_si() + 1)) {
        next[cut.index] = y;
        step[next] = std::exp(-sharpness * static_cast<double>(one.Deficit(y)) / 0x1p64);
      }
      for (const auto& [next, share] : Normalised(step)) longer[next] = chance * share;
    }
    law = longer;
  }
  return law;
}

TEST(RankCutTest, NoNeighboursCostMoreThanIsChargedAndTwiceTheRateWould) {
  const OrderedDomain domain = OrderedDomain::UpTo(2);
  for (const Guarantee& guarantee : {kPure, kApproximate}) {
    for (const int max_rows : {1, 2}) {
      for (const CutSchedule& schedule :
           {CutSchedule::Separate({{0.5}}, max_rows), CutSchedule::Separate({{0.1, 1}}, max_rows),
            CutSchedule::Nested({{0.25, 0.5, 0.8}}, max_rows)}) {
        const ValueLine line(domain, nullptr, schedule.nested ? 1 : 0);
        const double sharpness = Sharpness(schedule.draws.RateFor(guarantee, kLossUnits / 2));
        const auto loss = [&](double factor) {
          const auto law = [&](const Rows& rows) {
            return LawOfCuts(schedule.cuts, line, rows, sharpness * factor);
          };
          return WorstLoss(3, 4, max_rows, law, LossUnder(guarantee));
        };
        EXPECT_LE(loss(1), 0.5);
        EXPECT_GT(loss(schedule.cuts.size() == 1 ? 2 : 3), 0.5);
      }
    }
  }
}

TEST(RankCutTest, TheDeficitIsTheDistanceInRanks) {
  const OrderedDomain domain = OrderedDomain::UpTo(9);
  const ValueLine line(domain);
  const std::vector<uint64_t> keys = {1, 4, 4, 4, 4, 7};
  const SortedRows rows(keys);
  const RankCut median(line, rows, nullptr, nullptr, uint64_t{1} << 31);
  std::vector<int64_t> deficits;
  for (int y = 0; y < 10; ++y) deficits.push_back(absl::Int128High64(median.Deficit(y)));
  EXPECT_EQ(deficits, (std::vector<int64_t>{3, 2, 2, 2, -2, 2, 2, 2, 3, 3}));
}

TEST(RankCutTest, ShellsGiveTheLawOfListingEveryPosition) {
  const OrderedDomain domain = OrderedDomain::UpTo(11);
  const Rows table = {1, 2, 2, 2, 5, 6, 6, 9, 9, 9, 9, 10};
  const std::vector<uint64_t> keys(table.begin(), table.end());
  const SortedRows rows(keys);
  SeededRandom random;
  for (const double halvings : {0.3, 1.7}) {
    for (const CutSchedule& schedule :
         {CutSchedule::Separate({{0.5}}, 1), CutSchedule::Separate({{0.0}}, 1),
          CutSchedule::Separate({{0.7}}, 1), CutSchedule::Nested({{0.2, 0.6}}, 1),
          CutSchedule::Nested({{0.1, 0.3, 1}}, 1)}) {
      const ValueLine line(domain, nullptr, schedule.nested ? 1 : 0);
      const absl::int128 rate(halvings * 0x1p64);
      EXPECT_TRUE(Follows(LawOfCuts(schedule.cuts, line, table, Sharpness(rate)), 6000, [&] {
        std::vector<mpz_class> at(schedule.cuts.size());
        Outcome outcome(at.size());
        for (const Cut& cut : schedule.cuts) {
          at[cut.index] = RankCut(line, rows, cut.lower == Cut::kEnd ? nullptr : &at[cut.lower],
                                  cut.upper == Cut::kEnd ? nullptr : &at[cut.upper], cut.share)
                              .Draw(rate, random);
          outcome[cut.index] = at[cut.index].get_si();
        }
        return outcome;
      }));
    }
  }
}

TEST(ValueLineTest, StringsTileTheLineInOrderAndComeBackAsUtf8) {
  const Field field{.name = "s", .max_length = 2};
  const Table table = OneColumn(field, {"a", "ab", "b", "\xc3\xab"});
  const OrderedDomain domain = OrderedDomain::OfField(field);
  const ValueLine line(domain, &table.dictionary(0));
  for (uint64_t key = line.least_key(); key < line.greatest_key(); ++key) {
    const mpz_class last = line.Start(key) + (mpz_class(1) << line.WidthBits(key)) - 1;
    EXPECT_EQ(line.ValueAt(line.Start(key)), line.ValueOfKey(key));
    EXPECT_EQ(line.ValueAt(last), line.ValueOfKey(key));
    EXPECT_EQ(line.Locate(last + 1).key, key + 1);
    EXPECT_EQ(line.GapExponent(key, false, key + 1),
              CeilExponent(mpz_class(line.Start(key + 1) - line.Start(key))));
    EXPECT_EQ(line.GapExponent(key, true, key + 1),
              CeilExponent(mpz_class(line.Start(key + 1) - last - 1)));
    const mpz_class differ = line.Start(key) ^ line.Start(key + 1);
    EXPECT_EQ(line.CommonBits(key, key + 1), line.bits() - mpz_sizeinbase(differ.get_mpz_t(), 2));
  }
  // Just after the last row come bytes that are not UTF-8.
  EXPECT_EQ(line.ValueAt(line.Start(4) + 0x20), Value("\xc3\xbf\xf4\x8f\xbf\xbf"));
  EXPECT_EQ(line.ValueAt(line.Start(4) - 0x30), Value("\xc2\xbf\xf4\x8f\xbf\xbf"));
}

TEST(WindowRowsTest, AnswersAsSortedRowsDoInsideTheWindowAndOut) {
  std::mt19937_64 generator(1);
  for (const uint64_t values : {uint64_t{3}, uint64_t{12}, uint64_t{1000}, uint64_t{1} << 62}) {
    Cells cells;
    std::vector<uint64_t> keys;
    for (int row = 0; row < 40'000; ++row) {
      cells.ranks.push_back(generator() % values);
      cells.missing.push_back(row % 7 == 0);
      if (row % 7 != 0) keys.push_back(cells.ranks.back());
    }
    SortKeys(keys);
    const Table table =
        Must(Table::FromColumns({.fields = {Integers("x", 0, INT64_MAX)}}, {&cells, 1}));
    Program program(table.schema());
    const ValueSource source = Must(ValueSource::Create(program, Col("x"), kTrueNode));
    const KeyColumn column(table, program, source);
    for (const double share : {0.0, 0.34, 1.0}) {
      const WindowRows rows(column, {share * 0.9, share, 50}, 1);
      ASSERT_EQ(rows.size(), keys.size());
      for (int64_t rank = 0; rank < rows.size(); rank += 13) {
        ASSERT_EQ(rows.KeyAt(rank), keys[rank]);
        for (const uint64_t key : {keys[rank], keys[rank] + 1}) {
          ASSERT_EQ(rows.TiesOf(key).below, SortedRows(keys).TiesOf(key).below);
          ASSERT_EQ(rows.TiesOf(key).count, SortedRows(keys).TiesOf(key).count);
        }
      }
    }
  }
}

double RankError(const std::vector<Value>& sorted, const Value& value, double rank) {
  const auto ties = std::ranges::equal_range(sorted, value);
  const double aim = rank * sorted.size();
  return std::max({ties.begin() - sorted.begin() - aim, aim - (ties.end() - sorted.begin()), 0.0});
}

QuantileReply Ask(const Table& table, const QuantileRequest& request, Random& random,
                  const Guarantee& guarantee = kPure) {
  return Must(
      RunQuantile(Must(QuantilePlan::Create(FactsOf(table, guarantee), request)), table, random));
}

std::vector<double> Percentiles() {
  std::vector<double> ranks;
  for (int i = 1; i < 100; ++i) ranks.push_back(i / 100.0);
  return ranks;
}

TEST(QuantileTest, EveryTypeAndMethodIsWithinItsMargin) {
  std::mt19937_64 generator(2);
  const auto small = [&] { return static_cast<int64_t>(generator() % 60); };
  const std::vector<std::pair<Field, std::function<Value()>>> columns = {
      {Integers("", 0, 120), [&] { return 18 + small(); }},
      {{.type = Type::kBoolean}, [&] { return small() < 20; }},
      {Integers("", INT64_MAX - 70, INT64_MAX), [&] { return INT64_MAX - small(); }},
      {{.type = Type::kInteger}, [&] { return static_cast<int64_t>(generator()); }},
      {{.type = Type::kNumber}, [&] { return (small() - 20) * 0.37 * small(); }},
      {{.type = Type::kDate},
       [&] { return Date{static_cast<int32_t>(18'000 + small() * small())}; }},
      {{.levels = {"z", "a", "m"}}, [&] { return std::string(1, "zam"[small() % 3]); }},
      {{.max_length = 12}, [&] { return absl::StrCat("key-", small() * small()); }},
  };
  SeededRandom random;
  for (auto [field, make] : columns) {
    field.name = "v";
    std::vector<Value> values(6000);
    std::ranges::generate(values, make);
    const Table table = OneColumn(field, values);
    std::ranges::sort(values);
    for (const auto& [ranks, method] : {std::pair{std::vector{0.5}, Method::kExponential},
                                        {Percentiles(), Method::kExponential},
                                        {{0, 0.3, 1}, Method::kPrefix}}) {
      const QuantileReply reply =
          Ask(table, {.value = Col("v"), .ranks = ranks, .method = method, .spend = Spend::Rho(1)},
              random, kApproximate);
      EXPECT_LT(reply.margin, 600);
      EXPECT_EQ(reply.receipt.cost.loss, kLossUnits);
      EXPECT_EQ(reply.receipt.cost.delta > 0, method == Method::kPrefix);
      for (size_t i = 0; i < ranks.size(); ++i) {
        ASSERT_EQ(TypeOf(reply.values[i]), field.type);
        EXPECT_LE(RankError(values, reply.values[i], ranks[i]), reply.margin);
      }
    }
  }
}

TEST(QuantileTest, TheMarginIsHonestAndNearlyTightOnTwoNeighbouringValues) {
  // Every wrong answer is n / 2 ranks off, so the chance of one crosses 5% at about n = 2 * margin.
  const auto failures = [](int margins_times_ten) {
    const QuantileRequest request{.value = Col("v"), .ranks = {0.5}, .spend = Spend::Epsilon(1)};
    const Field field = Integers("v", 0, int64_t{1} << 40);
    const double margin =
        Must(QuantilePlan::Create(FactsOf(OneColumn(field, {}), kPure), request)).Quote().margin;
    std::vector<Value> values;
    while (values.size() < margin * margins_times_ten / 10)
      values.insert(values.end(), {int64_t{7}, int64_t{8}});
    const Table table = OneColumn(field, values);
    SeededRandom random;
    int wrong = 0;
    for (int i = 0; i < 300; ++i)
      wrong += RankError({int64_t{7}, int64_t{8}}, Ask(table, request, random).values[0], 0.5) > 0;
    return wrong;
  };
  EXPECT_LE(failures(20), 15);
  EXPECT_GT(failures(17), 15);
}

TEST(QuantileTest, GroupsFiltersAndExpressions) {
  std::vector<std::vector<Value>> rows;
  for (int64_t i = 0; i < 3000; ++i)
    rows.push_back({i % 2 == 0 ? "f" : "m", 20 + i % 2 * 30 + i / 2 % 5});
  rows.insert(rows.end(), 2000, {"f", int64_t{99}});
  rows.insert(rows.end(), 2000, {"m", Value()});
  const Table table = Must(Table::FromRows(
      {.fields = {{.name = "sex", .levels = {"m", "f"}}, Integers("age", 0, 120)}}, rows));
  const Expr age = Col("age");
  SeededRandom random;
  for (const auto& [value, men, women] :
       std::vector<std::tuple<Expr, Value, Value>>{{age, int64_t{52}, int64_t{22}},
                                                   {age * 2 + 1, int64_t{105}, int64_t{45}},
                                                   {age / 8, 6.5, 2.75},
                                                   {If(age > 40, "old", "young"), "old", "young"},
                                                   {age > 40, true, false}}) {
    const QuantileReply reply = Ask(table,
                                    {.value = value,
                                     .filter = age < 90,
                                     .keys = {Col("sex")},
                                     .ranks = {0.5},
                                     .spend = Spend::Epsilon(1)},
                                    random);
    ASSERT_EQ(reply.values.size(),
              3);  // The group for a missing sex is empty, and is answered too.
    EXPECT_EQ(reply.values[0], men);
    EXPECT_EQ(reply.values[1], women);
    EXPECT_FALSE(IsMissing(reply.values[2]));
  }
}

TEST(QuantileTest, ALargeColumnGivesItsQuartiles) {
  Cells cells;
  for (int64_t i = 0; i < 200'000; ++i) cells.ranks.push_back(i * 7919 % 200'000 << 40);
  const Table table =
      Must(Table::FromColumns({.fields = {{.name = "v", .type = Type::kInteger}}}, {&cells, 1}));
  SeededRandom random;
  const QuantileReply reply = Ask(
      table, {.value = Col("v"), .ranks = {0.25, 0.5, 0.75}, .spend = Spend::Epsilon(1)}, random);
  for (int i = 0; i < 3; ++i)
    EXPECT_NEAR(std::get<int64_t>(reply.values[i]) >> 40, 50'000 * (i + 1), 50);
}

TEST(QuantileTest, ThePlanTakesTheCheapestDesign) {
  const Schema schema{.fields = {{.name = "n", .type = Type::kInteger}, {.name = "s"}}};
  const auto quote = [&](const Guarantee& guarantee, const char* column,
                         std::vector<double> ranks) {
    return Must(QuantilePlan::Create(
                    {.schema = schema, .guarantee = guarantee, .size = {1e6, 10}},
                    {.value = Col(column), .ranks = ranks, .spend = Spend::Tolerance(0.01)}))
        .Quote()
        .receipt;
  };
  EXPECT_EQ(quote(kApproximate, "n", {0.5}).strategy, "exponential mechanism");
  EXPECT_EQ(quote(kApproximate, "s", {0.5}).strategy, "prefix method");
  EXPECT_EQ(quote(kPure, "s", {0.5}).strategy, "exponential mechanism");
  const Receipt many = quote(kPure, "n", Percentiles());
  EXPECT_EQ(many.strategy, "exponential mechanism, nested cuts");
  EXPECT_LE(many.tolerance, 0.01);
  EXPECT_LT(many.cost.loss, quote(kPure, "n", {0.5}).cost.loss * 60);
}

TEST(QuantileTest, RefusesBadRequestsAndAFailedGenerator) {
  const Table table = OneColumn(Integers("v", 0, 1000), {int64_t{3}});
  const auto plan = [&](QuantileRequest request) {
    request.value = Col("v");
    request.spend = Spend::Epsilon(1);
    return QuantilePlan::Create(FactsOf(table, kPure), request);
  };
  EXPECT_TRUE(Fails(plan({.ranks = {0.5, 0.5}}), "must rise"));
  EXPECT_TRUE(Fails(plan({.ranks = {NAN}}), "must rise"));
  EXPECT_TRUE(Fails(plan({.method = Method::kPrefix}), "needs a delta"));
  EXPECT_TRUE(Fails(plan({.keys = {Col("v"), Col("v")}}), "fewer groups"));
  EXPECT_TRUE(Fails(
      QuantilePlan::Create({.schema = table.schema(), .guarantee = kApproximate, .size = {1e8, 1}},
                           {.value = Col("v"),
                            .ranks = Percentiles(),
                            .method = Method::kPrefix,
                            .spend = Spend::Rho(1e-9)}),
      "fewer ranks"));
  FailingRandom failing;
  EXPECT_FALSE(RunQuantile(Must(plan({})), table, failing).ok());
}

}  // namespace
}  // namespace privsq::testing
