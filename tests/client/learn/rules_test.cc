#include <bit>

#include "client/learn/barrier/barrier.h"
#include "client/learn/barrier/unhelpful_oracle.h"
#include "client/learn/rules/conjunction_learner.h"
#include "client/learn/rules/decision_list_learner.h"
#include "client/learn/rules/finite_learner.h"
#include "client/learn/rules/noise_tolerant_learner.h"
#include "client/oracle/counting_oracle.h"
#include "tests/client/learn/bit_tables.h"
#include "tests/client/learn/edge_oracle.h"

namespace privsq::testing {
namespace {

constexpr double kRounding = 1e-9;

// Checks the promise against the best of `concepts`, and the quote, at every edge.
void ExpectAgnostic(const Learner& learner, const Table& table, const std::vector<Expr>& concepts,
                    double alpha) {
  TableOracle exact(table);
  const double best = LeastError(exact, concepts);
  for (const Edge edge : kEdges) {
    EdgeOracle oracle(table, edge);
    const Cost quote = Must(learner.Price(oracle, Col("y"), Aim::Accuracy(alpha)));
    EXPECT_EQ(oracle.charged().loss, 0);
    const Hypothesis found = Must(learner.Learn(oracle, Col("y"), Aim::Accuracy(alpha)));
    EXPECT_LE(found.excess, alpha + kRounding);
    EXPECT_LE(LeastError(exact, {found.condition}), best + found.excess + kRounding)
        << ToString(found.condition);
    EXPECT_TRUE(oracle.charged().FitsIn(quote));
  }
}

std::vector<Expr> Negated(std::vector<Expr> concepts) {
  for (Expr& condition : concepts) condition = !condition;
  return concepts;
}

TEST(FiniteClassLearner, AsksOneQueryAConceptAndIsWithinAlpha) {
  const Table table = Clustered(6, 500, 1);
  const std::vector<Expr> concepts = EveryConjunction(6, 2);
  const FiniteClassLearner learner(std::make_shared<FiniteClass>(concepts));
  for (const double alpha : {0.01, 0.05, 0.2}) ExpectAgnostic(learner, table, concepts, alpha);

  TableOracle exact(table);
  CountingOracle counting(exact);
  Must(learner.Learn(counting, Col("y"), Aim::Accuracy(0.1)));
  EXPECT_EQ(counting.queries(), concepts.size());

  EdgeOracle broken(table, Edge::kMisleading, /*stretch=*/2);
  const Hypothesis misled = Must(learner.Learn(broken, Col("y"), Aim::Accuracy(0.1)));
  EXPECT_GT(LeastError(exact, {misled.condition}), LeastError(exact, concepts) + 0.1);
}

TEST(FiniteClassLearner, LearnsParitiesOfEitherSign) {
  std::vector<Expr> parities;
  for (int i = 0; i < 6; ++i) {
    for (int j = 0; j < i; ++j)
      parities.insert(parities.end(), {Bit(i), !Bit(i), Bit(i) != Bit(j), Bit(i) == Bit(j)});
  }
  for (const int sign : {0, 1}) {
    const Table table =
        Planted(6, 500, 0.2, [&](uint64_t x) { return std::popcount(x & 0b10100) % 2 == sign; });
    ExpectAgnostic(FiniteClassLearner(std::make_shared<Parities>(table.schema(), BitTests(6), 2)),
                   table, parities, 0.05);
  }
}

TEST(ConjunctionLearner, PruningNeverLosesMoreThanAlpha) {
  for (const int width : {2, 3, 4}) {
    std::vector<Expr> concepts = EveryConjunction(8, width);
    concepts.emplace_back(false);
    for (uint64_t seed = 0; seed < 6; ++seed) {
      const Table table = Clustered(8, 400, seed);
      const bool any = seed % 2 == 1;
      const ConjunctionLearner learner(
          std::make_shared<Conjunctions>(table.schema(), BitTests(8), width, any), {.listed = 6});
      ExpectAgnostic(learner, table, any ? Negated(concepts) : concepts, seed < 4 ? 0.002 : 0.08);
    }
  }
}

TEST(ConjunctionLearner, AsksFarLessThanTheWholeClass) {
  const Table table = Planted(40, 4000, 0.05, [](uint64_t x) { return (x & 0x10220) == 0x10020; });
  const auto concepts = std::make_shared<Conjunctions>(table.schema(), BitTests(40), 3);
  TableOracle exact(table);
  CountingOracle counting(exact);
  const Hypothesis found = Must(
      ConjunctionLearner(concepts, {.listed = 100}).Learn(counting, Col("y"), Aim::Accuracy(0.01)));
  EXPECT_EQ(ToString(found.condition), "x5 AND NOT x9 AND x16");
  EXPECT_LT(counting.queries(), concepts->ListSize() * 8 / 10);
}

TEST(ConjunctionLearner, OwnsUpToWhatAFullPoolLeftOut) {
  const Table table = Clustered(10, 400, 3);
  TableOracle exact(table);
  const ConjunctionLearner learner(std::make_shared<Conjunctions>(table.schema(), BitTests(10), 3),
                                   {.listed = 2, .pooled = 2});
  const Hypothesis found = Must(learner.Learn(exact, Col("y"), Aim::Accuracy(0.01)));
  EXPECT_GT(found.excess, 0);
  EXPECT_LE(LeastError(exact, {found.condition}),
            LeastError(exact, EveryConjunction(10, 3)) + found.excess + kRounding);
}

TEST(NoiseTolerantLearner, LearnsAWideRuleAtAnyFlipRate) {
  // Every row appears ten times, with exactly `flipped` wrong labels.
  const auto bit_of = [](uint64_t x, int i) { return (x >> 2 * i & 3) != 0; };
  const Expr target = All({Bit(0), Bit(1), Bit(2), Bit(4), Bit(5)});
  for (const int flipped : {0, 1, 3}) {
    for (const bool any : {false, true}) {
      std::mt19937_64 random(1);
      std::vector<uint64_t> rows;
      std::vector<int64_t> labels;
      for (int point = 0; point < 200; ++point) {
        const uint64_t draw = random();
        uint64_t row = 0;
        for (int i = 0; i < 8; ++i) row |= uint64_t{bit_of(draw, i)} << i;
        rows.insert(rows.end(), 10, row);
        for (int copy = 0; copy < 10; ++copy)
          labels.push_back(((row & 0b110111) == 0b110111) ^ any ^ (copy < flipped));
      }
      ExpectAgnostic(NoiseTolerantLearner(BitTests(8), any), BitTable(8, rows, labels),
                     {any ? !target : target}, 0.02);
    }
  }
}

TEST(DecisionListLearner, ReachesAlphaWhenAListFits) {
  const Table table = Planted(8, 1000, 0, [](uint64_t x) {
    return (x & 8) != 0 || ((x & 2) != 0 && ((x & 64) == 0 || (x & 1) != 0));
  });
  ExpectAgnostic(DecisionListLearner(BitTests(8)), table, {Col("y")}, 0.05);
}

TEST(DecisionListLearner, BoundsItsErrorOnAnyLabels) {
  const Table table = Clustered(8, 1000, 2);
  TableOracle exact(table);
  for (const Edge edge : kEdges) {
    EdgeOracle oracle(table, edge);
    const Hypothesis found =
        Must(DecisionListLearner(BitTests(8)).Learn(oracle, Col("y"), Aim::Tolerance(0.002)));
    EXPECT_LE(LeastError(exact, {found.condition}), found.excess + kRounding);
    EXPECT_LT(found.excess, LeastError(exact, {true, false}));
    EXPECT_TRUE(absl::StartsWith(found.rule, "if ")) << found.rule;
  }
}

TEST(ColumnTests, SplitEveryRowEvenWithMissingValues) {
  const Schema schema{{{.name = "n", .type = Type::kNumber, .minimum = -5.0, .maximum = 20.0},
                       {.name = "c", .levels = {std::string("a"), std::string("b")}},
                       {.name = "y", .type = Type::kBoolean}}};
  const Value a = std::string("a"), b = std::string("b"), none;
  TableOracle exact(Must(Table::FromRows(schema, {{0.0, a, false},
                                                  {3.5, a, true},
                                                  {none, b, false},
                                                  {7.0, none, false},
                                                  {-2.0, a, none},
                                                  {9.0, b, false}})));
  const std::vector<ColumnTest> tests = ColumnTests(schema, Binning(schema, {0, 1}, 1000));
  for (const ColumnTest& test : tests) {
    const std::vector<double> shares = SharesOf(exact, {test.yes, test.no, test.yes && test.no});
    EXPECT_NEAR(shares[0] + shares[1], 1, kRounding) << ToString(test.yes);
    EXPECT_EQ(shares[2], 0);
  }
  const std::shared_ptr<ConceptClass> classes[] = {std::make_shared<Conjunctions>(schema, tests, 2),
                                                   std::make_shared<Parities>(schema, tests, 2)};
  for (const auto& concepts : classes) {
    const Hypothesis found =
        Must(FiniteClassLearner(concepts).Learn(exact, Col("y"), Aim::Accuracy(0.1)));
    EXPECT_EQ(LeastError(exact, {found.condition}), 0) << ToString(found.condition);
  }
  EXPECT_EQ(ToString(Join(schema, {Col("n") > 1, Col("c") == "a", Col("n") > 3})),
            "c = 'a' AND n > 3");
  EXPECT_EQ(ToString(Join(schema, {Col("n") > 3, Col("n") < 1})), "false");
}

TEST(Barrier, TheOracleIsLegalAndHidesWhatItMay) {
  const auto oracle = Must(UnhelpfulOracle::Create(6, 0b101101));
  const Expr agrees = oracle->ParityOf(0b101101) == Col("label");
  const auto ask = [&](const Expr& condition) {
    return Must(oracle->Query({{Count().Where(condition)}, Spend::Tolerance(0.1), true}))
        .answers[0]
        .values[0];
  };
  EXPECT_EQ(ask(agrees), 1);
  EXPECT_EQ(ask(agrees && Bit(0) && Bit(1)), 0.25);
  EXPECT_EQ(ask(agrees && Bit(0) && Bit(1) && Bit(2)), 0.0625);  // The truth, 0.125, is within 0.1.
}

TEST(Barrier, QueriesGrowExponentiallyAndRowsDoNot) {
  const std::vector<BarrierPoint> points =
      Must(RunBarrier({.most_bits = 10, .trials = 9, .tolerance = 0.05}));
  ASSERT_EQ(points.size(), 4);
  for (const BarrierPoint& point : points) {
    EXPECT_GE(point.in_groups, point.lower_bound);
    EXPECT_LE(point.rows, point.bits + 4);
  }
  EXPECT_GT(points[3].one_at_a_time, 16 * points[0].one_at_a_time);
  EXPECT_LT(points[3].in_groups, points[3].one_at_a_time);
  EXPECT_TRUE(Fails(RunBarrier({.most_bits = 40}), "from 4 to 18"));
}

}  // namespace
}  // namespace privsq::testing
