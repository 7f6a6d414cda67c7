// Generated tables with a feature "x" and a label "y".
#pragma once

#include <functional>
#include <random>
#include <vector>

#include "client/learn/learn.h"
#include "client/oracle/table_oracle.h"
#include "tests/support/status.h"

namespace privsq::testing {

inline constexpr Guarantee kPure{.epsilon = 3};
inline constexpr Guarantee kApproximate{.epsilon = 3, .delta = 1e-9};
inline const Field kWide{
    .name = "x", .type = Type::kInteger, .minimum = int64_t{0}, .maximum = (int64_t{1} << 62) - 1};
inline const Field kText{.name = "x"};
inline constexpr int64_t kTarget = 1'234'567'890'123'456'789;

// Only one row in `labelled_every` keeps its label.
inline Table Generate(const Field& x, int rows, const std::function<Value(std::mt19937_64&)>& draw,
                      const std::function<bool(const Value&)>& label, int labelled_every = 1) {
  std::mt19937_64 word(rows);
  std::vector<std::vector<Value>> cells;
  for (int row = 0; row < rows; ++row) {
    const Value value = draw(word);
    cells.push_back({value, row % labelled_every == 0 ? Value(label(value)) : Value()});
  }
  return Must(Table::FromRows({.fields = {x, {.name = "y", .type = Type::kBoolean}}}, cells));
}

// The point kTarget has a mass of 0.3.
inline Table PointTable(int rows, int labelled_every = 1) {
  return Generate(
      kWide, rows,
      [](auto& word) { return word() % 10 < 3 ? kTarget : static_cast<int64_t>(word() >> 2); },
      [](const Value& x) { return x == Value(kTarget); }, labelled_every);
}

// The rows crowd around the threshold kTarget, which is the hard case.
inline Table ThresholdTable(int rows, int labelled_every = 1) {
  return Generate(
      kWide, rows, [](auto& word) { return kTarget - 300 + static_cast<int64_t>(word() % 1000); },
      [](const Value& x) { return x <= Value(kTarget); }, labelled_every);
}

// The share of all the rows on which the two conditions differ.
inline double Disagreement(const Table& table, const Expr& rule, const Expr& truth = Col("y")) {
  return Must(TableOracle(table).Query({.statistics = {Count().Where(IsTrue(rule) != truth)},
                                        .spend = Spend::Epsilon(1),
                                        .as_shares = true}))
      .answers[0]
      .values[0];
}

inline LearnRequest Asking(const std::string& learner, const std::string& method = "") {
  // Hash rules are drawn afresh in every run, and this makes a bad list rarer than one in a
  // million.
  const Spend spend = Spend::Epsilon(1).WithConfidence(learner == "point" ? 0.999 : 0.95);
  return {.learner = learner, .label = Col("y"), .spend = spend, .method = method};
}

}  // namespace privsq::testing
