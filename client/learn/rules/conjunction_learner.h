// The agnostic learner for conjunctions and disjunctions up to a width.
#pragma once

#include <memory>
#include <utility>

#include "client/learn/rules/concept_class.h"
#include "client/learn/rules/learner.h"

namespace privsq {

struct PruningLimits {
  double listed = 5000;     // A class of at most this many statistics is listed whole.
  size_t pooled = 300'000;  // The most statistics in the last choice.
};

// Measures each test against the label, finds a good rule among the most promising tests, measures
// pairs of tests if the noise allows, and chooses among the rules that those answers cannot show to
// be worse than the good one. If too many are left, it keeps those with the highest bounds, and the
// reported excess grows to cover the rest.
class ConjunctionLearner final : public Learner {
 public:
  explicit ConjunctionLearner(std::shared_ptr<const Conjunctions> concepts,
                              PruningLimits limits = {})
      : concepts_(std::move(concepts)), limits_(limits) {}

  absl::StatusOr<Hypothesis> Learn(Oracle& oracle, const Expr& label,
                                   const Aim& aim) const override;
  absl::StatusOr<Cost> Price(Oracle& oracle, const Expr& label, const Aim& aim) const override;

 private:
  bool ListsWhole() const {
    return concepts_->width() <= 1 || concepts_->ListSize() <= limits_.listed;
  }
  absl::StatusOr<Cost> PriceOfLastChoice(Oracle& oracle, const Expr& label, const Aim& aim) const;
  absl::StatusOr<Aim> PruningAim(Oracle& oracle, const Expr& label, const Aim& aim) const;

  std::shared_ptr<const Conjunctions> concepts_;
  PruningLimits limits_;
};

}  // namespace privsq
