// Two ways to find a concept on which a guess is wrong.
#pragma once

#include <memory>
#include <utility>

#include "client/learn/rules/concept_class.h"
#include "client/learn/rules/learner.h"
#include "client/release/interfaces.h"

namespace privsq {

// Compares every concept of a class that can be listed.
class ClassDistinguisher final : public Distinguisher {
 public:
  explicit ClassDistinguisher(std::shared_ptr<const ConceptClass> concepts)
      : concepts_(std::move(concepts)) {}

  absl::StatusOr<Disagreement> Distinguish(Oracle& data, Oracle& guess,
                                           const Aim& aim) const override;
  absl::StatusOr<Cost> Price(Oracle& data, Oracle& guess, const Aim& aim) const override;

 private:
  std::shared_ptr<const ConceptClass> concepts_;
};

// Runs an agnostic learner twice on the mixture of the table D and the guess D': once to tell the
// table's half, and once to tell the guess's. There a concept f errs on 1/2 -+ (f(D) - f(D')) / 2,
// so a learner of excess a comes within 2 a of the largest gap of each sign. Both gaps are then
// measured, and the larger is returned. If the learner asks m queries, this asks 2 m + 2.
class LearnToDistinguish final : public Distinguisher {
 public:
  explicit LearnToDistinguish(std::shared_ptr<const Learner> learner)
      : learner_(std::move(learner)) {}

  absl::StatusOr<Disagreement> Distinguish(Oracle& data, Oracle& guess,
                                           const Aim& aim) const override;
  absl::StatusOr<Cost> Price(Oracle& data, Oracle& guess, const Aim& aim) const override;

 private:
  std::shared_ptr<const Learner> learner_;
};

}  // namespace privsq
