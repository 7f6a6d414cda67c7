// How a batch of statistics will be answered, and at what price. Sees public facts only.
#pragma once

#include <memory>

#include "common/model/calls.h"

namespace privsq {

// Cheap to copy.
class QueryPlan {
 public:
  // Validates everything, and bounds the reply's size and the work.
  static absl::StatusOr<QueryPlan> Create(const Dataset& dataset, const QueryRequest& request);

  Cost cost() const;
  // The receipt (but for `remaining` and `replayed`), margins and noise scales, with no values.
  QueryReply Quote() const;

  struct State;  // In query_state.h, for the vault.
  const State& state() const { return *state_; }

 private:
  explicit QueryPlan(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace privsq
