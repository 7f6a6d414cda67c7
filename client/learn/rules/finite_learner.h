// The agnostic learner for any class that can be listed.
#pragma once

#include <memory>
#include <utility>

#include "client/learn/rules/concept_class.h"
#include "client/learn/rules/learner.h"

namespace privsq {

// Makes one call: a Select, or a Query of one signed sum for each concept.
class FiniteClassLearner final : public Learner {
 public:
  explicit FiniteClassLearner(std::shared_ptr<const ConceptClass> concepts)
      : concepts_(std::move(concepts)) {}

  absl::StatusOr<Hypothesis> Learn(Oracle& oracle, const Expr& label,
                                   const Aim& aim) const override;
  absl::StatusOr<Cost> Price(Oracle& oracle, const Expr& label, const Aim& aim) const override;

 private:
  std::shared_ptr<const ConceptClass> concepts_;
};

}  // namespace privsq
