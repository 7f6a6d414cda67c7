// `conjunction`, `disjunction`, `parity`, `stump` and `decision-list`, from a user's request.
#pragma once

#include "client/learn/learn.h"

namespace privsq {

absl::StatusOr<LearnResult> LearnRule(Oracle& oracle, const LearnRequest& request);

}  // namespace privsq
