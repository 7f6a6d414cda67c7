// Kearns's learner for conjunctions, or disjunctions, of any width under random label noise.
#pragma once

#include <utility>
#include <vector>

#include "client/learn/rules/column_tests.h"
#include "client/learn/rules/learner.h"

namespace privsq {

// It is not agnostic: the labels must be a conjunction's, each flipped with one unknown chance
// e < 1/2. Then among the rows that fail one of its literals, a share e is labelled true, and among
// those that fail any other literal, more. So it sorts the literals by that share, and chooses
// among the conjunctions of the first few. One Query of four cells a test, and one choice.
//
// With T tests measured within m, the excess is at most 4 m T plus the choice's shortfall: for the
// prefix that the true e defines, each test that is wrongly in or out costs at most 4 m.
class NoiseTolerantLearner final : public Learner {
 public:
  explicit NoiseTolerantLearner(std::vector<ColumnTest> tests, bool disjunctions = false)
      : tests_(std::move(tests)), disjunctions_(disjunctions) {}

  absl::StatusOr<Hypothesis> Learn(Oracle& oracle, const Expr& label,
                                   const Aim& aim) const override;
  absl::StatusOr<Cost> Price(Oracle& oracle, const Expr& label, const Aim& aim) const override;

 private:
  std::vector<Statistic> Tables(const Expr& label) const;
  Aim TablesAim(const Aim& aim) const;

  std::vector<ColumnTest> tests_;
  bool disjunctions_;
};

}  // namespace privsq
