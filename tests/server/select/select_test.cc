#include "common/scan/scan.h"
#include "server/plan/choice_price.h"
#include "server/vault/select_mechanism.h"
#include "server/vault/value_choice.h"
#include "tests/server/select/laws.h"
#include "tests/support/seeded_random.h"

namespace privsq::testing {
namespace {

using Score = Candidates::Score;
using ValueRows = ValueCandidates::Rows;

// A row of kind i has x = i / 2, and y = -1 or 2.
Table Tiny(const Rows& rows) {
  std::vector<std::vector<Value>> cells;
  for (const int kind : rows) cells.push_back({int64_t{kind / 2}, int64_t{kind % 2 * 3 - 1}});
  Schema schema{.fields = {Integers("x", 0, 2), Integers("y", -1, 2)}};
  for (Field& field : schema.fields) field.required = true;
  return Must(Table::FromRows(schema, cells));
}

// From the request's own words, with weights exp(sharpness * score).
Law LawOf(const SelectRequest& request, const Table& table, double sharpness) {
  Law law;
  Program program(table.schema());
  for (int64_t i = 0; i < std::ssize(request.candidates); ++i) {
    const Candidates& list = request.candidates[i];
    const Tally tally = Must(program.AddStatistic(list.statistic));
    const std::vector<int64_t> sums = Scan(table, program, {&tally, 1})[0];
    double total = 0;
    for (int64_t cell = 0; cell < tally.cells; ++cell) {
      double score =
          sums[cell] * tally.grid.unit - (list.reference.empty() ? 0 : list.reference[cell]);
      if (list.score != Score::kCell) score = std::abs(score);
      total += score;
      const bool whole = list.score == Score::kTableGap;
      law[{i, whole ? 0 : cell}] =
          std::exp(sharpness * (list.weight * (whole ? total : score) + list.offset));
    }
  }
  return Normalised(law);
}

double SharpnessOf(const SelectPlan& plan, const SelectRequest& request) {
  const SelectPlan::Scorer& first = plan.scorers()[0];
  return Sharpness(first.multiplier * (1 << first.shift)) / plan.tallies()[0].grid.unit /
         request.candidates[0].weight;
}

// Each list, with the range that one row has on it.
std::vector<std::pair<std::vector<Candidates>, double>> Lists() {
  const Expr x = Col("x");
  const Expr y = Col("y");
  return {
      {{{Count().By(x)}}, 1},
      {{{Sum(y).Where(x < 2)}, {Sum(y).Where(x > 0)}, {.statistic = Sum(y).By(x), .offset = -1}},
       2},
      {{{Sum(y).Where(x < 2)}, {.statistic = Sum(y).Where(x > 0), .weight = -0.5}}, 3},
      {{{Sum(y)}, {Sum(1 - y)}}, 3},
      {{{Count().By(x), Score::kCell, {1.5, 0, -1}}, {Count().Where(y > 0)}}, 1},
      {{{Count().By(x), Score::kCellGap, {1.5, 0, 4}}}, 1},
      {{{Count().By(x), Score::kTableGap, {3, 0, 0.25}},
        {Count().By(y > 0), Score::kTableGap, {0, 3}}},
       2},
      {{{Sum(y).By(x), Score::kCellGap, {9, -9, 0}, 0.5}, {Count()}}, 2},
  };
}

TEST(SelectTest, NoNeighboursCostMoreThanIsChargedAndHalfTheRangeWould) {
  for (const Guarantee& guarantee : {kPure, kApproximate}) {
    for (const int max_rows : {1, 2}) {
      for (const auto& [candidates, range] : Lists()) {
        const SelectRequest request{.candidates = candidates, .spend = DrawEpsilon(guarantee, 0.5)};
        const SelectPlan plan =
            Must(SelectPlan::Create(FactsOf(Tiny({}), guarantee, max_rows), request));
        EXPECT_EQ(plan.cost(), Must(request.spend.Budget(guarantee)));
        const double sharpness = SharpnessOf(plan, request);
        EXPECT_NEAR(sharpness, 0.5 / range / max_rows, 1e-9);
        const auto loss = [&](double factor) {
          const auto law = [&](const Rows& rows) {
            return LawOf(request, Tiny(rows), sharpness * factor);
          };
          return WorstLoss(6, max_rows + 1, max_rows, law, LossUnder(guarantee));
        };
        EXPECT_LE(loss(1), plan.cost().real_loss());
        if (max_rows == 1) {
          EXPECT_GT(loss(2), plan.cost().real_loss()) << ToString(candidates[0].statistic);
        }
      }
    }
  }
}

TEST(SelectTest, PicksFollowTheLawOfEveryKindOfScore) {
  const Table table = Tiny({0, 1, 1, 3, 4});
  SeededRandom random;
  for (const auto& [candidates, range] : Lists()) {
    const SelectRequest request{.candidates = candidates, .spend = Spend::Epsilon(1)};
    const SelectPlan plan = Must(SelectPlan::Create(FactsOf(table, kPure), request));
    EXPECT_TRUE(Follows(LawOf(request, table, 1 / range), 1000, [&] {
      const Pick pick = Must(RunSelect(plan, table, random)).picks[0];
      return Outcome{pick.index, pick.cell};
    }));
  }
}

TEST(SelectTest, TheWeakerOfTwoWinsAsOftenAsItsPriceSays) {
  const Table table = Tiny({0});
  const SelectPlan plan = Must(
      SelectPlan::Create(FactsOf(table, kApproximate),
                         {.candidates = {{Count().By(Col("y") > 0)}}, .spend = Spend::Rho(0.125)}));
  SeededRandom random;
  int weaker = 0;
  for (int i = 0; i < 4000; ++i) weaker += Must(RunSelect(plan, table, random)).picks[0].cell;
  EXPECT_NEAR(weaker / 4000.0, 0.269, 0.03);  // Permute-and-flip would give 0.184.
}

TEST(SelectTest, PicksShareThePriceAndAToleranceBuysItsMargin) {
  const Dataset facts{.schema = Tiny({}).schema(), .guarantee = kPure, .size = {10'000, 1}};
  SelectRequest request{
      .candidates = {{Count().By(Col("x"))}}, .picks = 2, .spend = Spend::Epsilon(1)};
  EXPECT_NEAR(SharpnessOf(Must(SelectPlan::Create(facts, request)), request), 0.5, 1e-9);
  request.spend = Spend::Tolerance(0.01);
  const SelectReply quote = Must(SelectPlan::Create(facts, request)).Quote();
  EXPECT_LE(quote.receipt.tolerance, 0.01);
  EXPECT_NEAR(quote.margin, 100, 0.1);
  EXPECT_NEAR(quote.receipt.cost.real_loss(), 2 * std::log(6 / 0.045) / 100, 1e-3);
}

TEST(SelectTest, FindsTheLeadersAmongAMillionCells) {
  std::vector<std::vector<Value>> rows;
  for (int64_t i = 0; i < 900; ++i)
    rows.push_back({i % 3 == 0 ? 5 : int64_t{1000}, i % 3 == 0 ? 7 : int64_t{999}});
  const Table table =
      Must(Table::FromRows({.fields = {Integers("a", 0, 1022), Integers("b", 0, 1022)}}, rows));
  const SelectPlan plan = Must(SelectPlan::Create(
      FactsOf(table, kPure), {.candidates = {{Count().By(Col("a")).By(Col("b"))}},
                              .picks = 2,
                              .spend = Spend::Epsilon(1)}));
  SeededRandom random;
  const SelectReply reply = Must(RunSelect(plan, table, random));
  EXPECT_EQ(reply.picks[0].cell, 1000 * 1024 + 999);
  EXPECT_EQ(reply.picks[1].cell, 5 * 1024 + 7);
}

TEST(SelectTest, RefusesBadRequestsAndAFailedGenerator) {
  const Table table = Tiny({1});
  const auto plan = [&](SelectRequest request) {
    request.spend = Spend::Epsilon(1);
    return SelectPlan::Create(FactsOf(table, kPure), request);
  };
  EXPECT_TRUE(Fails(plan({}), "either a list"));
  EXPECT_TRUE(Fails(plan({.candidates = {{Count()}}, .picks = 2}), "from 1 to 1"));
  EXPECT_TRUE(Fails(plan({.candidates = {{.weight = NAN}}}), "finite"));
  EXPECT_TRUE(Fails(plan({.candidates = {{.weight = 0}}}), "weights"));
  EXPECT_TRUE(Fails(plan({.candidates = {{Count(), Score::kTableGap, {1, 2}}}}), "should have 1"));
  EXPECT_TRUE(Fails(plan({.candidates = {{Count(), Score::kCellGap, {NAN}}}}), "finite"));
  EXPECT_TRUE(Fails(plan({.values = {{"x", Count().By(Col("y"))}}}), "no keys"));
  SeededRandom random;
  const SelectPlan far = Must(plan({.candidates = {{.offset = -1e308}, {.offset = 1e308}}}));
  EXPECT_EQ(Must(RunSelect(far, table, random)).picks[0].index, 1);
  FailingRandom failing;
  EXPECT_FALSE(RunSelect(far, table, failing).ok());
}

Law ValueLaw(const Rows& rows, ValueRows kind, int64_t last, double sharpness) {
  Law law;
  for (int64_t side = 0; side < (kind == ValueRows::kEitherSide ? 2 : 1); ++side) {
    for (int64_t z = 0; z <= last; ++z) {
      double score = 0;
      for (const int row : rows) {
        const bool counts =
            kind == ValueRows::kEqual ? row / 2 == z : (row / 2 <= z) == (side == 0);
        score += counts ? row % 2 * 3 - 1 : 0;
      }
      law[{side, z}] = std::exp(sharpness * score);
    }
  }
  return Normalised(law);
}

TEST(ValueCandidatesTest, NoNeighboursCostMoreThanIsCharged) {
  for (const ValueRows kind : {ValueRows::kEqual, ValueRows::kAtMost, ValueRows::kEitherSide}) {
    const SelectPlan plan = Must(
        SelectPlan::Create(FactsOf(Tiny({}), kPure, 2),
                           {.values = {{"x", Sum(Col("y")), kind}}, .spend = Spend::Epsilon(1)}));
    const auto loss = [&](double factor) {
      const double sharpness =
          factor * Sharpness(plan.values()->rate) / plan.tallies()[0].grid.unit;
      return WorstLoss(
          6, 4, 2, [&](const Rows& rows) { return ValueLaw(rows, kind, 2, sharpness); },
          EpsilonBetween);
    };
    EXPECT_LE(loss(1), 1);
    EXPECT_GT(loss(2), 1);
  }
}

TEST(ValueCandidatesTest, PiecesGiveTheLawOfListingEveryValue) {
  const OrderedDomain domain = OrderedDomain::UpTo(20);
  const Rows rows = {1, 6, 9, 9, 22, 22, 25};
  const std::vector<KeyTotal> totals = {{0, 2}, {3, -1}, {4, 4}, {11, -2}, {12, 2}};
  const LogWeight rate = LogWeight(0.6 * 0x1p64);
  SeededRandom random;
  for (const ValueRows kind : {ValueRows::kEqual, ValueRows::kAtMost, ValueRows::kEitherSide}) {
    EXPECT_TRUE(Follows(ValueLaw(rows, kind, 20, Sharpness(rate)), 20'000, [&] {
      const Pick pick = DrawValue(ValueLine(domain), totals, kind, rate, random);
      return Outcome{pick.cell, std::get<int64_t>(pick.value)};
    }));
  }
}

TEST(ValueCandidatesTest, FindsAValueOfAnyType) {
  const std::vector<std::tuple<Field, Value, Value>> cases = {
      {{.type = Type::kInteger}, INT64_MAX, INT64_MIN},
      {{.type = Type::kNumber}, -2.5, 1e300},
      {{.type = Type::kDate}, Date{19'000}, Date{0}},
      {{.levels = {"z", "a", "m"}}, "z", "m"},
      {{}, "Zo\xc3\xab", "Zo"},
  };
  SeededRandom random;
  for (auto [field, common, other] : cases) {
    field.name = "v";
    std::vector<Value> values(200, common);
    values.insert(values.end(), 50, other);
    values.insert(values.end(), 400, Value());
    const Table table = OneColumn(field, values);
    const SelectPlan plan = Must(SelectPlan::Create(
        FactsOf(table, kPure), {.values = {{"v", Count()}}, .spend = Spend::Epsilon(1)}));
    EXPECT_EQ(Must(RunSelect(plan, table, random)).picks[0].value, common);
  }
}

}  // namespace
}  // namespace privsq::testing
