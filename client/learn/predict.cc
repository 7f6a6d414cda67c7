#include "client/learn/predict.h"

#include <utility>

#include "common/model/program.h"
#include "common/scan/scan.h"

namespace privsq {

std::vector<std::string> InputColumns(const Model& model) {
  return ColumnsOf(Total(model.outputs));
}

std::vector<Expr> Chances(const Model& model) {
  if (model.task != Model::Task::kMulticlass) return model.outputs;
  const Expr total = Total(model.outputs);
  std::vector<Expr> chances;
  for (const Expr& output : model.outputs) {
    chances.push_back(
        Clamp(Coalesce({output / total, 1.0 / static_cast<double>(model.outputs.size())}), 0, 1));
  }
  return chances;
}

Expr PredictedClass(const Model& model) {
  if (model.task != Model::Task::kMulticlass) return IsTrue(model.outputs[0] >= 0.5);
  const Expr best = Greatest(model.outputs);
  std::vector<Expr> firsts;
  for (size_t i = 0; i < model.outputs.size(); ++i) {
    firsts.push_back(If(model.outputs[i] >= best, i, model.outputs.size() - 1));
  }
  return Least(std::move(firsts));
}

absl::Status CheckInputs(const Model& model, const Schema& schema) {
  for (const std::string& name : InputColumns(model)) {
    PRIVSQ_ASSIGN_OR_RETURN(const int known, model.schema.Find(name));
    PRIVSQ_ASSIGN_OR_RETURN(const int given, schema.Find(name));
    // A model's lookup tables run over its schema's groups, so other levels would misread them.
    const Field& field = model.schema.fields[known];
    if (field.type != schema.fields[given].type || field.levels != schema.fields[given].levels) {
      return BadInput("the column \"", name,
                      "\" has another type or list of values than in the model");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Predictions> Predict(const Model& model, const Table& table) {
  PRIVSQ_RETURN_IF_ERROR(CheckInputs(model, table.schema()));
  Program program(table.schema());
  Predictions predictions;
  for (const Expr& output : model.outputs) {
    PRIVSQ_ASSIGN_OR_RETURN(const Term term, program.AddTerm(output));
    if (term.missing != kFalseNode)
      return BadInput("the model does not allow missing values in these columns");
    predictions.outputs.push_back(EvaluateNumber(table, program, term.number));
  }
  std::vector<std::vector<double>>& outputs = predictions.outputs;
  if (model.task == Model::Task::kRegression) return predictions;
  predictions.classes.resize(table.rows());
  for (int64_t row = 0; row < table.rows(); ++row) {
    int32_t& best = predictions.classes[row];
    if (model.task == Model::Task::kBinary) {
      best = outputs[0][row] >= 0.5 ? 1 : 0;
      continue;
    }
    double total = 0;
    for (int32_t i = 0; i < outputs.size(); ++i) {
      total += outputs[i][row];
      if (outputs[i][row] > outputs[best][row]) best = i;
    }
    for (std::vector<double>& chances : outputs) {
      chances[row] = total > 0 ? chances[row] / total : 1.0 / static_cast<double>(outputs.size());
    }
  }
  return predictions;
}

}  // namespace privsq
