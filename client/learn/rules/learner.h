// What a learner of conditions is. Any that fits here plugs into the reductions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/oracle/aim.h"
#include "client/oracle/oracle.h"
#include "client/oracle/steps.h"

namespace privsq {

struct Hypothesis {
  Expr condition = false;  // Predicts that the label is true. A missing result counts as false.
  // How far its error may be above the best in the class, as a share of all the table's rows.
  double excess = 1;
  std::string assumption;  // About the labels, if `excess` rests on one.
  std::string rule;        // In words, if the condition does not read well.
};

class Learner {
 public:
  virtual ~Learner() = default;

  // Rows where the condition `label` is missing do not count. An accuracy bounds the excess.
  virtual absl::StatusOr<Hypothesis> Learn(Oracle& oracle, const Expr& label,
                                           const Aim& aim) const = 0;

  // A free upper bound on what Learn spends. Unless overridden, it knows only a budget's price.
  virtual absl::StatusOr<Cost> Price(Oracle& oracle, const Expr& label, const Aim& aim) const;
};

// `count` over the labelled rows, with one more key: the label.
Statistic ByLabel(const Statistic& count, const Expr& label);

// Gives each cell of `counts` the score: its rows labelled true, less those labelled false. A
// concept's error is the share labelled true less its score, so the highest score errs least.
std::vector<Candidates> ScoreByAgreement(std::vector<Statistic> counts, const Expr& label);

}  // namespace privsq
