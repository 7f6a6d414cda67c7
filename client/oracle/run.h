// Runs an algorithm under one price: quoted first, reserved up front, and one line in the history.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "client/oracle/aim.h"
#include "client/oracle/oracle.h"
#include "client/oracle/progress.h"

namespace privsq {

struct RunOptions {
  std::string title;
  bool quote_only = false;
  std::string run_id;  // Makes the run resumable, as `Job` describes.
  Progress progress;   // Told the share of the price that is spent, before each call.
};

// Unless `aim` is a budget, `price` bounds what `body` spends. `body` is given an oracle with Query
// and, if `oracle` has it, Select. Returns what was spent, or for a quote the upper bound.
absl::StatusOr<CloseJobReply> RunAsJob(Oracle& oracle, const Aim& aim, const RunOptions& options,
                                       absl::FunctionRef<absl::StatusOr<Cost>()> price,
                                       absl::FunctionRef<absl::Status(Oracle&)> body);

}  // namespace privsq
