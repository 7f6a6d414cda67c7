// Runs a built-in release method by name: the entry point of `privsq release` and of Python.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/oracle/oracle.h"
#include "client/oracle/progress.h"
#include "client/release/release.h"

namespace privsq {

class Learner;

struct WeightedTable {
  std::vector<std::string> columns;
  double weight = 1;
};

struct ReleaseRequest {
  std::string method = "adaptive";
  std::vector<std::string> columns;  // If empty, every column that can be released.

  // The workload: all `way`-way tables, or those of them that hold `target`, or else `tables`.
  int way = 3;
  std::string target;
  std::vector<WeightedTable> tables;

  Spend spend;  // A tolerance is per query. The confidence covers the run.
  bool quote_only = false;
  int64_t memory_bytes = int64_t{500} << 20;
  std::string run_id;  // A run that was interrupted resumes under the same id, and pays once.
  Progress progress;
  // For `from-learner`: releases this learner's class, and not the workload's conjunctions.
  std::shared_ptr<const Learner> learner;
};

struct ReleaseResult {
  std::shared_ptr<const Release> release;  // Null for a quote.
  Cost cost;                               // For a quote, an upper bound.
  Cost remaining;
  std::vector<std::string> notes;  // For people: the guarantee reached, and doubts.
};

std::vector<std::string> ReleaseMethodNames();
absl::StatusOr<ReleaseResult> MakeRelease(Oracle& oracle, const ReleaseRequest& request);

}  // namespace privsq
