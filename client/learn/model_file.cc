#include "client/learn/model_file.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "client/learn/saved_file.h"
#include "common/model/files.h"
#include "common/model/program.h"
#include "nlohmann/json.hpp"

namespace privsq {
namespace {

constexpr int kVersion = 1;
constexpr std::array<const char*, 3> kTasks = {"binary", "multiclass", "regression"};

// JSON writes an infinite number as null.
double NumberOr(const Json& json, double infinite) {
  return json.is_null() ? infinite : json.get<double>();
}

absl::Status CheckEffect(const Effect& effect, size_t outputs) {
  double cells = 1;
  for (const std::vector<std::string>& groups : effect.groups)
    cells *= static_cast<double>(groups.size());
  const auto fits = [&](const std::vector<double>& numbers) {
    return numbers.empty() || static_cast<double>(numbers.size()) == cells;
  };
  if (effect.columns.empty() || effect.columns.size() > 2 ||
      effect.groups.size() != effect.columns.size() || effect.scores.empty() ||
      !fits(effect.scores) || !fits(effect.errors) || !fits(effect.shares) || effect.output < 0 ||
      effect.output >= outputs) {
    return BadInput("an effect's lists do not fit together");
  }
  return absl::OkStatus();
}

absl::Status Check(const Model& model) {
  const bool several = model.task == Model::Task::kMulticlass;
  if (model.outputs.empty() || model.outputs.size() != (several ? model.classes.size() : 1)) {
    return BadInput("it has the wrong number of outputs");
  }
  Program program(model.schema);
  for (const Expr& output : model.outputs) {
    PRIVSQ_ASSIGN_OR_RETURN(const Term term, program.AddTerm(output));
    if (term.type == Type::kString) return BadInput("an output is not a number");
  }
  for (const Effect& effect : model.effects)
    PRIVSQ_RETURN_IF_ERROR(CheckEffect(effect, model.outputs.size()));
  return absl::OkStatus();
}

// Throws where a key is absent or of another type.
absl::StatusOr<Model> Read(const Json& file) {
  Model model{.learner = file.at("learner"), .dataset = file.at("dataset")};
  const auto task = std::ranges::find(kTasks, file.at("task").get<std::string>());
  if (task == kTasks.end()) return BadInput("its task is unknown");
  model.task = static_cast<Model::Task>(task - kTasks.begin());
  PRIVSQ_ASSIGN_OR_RETURN(model.schema, SchemaFromJson(file.at("schema")));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Expr> rows, ExprsFromJson(file.at("label_and_filter")));
  if (rows.size() != 2) return BadInput("it needs one label and one filter");
  model.label = rows[0];
  model.filter = rows[1];
  PRIVSQ_ASSIGN_OR_RETURN(model.outputs, ExprsFromJson(file.at("outputs")));
  PRIVSQ_ASSIGN_OR_RETURN(const ExprType label, TypeOf(model.schema, model.label));
  for (const Json& name : file.at("classes")) {
    PRIVSQ_ASSIGN_OR_RETURN(model.classes.emplace_back(), ValueFromJson(name, label.type));
  }
  model.rule = file.at("rule");
  model.guarantee = file.at("guarantee");
  if (!file.at("excess_error").is_null())
    model.excess_error = file.at("excess_error").get<double>();
  for (const Json& row : file.at("coefficients")) {
    model.coefficients.push_back({row.at("name"), row.at("value"),
                                  NumberOr(row.at("low"), -INFINITY),
                                  NumberOr(row.at("high"), INFINITY)});
  }
  for (const Json& saved : file.at("effects")) {
    Effect& effect = model.effects.emplace_back();
    saved.at("columns").get_to(effect.columns);
    saved.at("groups").get_to(effect.groups);
    saved.at("scores").get_to(effect.scores);
    saved.at("errors").get_to(effect.errors);
    saved.at("shares").get_to(effect.shares);
    saved.at("output").get_to(effect.output);
  }
  PRIVSQ_RETURN_IF_ERROR(Check(model));
  return model;
}

}  // namespace

Json ModelSummary(const Model& model) {
  Json summary = {{"learner", model.learner},
                  {"task", kTasks[static_cast<size_t>(model.task)]},
                  {"dataset", model.dataset},
                  {"label", ToString(model.label)},
                  {"classes", Json::array()},
                  {"rule", model.rule},
                  {"guarantee", model.guarantee},
                  {"excess_error", model.excess_error ? Json(*model.excess_error) : Json()},
                  {"coefficients", Json::array()},
                  {"effects", Json::array()}};
  for (const Value& name : model.classes) summary["classes"].push_back(ToJson(name));
  for (const Coefficient& row : model.coefficients) {
    summary["coefficients"].push_back(
        {{"name", row.name}, {"value", row.value}, {"low", row.low}, {"high", row.high}});
  }
  for (const Effect& effect : model.effects) {
    summary["effects"].push_back({{"columns", effect.columns},
                                  {"output", effect.output},
                                  {"groups", effect.groups},
                                  {"scores", effect.scores},
                                  {"errors", effect.errors},
                                  {"shares", effect.shares}});
  }
  return summary;
}

std::string ModelToText(const Model& model) {
  Json file = NewSavedFile("model", kVersion);
  file.update(ModelSummary(model));
  file["schema"] = ToJson(model.schema);
  file["label_and_filter"] = ToJson(std::vector{model.label, model.filter});
  file["outputs"] = ToJson(model.outputs);
  // One key a line: the head of the file reads well, and long tables stay compact.
  std::string text;
  for (const auto& item : file.items()) {
    absl::StrAppend(&text, text.empty() ? "{\n  \"" : ",\n  \"", item.key(),
                    "\": ", DumpJson(item.value()));
  }
  return text + "\n}\n";
}

absl::StatusOr<Model> ModelFromText(absl::string_view text) {
  PRIVSQ_ASSIGN_OR_RETURN(const Json file, ParseSavedFile(text, "model", kVersion));
  absl::StatusOr<Model> model;
  try {
    model = Read(file);
  } catch (const Json::exception& error) {
    model = BadInput(error.what());
  }
  if (!model.ok()) return Within("this model is damaged", model.status());
  return model;
}

absl::Status SaveModel(const Model& model, const std::filesystem::path& path) {
  return WriteFile(path, ModelToText(model));
}

absl::StatusOr<Model> LoadModel(const std::filesystem::path& path) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  absl::StatusOr<Model> model = ModelFromText(text);
  if (!model.ok()) return Within(path.string(), model.status());
  return model;
}

}  // namespace privsq
