// An agnostic learner from any release of its class; and parities from released conjunctions.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "client/learn/rules/concept_class.h"
#include "client/learn/rules/learner.h"
#include "client/release/interfaces.h"

namespace privsq {

// Measures each label's share p_b, releases each label's rows D_b, and returns the concept f with
// the highest p_1 f(D_1) - p_0 f(D_0), which is p_1 less its error.
//
// If each of the two terms is known within e_b, the excess is at most 2 (e_0 + e_1). For an
// accuracy 4 a, both releases have accuracy a and the shares are measured within a / 4, so it is at
// most 4 a. A label too rare to release counts as absent, within the same bound. If a release asks
// m queries, this asks 2 m, and at most 4 more for the labels' shares.
class ReleaseToLearn final : public Learner {
 public:
  ReleaseToLearn(std::shared_ptr<const Releaser> releaser,
                 std::shared_ptr<const ConceptClass> concepts)
      : releaser_(std::move(releaser)), concepts_(std::move(concepts)) {}

  absl::StatusOr<Hypothesis> Learn(Oracle& oracle, const Expr& label,
                                   const Aim& aim) const override;
  absl::StatusOr<Cost> Price(Oracle& oracle, const Expr& label, const Aim& aim) const override;

 private:
  std::shared_ptr<const Releaser> releaser_;
  std::shared_ptr<const ConceptClass> concepts_;
};

struct ParityAnswer {
  double even = 0;  // The share of rows where an even number of the conditions hold.
  double error = 0;
};

// Uses only the conjunctions of `conditions`, each known within `error`. The sign (-1)^(how many
// hold) is the sum over subsets T of (-2)^|T| times the conjunction of T, so for k conditions the
// answer is within (3^k - 1) / 2 times that error.
absl::StatusOr<ParityAnswer> ParityFromConjunctions(const Release& release, double error,
                                                    const std::vector<Expr>& conditions);

}  // namespace privsq
