// The junction tree, the fit and the rounding, against sums over every possible row.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "client/synth/fit.h"
#include "client/synth/rows.h"
#include "tests/support/status.h"

namespace privsq::synth {
namespace {

using testing::Must;

Domain SmallDomain() {
  return {Ladder(7, {{0, 3}, {0, 1, 3, 5}}),
          Ladder(2),
          Ladder(5, {{0, 1}}),
          Ladder(1),
          Ladder(9, {{0, 4}, {0, 2, 4, 8}}),
          Ladder(3, {{0, 2}}),
          Ladder(2)};
}

Scope Whole(const Domain& domain) {
  Scope scope;
  for (int column = 0; column < domain.size(); ++column) {
    scope.push_back({column, domain[column].finest()});
  }
  return scope;
}

CodedRows EveryRow(const Domain& domain) {
  CodedRows rows(domain.size());
  for (int row = 0; row < Cells(domain, Whole(domain)); ++row) {
    for (int column = static_cast<int>(domain.size()) - 1, rest = row; column >= 0; --column) {
      rows[column].push_back(rest % domain[column].codes());
      rest /= domain[column].codes();
    }
  }
  return rows;
}

std::vector<float> RandomValues(size_t count, Dice& dice) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(2 * dice.Uniform() - 1);
  return values;
}

Scope RandomScope(const Domain& domain, Dice& dice) {
  Scope scope = Whole(domain);
  dice.Shuffle(scope);
  scope.resize(1 + dice.Below(3));
  for (Axis& axis : scope) axis.level = static_cast<int>(dice.Below(axis.level + 1));
  std::ranges::sort(scope);
  return scope;
}

std::vector<Factor> RandomFactors(const Domain& domain, int count, Dice& dice) {
  std::vector<Factor> factors;
  while (factors.size() < count) {
    const Scope scope = RandomScope(domain, dice);
    factors.push_back({scope, RandomValues(Cells(domain, scope), dice)});
  }
  return factors;
}

// For each possible row, the sum of its cells in `tables`.
std::vector<double> SumAtRows(const Domain& domain, const std::vector<Factor>& tables) {
  const CodedRows rows = EveryRow(domain);
  std::vector<double> sums(rows[0].size());
  for (const Factor& table : tables) {
    const std::vector<int32_t> cells = CellsOfRows(domain, table.scope, rows);
    for (size_t row = 0; row < sums.size(); ++row) sums[row] += table.logs[cells[row]];
  }
  return sums;
}

std::vector<double> Joint(const Domain& domain, const std::vector<Factor>& factors) {
  std::vector<double> chances = SumAtRows(domain, factors);
  double total = 0;
  for (double& chance : chances) total += chance = std::exp(chance);
  for (double& chance : chances) chance /= total;
  return chances;
}

std::vector<double> Marginal(const Domain& domain, const Scope& scope, const CodedRows& rows,
                             const std::vector<double>& weights) {
  std::vector<double> sums(Cells(domain, scope));
  const std::vector<int32_t> cells = CellsOfRows(domain, scope, rows);
  for (size_t row = 0; row < cells.size(); ++row) sums[cells[row]] += weights[row];
  return sums;
}

template <typename A, typename B>
double Distance(const A& a, const B& b) {
  EXPECT_EQ(a.size(), b.size());
  double distance = 0;
  for (size_t i = 0; i < a.size(); ++i) distance += std::abs(a[i] - b[i]);
  return distance;
}

TEST(JunctionTreeTest, MarginalsAndGradientsMatchBruteForce) {
  const Domain domain = SmallDomain();
  const CodedRows rows = EveryRow(domain);
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const std::vector<Factor> factors = RandomFactors(domain, 1 + seed / 2, dice);
    std::vector<Scope> scopes;
    for (const Factor& factor : factors) scopes.push_back(factor.scope);
    JunctionTree tree(domain, scopes);
    for (int f = 0; f < factors.size(); ++f) {
      std::ranges::transform(factors[f].logs, tree.values(f).begin(), expf);
    }
    tree.Infer();
    const std::vector<double> joint = Joint(domain, factors);
    std::vector<Factor> slopes = factors;
    for (int f = 0; f < factors.size(); ++f) {
      EXPECT_LT(Distance(tree.values(f), Marginal(domain, scopes[f], rows, joint)), 1e-5);
      slopes[f].logs = RandomValues(slopes[f].logs.size(), dice);
      std::ranges::copy(slopes[f].logs, tree.slopes(f).begin());
    }

    tree.Differentiate();
    std::vector<double> pull = SumAtRows(domain, slopes);
    const double mean = std::inner_product(pull.begin(), pull.end(), joint.begin(), 0.0);
    for (size_t row = 0; row < pull.size(); ++row) pull[row] = joint[row] * (pull[row] - mean);
    for (int f = 0; f < factors.size(); ++f) {
      EXPECT_LT(Distance(tree.slopes(f), Marginal(domain, scopes[f], rows, pull)), 1e-4);
    }
  }
}

TEST(JunctionTreeTest, ConditionalsMultiplyToTheJoint) {
  const Domain domain = SmallDomain();
  const CodedRows rows = EveryRow(domain);
  for (int seed = 0; seed < 20; ++seed) {
    Dice dice(seed);
    const std::vector<Factor> factors = RandomFactors(domain, seed, dice);
    std::vector<double> product(rows[0].size(), 1);
    for (const Conditional& step : Conditionals(domain, factors)) {
      const std::vector<int32_t> cells = CellsOfRows(domain, Join(step.given, {step.axis}), rows);
      for (size_t row = 0; row < cells.size(); ++row) product[row] *= step.chances[cells[row]];
    }
    EXPECT_LT(Distance(product, Joint(domain, factors)), 1e-5) << seed;
  }
}

TEST(JunctionTreeTest, CoarseFactorsDoNotWidenFineTables) {
  const Domain domain(6, Ladder(100, {{0, 50}}));
  Interactions interactions(domain);
  for (int a = 0; a < 6; ++a) {
    for (int b = 0; b < a; ++b) interactions.Add({{b, 0}, {a, 0}});
  }
  EXPECT_LE(interactions.CellsWith({}), 6 * 100 + 128);
}

TEST(FitTest, RecoversAModelFromItsExactTables) {
  const Domain domain = SmallDomain();
  const CodedRows rows = EveryRow(domain);
  Dice dice(3);
  const std::vector<Factor> truth = RandomFactors(domain, 8, dice);
  const std::vector<double> joint = Joint(domain, truth);
  std::vector<ColumnShape> shapes;
  for (const Axis axis : Whole(domain)) {
    shapes.push_back({Marginal(domain, {axis}, rows, joint), axis.column == 4 ? 8 : 0, 0.5});
  }
  Fit fit(domain, shapes);
  std::vector<Scope> scopes;
  for (const Axis axis : Whole(domain)) scopes.push_back({axis});
  for (const Factor& factor : truth) scopes.push_back(factor.scope);
  for (const Scope& scope : scopes) {
    std::vector<double> counts = Marginal(domain, scope, rows, joint);
    for (double& count : counts) count *= 1e5;
    fit.Add({scope, counts, 5});
  }
  EXPECT_GT(Distance(Joint(domain, fit.factors()), joint), 0.2);
  Must(fit.Run(1e5, {.iterations = 500}));
  EXPECT_LT(Distance(Joint(domain, fit.factors()), joint), 0.01);
}

TEST(FitTest, RepeatedMeasurementsMergeByPrecision) {
  const Domain domain = {Ladder(2)};
  Fit fit(domain, {{.shares = {0.5, 0.5}}});
  fit.Add({{{0, 0}}, {100, 0}, 3});
  fit.Add({{{0, 0}}, {0, 100}, 4});
  ASSERT_EQ(fit.measurements().size(), 1);
  EXPECT_DOUBLE_EQ(fit.measurements()[0].counts[0], 64);
  EXPECT_DOUBLE_EQ(fit.measurements()[0].noise, 2.4);
}

TEST(RowsTest, BalancedRowsBeatIndependentDraws) {
  constexpr int kRows = 3000;
  const Domain domain = SmallDomain();
  Dice dice(5);
  const std::vector<Factor> factors = RandomFactors(domain, 12, dice);
  const std::vector<Conditional> chain = Conditionals(domain, factors);
  const std::vector<double> joint = Joint(domain, factors), each(kRows, 1.0 / kRows);
  const CodedRows every = EveryRow(domain), balanced = DrawBalanced(domain, chain, kRows, 99, dice);
  const SampleTables weighted(domain, DrawWeighted(domain, chain, 1'000'000, dice));
  double error = 0, independent = 0;
  for (int trial = 0; trial < 50; ++trial) {
    const Scope scope = RandomScope(domain, dice);
    const std::vector<double> exact = Marginal(domain, scope, every, joint);
    error += Distance(Marginal(domain, scope, balanced, each), exact);
    for (const double share : exact)
      independent += 0.8 * std::sqrt(share * (1.001 - share) / kRows);
    EXPECT_LT(Distance(weighted.Shares(scope), exact), 1e-3);
  }
  EXPECT_LT(error, independent / 3);
}

}  // namespace
}  // namespace privsq::synth
