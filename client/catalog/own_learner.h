// Runs a caller's own learner as the built-in ones run.
#pragma once

#include "client/learn/learn.h"
#include "client/learn/rules/learner.h"

namespace privsq {

// One price, one line in the history, and a model that can be saved, evaluated and applied. The
// request's `learner` is only a name. It may be semi-supervised.
absl::StatusOr<LearnResult> LearnWith(Oracle& oracle, const LearnRequest& request,
                                      const Learner& learner);

}  // namespace privsq
