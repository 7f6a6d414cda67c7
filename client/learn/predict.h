// Applies a model to rows that the caller holds. It is local and free.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/learn/model.h"
#include "common/table/table.h"

namespace privsq {

struct Predictions {
  // For each of the model's outputs, one number a row. kBinary: the chance that the label is true.
  // kMulticlass: each class's chance; they total 1. kRegression: the prediction.
  std::vector<std::vector<double>> outputs;
  // For each row: 0 or 1, or an index into the model's classes. Empty for a regression.
  std::vector<int32_t> classes;
};

// The columns that predicting reads.
std::vector<std::string> InputColumns(const Model& model);

// Refuses a schema on which the model would mean something else.
absl::Status CheckInputs(const Model& model, const Schema& schema);

// `table` must hold the input columns, with the fields of the model's schema.
absl::StatusOr<Predictions> Predict(const Model& model, const Table& table);

// The same as expressions, for an oracle to evaluate.
std::vector<Expr> Chances(const Model& model);
Expr PredictedClass(const Model& model);

}  // namespace privsq
