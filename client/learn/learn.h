// Runs a built-in learner by name: the entry point of `privsq learn` and of the Python estimators.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/learn/model.h"
#include "client/oracle/oracle.h"
#include "client/oracle/progress.h"
#include "common/table/table.h"

namespace privsq {

struct LearnRequest {
  std::string learner;
  // A condition; a listed column, for several classes; or for `linear`, a number. Rows where it is
  // missing are unlabelled.
  Expr label = false;
  std::vector<std::string> features;  // If empty, every usable column that `label` does not name.
  Expr filter = true;                 // The rows to learn from.
  Spend spend;                        // A tolerance is per query. The confidence covers the run.
  bool quote_only = false;

  std::optional<double> alpha;  // The excess error to reach, instead of `spend`'s amount.
  int width = 3;                // Of a rule.
  std::string method;           // Forces one variant of the learner.
  bool semi_supervised = false;
  std::optional<Table> public_points;
  Progress progress;
};

struct LearnResult {
  std::optional<Model> model;  // Empty for a quote.
  Cost cost;                   // For a quote, an upper bound.
  Cost remaining;
  std::vector<std::string> notes;  // For people: the variant, the rows it needs, doubts.
};

std::vector<std::string> LearnerNames();
absl::StatusOr<LearnResult> Learn(Oracle& oracle, const LearnRequest& request);

}  // namespace privsq
