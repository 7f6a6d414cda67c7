#include "common/scan/scan.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "tests/support/reference/random_exprs.h"
#include "tests/support/reference/targets.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

using ::testing::ElementsAre;

// A random table that repeats a few distinct rows.
struct World {
  World(uint64_t seed, int64_t size) : rng(seed), repeats(rows.size()) {
    for (int64_t i = 0; i < size; ++i) {
      picks.push_back(static_cast<int32_t>(rng() % rows.size()));
      ++repeats[picks.back()];
    }
    table = TableOfPicks(schema, rows, picks);
  }

  void HideSomeRows() {
    std::vector<uint8_t> keep;
    for (const int32_t pick : picks) {
      keep.push_back(rng() % 3);
      if (keep.back() == 0) --repeats[pick];
    }
    table = table.Masked(keep);
  }

  void ExpectReferenceSums(const std::vector<Statistic>& statistics) {
    Program program(schema);
    const std::vector<Tally> tallies = Must(program.AddStatistics(statistics));
    std::vector<std::vector<int64_t>> expected;
    for (size_t i = 0; i < tallies.size(); ++i) {
      expected.push_back(reference.Sums(statistics[i], tallies[i].grid, rows, repeats));
    }
    OnEveryTarget([&] {
      const auto sums = Scan(table, program, tallies);
      ASSERT_EQ(sums.size(), expected.size());
      for (size_t i = 0; i < sums.size(); ++i)
        ASSERT_EQ(sums[i], expected[i]) << ToString(statistics[i]);
    });
  }

  Rng rng;
  Schema schema = RandomSchema(rng);
  std::vector<Row> rows = RandomRows(rng, schema, 100);
  std::vector<int64_t> repeats;
  std::vector<int32_t> picks;
  Table table;
  Reference reference{schema};
  RandomExprs random{rng, schema, rows};
};

std::vector<int64_t> SumsOf(const Table& table, const Statistic& statistic) {
  Program program(table.schema());
  return Scan(table, program, Must(program.AddStatistics({statistic})))[0];
}

Table Numbers(const std::vector<double>& numbers) {
  std::vector<Row> rows;
  for (const double number : numbers) rows.push_back({number});
  return Must(
      Table::FromRows({.fields = {{.name = "x", .type = Type::kNumber, .required = true}}}, rows));
}

TEST(Scan, RandomStatisticsMatchTheReference) {
  const std::vector<int64_t> sizes = {0, 1, 100, 511, 512, 513, 3000, 8192, 8193, 20'000};
  for (uint64_t seed = 0; seed < 30 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    World world(seed, sizes[seed % sizes.size()]);
    if (seed % 3 == 1) world.HideSomeRows();
    if (seed % 4 == 3) world.table = world.table.Padded(40'000);
    std::vector<Statistic> statistics;
    for (int i = 0; i < 80; ++i) statistics.push_back(world.random.AnyStatistic(i % 4));
    world.ExpectReferenceSums(statistics);
  }
}

TEST(Scan, TablesThatShareColumnsMatchTheReference) {
  for (uint64_t seed = 0; seed < 8 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    World world(seed, seed % 4 == 0 ? 700 : 70'000);
    std::vector<Key> keys = {world.random.Condition(1), IsTrue(world.random.Condition(1))};
    for (int column = 0; column < world.schema.fields.size(); ++column) {
      for (uint64_t i = 0; i <= seed / 2 % 2 * 2; ++i)
        keys.push_back(world.random.ColumnKey(column));
    }
    const std::vector<Statistic> measures = {
        Count(), Count().Where(world.random.Condition(1)),    Sum(Col("c2")), Sum(Col("c8")),
        Sum(-3), Sum(If(world.random.Condition(1), 1, -12.5))};
    std::vector<Statistic> statistics;
    for (int i = 0; i < 250; ++i) {
      Statistic statistic =
          i % 2 == 0 ? measures[seed % measures.size()] : Pick(world.rng, measures);
      int64_t cells = 1;
      for (int width = 0; width <= i % 3 && cells < 100; ++width) {
        statistic = statistic.By(Pick(world.rng, keys));
        cells *= world.reference.Groups(statistic.keys.back());
      }
      statistics.push_back(statistic);
    }
    world.ExpectReferenceSums(statistics);
  }
}

TEST(Scan, KeysTooFineToShareACubeAreCountedApart) {
  World world(5, 300);
  std::vector<Statistic> statistics;
  for (int i = 0; i < 30; ++i) {
    statistics.push_back(Count().By(world.random.ColumnKey(4)).By(world.random.ColumnKey(9)));
    if (i % 5 == 0) statistics.push_back(statistics.back());
    const Key key = Key::Bins(Col("c4"), {int64_t{i}, int64_t{100 * i + 50}});
    statistics.push_back(Count().By(key).By(world.random.ColumnKey(9)).By(key));
  }
  world.ExpectReferenceSums(statistics);
}

TEST(Scan, EachRowMatchesTheReference) {
  for (uint64_t seed = 100; seed < 112 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    World world(seed, seed % 4 == 0 ? 9000 : 600);
    const Table table = world.table.Padded(seed % 2 == 0 ? 0 : 10'000);
    for (int i = 0; i < 8; ++i) {
      const Expr condition = world.random.Condition(3);
      const Expr number = Coalesce({world.random.Number(3), -1});
      const Key key = world.random.AnyKey(2);
      std::vector<std::tuple<bool, double, int64_t>> of_row;
      for (const Row& row : world.rows) {
        of_row.emplace_back(AsNumber(world.reference.Evaluate(condition, row)) == 1,
                            *AsNumber(world.reference.Evaluate(number, row)),
                            world.reference.GroupOf(key, row));
      }
      std::vector<uint8_t> truths;
      std::vector<double> numbers;
      std::vector<int32_t> groups;
      for (const int32_t pick : world.picks) {
        std::tie(truths.emplace_back(), numbers.emplace_back(), groups.emplace_back()) =
            of_row[pick];
      }
      Program program(world.schema);
      OnEveryTarget([&] {
        EXPECT_EQ(EvaluateCondition(table, program, Must(program.AddCondition(condition))), truths)
            << ToString(condition);
        EXPECT_EQ(EvaluateNumber(table, program, Must(program.AddTerm(number)).number), numbers)
            << ToString(number);
        EXPECT_EQ(EvaluateGroup(table, program, Must(program.AddKey(key))), groups)
            << ToString(key.expr());
      });
    }
  }
}

TEST(Scan, HiddenRowsFailEveryCondition) {
  const Table table = Numbers({1, 2, 3}).Masked(std::vector<uint8_t>{1, 0, 1}).Padded(20'000);
  EXPECT_THAT(EvaluateCondition(table, Program(table.schema()), kTrueNode), ElementsAre(1, 0, 1));
  EXPECT_THAT(SumsOf(table.Masked(std::vector<uint8_t>{1, 1, 0}), Count()), ElementsAre(1));
}

TEST(Scan, SigmoidIsCloseAndTheSameOnEveryTarget) {
  std::vector<double> inputs = {0, 1e300, -1e300, 709, -709, 1e-300};
  for (double x = -45; x < 45; x += 0.0137) inputs.push_back(x);
  const Table table = Numbers(inputs);
  Program program(table.schema());
  const NodeId sigmoid = Must(program.AddTerm(Sigmoid(Col("x")))).number;
  const std::vector<double> outputs = EvaluateNumber(table, program, sigmoid);
  EXPECT_EQ(outputs[0], 0.5);
  for (size_t i = 0; i < inputs.size(); ++i) {
    ASSERT_NEAR(outputs[i], 1 / (1 + std::exp(-inputs[i])), 0x1p-26) << inputs[i];
  }
  OnEveryTarget([&] { EXPECT_EQ(EvaluateNumber(table, program, sigmoid), outputs); });
}

// Sensitivity rests on this, so it must hold even where a node's range is wrong.
TEST(Scan, TheGridClampsInfinitiesAndNaN) {
  const Table table = Numbers({1e308, -1e308, 2.5, 3.5, 0});
  Program program(table.schema());
  const Expr huge = Col("x") * 1e10;
  const auto tally = [&](const Expr& value, int64_t low, std::vector<NodeId> keys) {
    return Tally{.value = Must(program.AddTerm(value)).number,
                 .grid = {.low = low, .high = 10},
                 .keys = std::move(keys)};
  };
  const NodeId bins = Must(program.AddKey(Key::Bins(huge - huge, {0.0})));
  const std::vector<Tally> tallies = {tally(Col("x"), -7, {}), tally(huge, -7, {}),
                                      tally(huge - huge, -7, {}), tally(huge - huge, 1, {bins}),
                                      tally(50, 0, {})};
  OnEveryTarget([&] {
    EXPECT_THAT(Scan(table, program, tallies),
                ElementsAre(ElementsAre(10 - 7 + 2 + 4), ElementsAre(10 - 7 + 10 + 10),
                            ElementsAre(0), ElementsAre(2, 3), ElementsAre(50)));
  });
}

TEST(Scan, AGridNarrowerThanItsColumnClamps) {
  const Schema schema{.fields = {{"x", Type::kInteger, true, int64_t{0}, int64_t{100}}}};
  const Table table = Must(Table::FromRows(schema, {{int64_t{100}}, {int64_t{3}}})).Padded(100'000);
  Program program(schema);
  Tally tally = Must(program.AddStatistic(Sum(Col("x"))));
  tally.grid.high = 10;
  EXPECT_THAT(Scan(table, program, {&tally, 1})[0], ElementsAre(13));
}

TEST(Scan, FlushesDenormalsAndRestoresTheMode) {
  const Table table = Numbers({1e-300, 1});
  EXPECT_THAT(SumsOf(table, Count().Where(Col("x") * 1e-10 * 1e300 > 0)), ElementsAre(1));
  const volatile double tiny = std::numeric_limits<double>::min();
  EXPECT_GT(tiny / 4, 0);
}

TEST(Scan, LongListsOfStringsReadBytes) {
  std::vector<Row> rows;
  std::vector<Value> evens;
  for (int i = 0; i < 600; ++i) {
    if (i % 3 != 0) rows.push_back({absl::StrCat("s", i)});
    if (i % 2 == 0) evens.emplace_back(absl::StrCat("s", i));
  }
  rows.push_back({Missing{}});
  const Table table = Must(Table::FromRows({.fields = {{.name = "s"}}}, rows));
  EXPECT_THAT(SumsOf(table, Count().By(In(Col("s"), evens))), ElementsAre(200, 200, 1));
}

TEST(Scan, AnExpressionMayBeDeeperThanTheStack) {
  std::vector<Expr> terms;
  for (int i = 0; i < 40'000; ++i) terms.push_back(Col("x") + i);
  EXPECT_THAT(SumsOf(Numbers({-39'997, 5}), Count().Where(Greatest(terms) == 2)), ElementsAre(1));
}

TEST(Scan, AHugeBatchIsSplitIntoPasses) {
  const Table table = Numbers({0.5, 20'000.5, 50'000.5});
  Program program(table.schema());
  std::vector<Tally> tallies;
  for (int i = 0; i < 40'000; ++i) {
    tallies.push_back(Must(program.AddStatistic(Count().Where(Col("x") > i))));
  }
  const auto sums = Scan(table, program, tallies);
  for (int i = 0; i < sums.size(); ++i) ASSERT_EQ(sums[i][0], 1 + (i <= 20'000) + (i == 0)) << i;
}

}  // namespace
}  // namespace privsq::testing
