// What every learner returns. A model predicts by an expression, so one evaluator serves all of
// them, locally for predictions and on the server for evaluation.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/model/budget.h"
#include "common/model/expr.h"
#include "common/model/schema.h"

namespace privsq {

// One row of a regression table.
struct Coefficient {
  std::string name;
  double value = 0;
  double low = 0;
  double high = 0;
};

// What one column, or a pair, adds to an additive model's score.
struct Effect {
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> groups;  // For each column, its groups' labels.
  std::vector<double> scores;                    // For each cell, with the last column fastest.
  std::vector<double> errors;                    // The standard deviation of each, from noise.
  std::vector<double> shares;                    // Of the rows in each cell, from noisy counts.
  int32_t output = 0;                            // Which of the model's outputs it belongs to.
};

struct Model {
  enum class Task : uint8_t { kBinary, kMulticlass, kRegression };

  std::string learner;
  Task task = Task::kBinary;
  std::string dataset;
  Schema schema;  // The dataset's.
  Expr label = false;
  Expr filter = true;          // The rows that it learned from.
  std::vector<Value> classes;  // For kMulticlass.

  // Never missing. kBinary: one, the chance that the label is true (a rule is a condition).
  // kMulticlass: each class's chance, up to a common factor. kRegression: one, the prediction.
  std::vector<Expr> outputs;

  std::string rule;                    // The model in words, for those that are rules.
  std::string guarantee;               // What the run promises, in words.
  std::optional<double> excess_error;  // Over the best in the class, at the run's confidence.
  std::vector<Coefficient> coefficients;
  std::vector<Effect> effects;
};

}  // namespace privsq
