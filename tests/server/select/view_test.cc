#include <set>

#include "common/scan/scan.h"
#include "server/plan/choice_price.h"
#include "server/vault/relabel.h"
#include "server/vault/view_mechanism.h"
#include "tests/server/select/laws.h"
#include "tests/support/seeded_random.h"

namespace privsq::testing {
namespace {

using Concepts = RelabelledView::Concepts;

// A row of kind i has the value i / 3, and its label is false, missing or true.
constexpr int kValues = 4;
int VoteOf(int kind) { return kind % 3 - 1; }

bool Holds(Shape shape, int a, int b, int x) {
  switch (shape) {
    case Shape::kAtMost:
      return x <= a;
    case Shape::kAbove:
      return x > a;
    case Shape::kEqual:
      return x == a;
    case Shape::kNotEqual:
      return x != a;
    case Shape::kBetween:
      return a <= x && x <= b;
  }
  return false;
}

// The law of the set of values, among those that occur, that are labelled true. From the
// definition.
Law LawOf(const std::vector<Shape>& shapes, const Rows& rows, double epsilon) {
  Law law;
  for (const Shape shape : shapes) {
    std::set<int64_t> seen;
    for (int a = -1; a < kValues; ++a) {
      for (int b = -1; b < kValues; ++b) {
        int64_t truths = 0;
        int errors = 0;
        for (const int kind : rows) {
          const bool holds = Holds(shape, a, b, kind / 3);
          truths |= holds << kind / 3;
          errors += VoteOf(kind) == (holds ? -1 : 1);
        }
        if (seen.insert(truths).second) law[{truths}] += std::exp(-epsilon * errors);
      }
    }
  }
  return Normalised(law);
}

const std::vector<std::vector<Shape>> kClasses = {
    {Shape::kAtMost, Shape::kAbove},
    {Shape::kEqual},
    {Shape::kBetween},
    {Shape::kAtMost, Shape::kEqual, Shape::kNotEqual}};

// The greatest log-ratio between the laws of the labels of the rows that two neighbours share.
double WorstRatio(const std::vector<Shape>& shapes, double epsilon) {
  std::map<Rows, Law> laws;
  for (const Rows& rows : AllTables(3 * kValues, 3)) laws[rows] = LawOf(shapes, rows, epsilon);
  double worst = 0;
  for (const auto& [rows, law] : laws) {
    for (size_t gone = 0; gone < rows.size(); ++gone) {
      Rows fewer = rows;
      fewer.erase(fewer.begin() + gone);
      int64_t shared = 0;
      for (const int kind : fewer) shared |= 1 << kind / 3;
      Law restricted;
      for (const auto& [truths, chance] : law) restricted[{truths[0] & shared}] += chance;
      worst = std::max({worst, EpsilonBetween(restricted, laws[fewer]),
                        EpsilonBetween(laws[fewer], restricted)});
    }
  }
  return worst;
}

TEST(RelabelTest, SharedRowsLabelsMoveByAtMostOnePlusEToTheEpsilon) {
  for (const std::vector<Shape>& shapes : kClasses) {
    const double worst = WorstRatio(shapes, 0.2);
    EXPECT_LE(worst, std::log1p(std::exp(0.2)));
    // A twin that charged the draw's own epsilon, as if the list were public, would be short.
    EXPECT_GT(worst, 0.2);
  }
}

TEST(RelabelTest, DrawsFollowTheDefinition) {
  const Rows rows = {0, 5, 5, 6, 7, 11};
  const std::vector<KeyTotal> totals = {{0, -1}, {1, 2}, {2, -1}, {3, 1}};
  const LogWeight rate(0.8 * 0x1p64);
  SeededRandom random;
  for (const std::vector<Shape>& shapes : kClasses) {
    std::vector<Family> families;
    for (const Shape shape : shapes) families.push_back({shape, totals});
    EXPECT_TRUE(Follows(LawOf(shapes, rows, Sharpness(rate)), 20'000, [&] {
      const Labelling drawn = DrawLabelling(families, rate, random);
      const int64_t inside = (1 << drawn.end) - (1 << drawn.first);
      return Outcome{drawn.outside ? 15 - inside : inside};
    }));
  }
}

TEST(ViewTest, TheSamplingRateMeetsTheBudget) {
  const Table table = OneColumn(Integers("x", 0, 9), {});
  OpenJobRequest request{.budget = {kLossUnits},
                         .view = {{.columns = {"x"}, .label = Col("x") > 3}}};
  const double unsampled = (1 + std::exp(1)) * std::exp(1) - 1;
  const auto epsilon = [&](const Guarantee& guarantee) {
    const ViewPlan plan = Must(ViewPlan::Create(FactsOf(table, guarantee), request));
    EXPECT_EQ(plan.cost(), request.budget);
    EXPECT_TRUE(plan.view().guarantee.pure());
    return std::log1p(plan.Quote().sampling_rate * unsampled);
  };
  EXPECT_LE(epsilon(kPure), 1);
  EXPECT_GT(epsilon(kPure), 0.9999);
  const double rho = epsilon(kApproximate) * std::tanh(epsilon(kApproximate) / 2);
  EXPECT_LE(rho, 1);
  EXPECT_GT(rho, 0.9999);

  EXPECT_TRUE(Fails(ViewPlan::Create(FactsOf(table, kPure, 2), request), "one row a person"));
  const Dataset huge{.schema = {.fields = {{.name = "x"}}}, .guarantee = kPure, .size = {1e8, 1}};
  EXPECT_TRUE(Fails(
      ViewPlan::Create(huge, {.budget = {kLossUnits}, .view = {{Concepts::kStumps, {"x", "x"}}}}),
      "fewer columns"));
  request.view->label_column = "x";
  EXPECT_TRUE(Fails(ViewPlan::Create(FactsOf(table, kPure), request), "label column"));
}

TEST(ViewTest, FewLabelsSpreadToASampleOfTheRows) {
  std::vector<std::vector<Value>> rows;
  for (int64_t i = 0; i < 6000; ++i) {
    rows.push_back({i % 1000 * (int64_t{1} << 50), i / 7 % 3 == 0 ? "red" : "blue",
                    i % 11 == 0 ? Value(true) : Value()});
  }
  const Table table = Must(Table::FromRows({.fields = {{.name = "x", .type = Type::kInteger},
                                                       {.name = "colour"},
                                                       {.name = "known", .type = Type::kBoolean}}},
                                           rows));
  const Expr x = Col("x");
  SeededRandom random;
  for (const auto& [concepts, columns, target] :
       std::vector<std::tuple<Concepts, std::vector<std::string>, Expr>>{
           {Concepts::kThresholds, {"x"}, x > (int64_t{300} << 50)},
           {Concepts::kIntervals, {"x"}, Between(x, int64_t{300} << 50, int64_t{600} << 50)},
           {Concepts::kPoints, {"colour"}, Col("colour") == "red"},
           {Concepts::kStumps, {"x", "colour"}, Col("colour") != "red"}}) {
    const ViewPlan plan = Must(ViewPlan::Create(
        FactsOf(table, kPure),
        {.budget = {2 * kLossUnits}, .view = {{concepts, columns, target == Col("known")}}}));
    const View view = Must(RunView(plan, table, random));
    Program program(view.table.schema());
    const std::vector<Tally> tallies =
        Must(program.AddStatistics({Count(), Count().Where(Col("label") != target)}));
    const std::vector<std::vector<int64_t>> counts = Scan(view.table, program, tallies);
    EXPECT_NEAR(counts[0][0], 6000 * plan.Quote().sampling_rate, 170);
    EXPECT_LT(counts[1][0], 0.03 * counts[0][0]);
    EXPECT_NEAR(view.dataset.size.rows, counts[0][0], view.dataset.SizeError(1e-4));
    EXPECT_EQ(view.budget + plan.size_plan().cost(), Cost{kLossUnits});
    FailingRandom failing;
    EXPECT_FALSE(RunView(plan, table, failing).ok());
  }
}

}  // namespace
}  // namespace privsq::testing
