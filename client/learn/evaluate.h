// Scores a model on the private rows, in one charged query.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/learn/auc.h"
#include "client/learn/model.h"
#include "client/oracle/oracle.h"

namespace privsq {

struct EvaluateRequest {
  std::optional<Expr> filter;  // The model's own if absent. Unlabelled rows never count.
  Spend spend;                 // A tolerance is for each count and sum, on the whole table's scale.
  CallOptions options;
};

// For a quote, only the receipt and the notes are set.
struct Evaluation {
  Figure rows;

  // For a classifier.
  std::optional<Figure> accuracy;
  std::optional<Figure> auc;   // With several classes, the mean of each against the rest.
  std::vector<Value> classes;  // False and true, for two.
  std::vector<std::vector<Figure>> confusion;  // Rows by their label, and then by the prediction.

  std::optional<Figure> rmse;  // For a regression.

  Receipt receipt;
  std::vector<std::string> notes;
};

absl::StatusOr<Evaluation> Evaluate(Oracle& oracle, const Model& model,
                                    const EvaluateRequest& request);

}  // namespace privsq
