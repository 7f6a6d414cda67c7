// The first steps of every learner. They read public facts only, so they cost nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/learn/learn.h"

namespace privsq {

// Checks the request's filter, and that its label suits one of `tasks`: a condition for kBinary, a
// listed column for kMulticlass, a bounded number for kRegression. Returns a model with everything
// set but its outputs and its description.
absl::StatusOr<Model> StartModel(const Dataset& dataset, const LearnRequest& request,
                                 const std::vector<Model::Task>& tasks = {Model::Task::kBinary});

enum class UsableColumns : uint8_t {
  kBounded,  // Listed columns, and ordered ones with both bounds.
  kOrdered,  // Ordered columns, with or without bounds.
  kAny,
};

// The indices of the request's features, each once. If it names none, these are the usable columns
// that the label does not name, and a note lists the unusable. Refuses a named feature that is
// unusable or in the label, and an empty result.
absl::StatusOr<std::vector<int>> ChooseFeatures(const Schema& schema, const LearnRequest& request,
                                                std::vector<std::string>& notes,
                                                UsableColumns usable = UsableColumns::kBounded);

}  // namespace privsq
