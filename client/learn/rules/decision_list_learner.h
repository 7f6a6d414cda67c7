// Learns a decision list: "if this literal then a label, else if that one then a label, ...".
#pragma once

#include <utility>
#include <vector>

#include "client/learn/rules/column_tests.h"
#include "client/learn/rules/learner.h"

namespace privsq {

// Each round chooses the literal and label that score best on the rows not yet covered, where a row
// labelled rightly counts 1 and one labelled wrongly counts -w.
//
// For an accuracy a, w is 4 / a and there are up to T + 1 rounds for T tests. If some list labels
// every row rightly, its first unused rule makes no mistake, so every choice scores nearly 0 or
// more, and the error is at most a. Otherwise the rounds follow from the aim, and w falls
// towards 1. Either way the list's error is measured at the end, and that bounds the excess on any
// labels.
class DecisionListLearner final : public Learner {
 public:
  explicit DecisionListLearner(std::vector<ColumnTest> tests) : tests_(std::move(tests)) {}

  absl::StatusOr<Hypothesis> Learn(Oracle& oracle, const Expr& label,
                                   const Aim& aim) const override;
  absl::StatusOr<Cost> Price(Oracle& oracle, const Expr& label, const Aim& aim) const override;

 private:
  std::vector<ColumnTest> tests_;
};

}  // namespace privsq
