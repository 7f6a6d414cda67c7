// How a batch of statistics will be answered, and at what price. Sees public facts only.
// docs/strategies.md describes the choices.
#pragma once

#include <memory>
#include <span>

#include "absl/numeric/int128.h"
#include "common/model/calls.h"

namespace privsq {

class Measurement;
class Program;

// Cheap to copy.
class QueryPlan {
 public:
  // Validates everything, and bounds the reply's size and the work.
  static absl::StatusOr<QueryPlan> Create(const Dataset& dataset, const QueryRequest& request);

  Cost cost() const;
  // The receipt (but for `remaining` and `replayed`), margins and noise scales, with no values.
  QueryReply Quote() const;

  // For the vault: what to release, and the reply that follows from the release.
  const Program& program() const;
  const Measurement& measurement() const;
  QueryReply ReplyFrom(std::span<const absl::int128> noisy) const;

 private:
  struct State;

  explicit QueryPlan(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace privsq
