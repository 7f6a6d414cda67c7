#include "client/learn/setup.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "common/model/program.h"

namespace privsq {
namespace {

// Empty if the column can be used.
absl::string_view Objection(const Field& field, UsableColumns usable) {
  if (usable == UsableColumns::kBounded && !field.bounded()) {
    return field.open() ? "the schema lists no values" : "the schema gives no bounds";
  }
  if (usable == UsableColumns::kOrdered && field.open()) return "free text is used only when named";
  return usable == UsableColumns::kOrdered && !field.ordered() ? "its values have no order" : "";
}

absl::string_view LabelWanted(Model::Task task) {
  switch (task) {
    case Model::Task::kBinary:
      return "a condition, such as \"income = '>50K'\"";
    case Model::Task::kMulticlass:
      return "a column with listed values";
    default:
      return "a number with bounds in the schema";
  }
}

}  // namespace

absl::StatusOr<Model> StartModel(const Dataset& dataset, const LearnRequest& request,
                                 const std::vector<Model::Task>& tasks) {
  Program program(dataset.schema);
  PRIVSQ_RETURN_IF_ERROR(Within("the filter", program.AddCondition(request.filter).status()));
  const absl::StatusOr<Term> label = program.AddTerm(request.label);
  if (!label.ok()) return Within("the label", label.status());
  if (ColumnsOf(request.label).empty()) return BadInput("the label must name a column");

  Model model{.learner = request.learner,
              .dataset = dataset.name,
              .schema = dataset.schema,
              .label = request.label,
              .filter = request.filter};
  const auto allows = [&](Model::Task task) { return absl::c_linear_search(tasks, task); };
  if (allows(Model::Task::kBinary) && label->type == Type::kBoolean) return model;
  if (allows(Model::Task::kMulticlass) && label->levels.size() >= 2) {
    model.task = Model::Task::kMulticlass;
    model.classes = label->levels;
    return model;
  }
  if (allows(Model::Task::kRegression) && label->type != Type::kString &&
      program.AddStatistic(Sum(request.label)).ok()) {
    model.task = Model::Task::kRegression;
    return model;
  }
  std::vector<absl::string_view> wanted;
  for (const Model::Task task : tasks) wanted.push_back(LabelWanted(task));
  return BadInput("the label ", ToString(request.label, 200), " does not suit the ",
                  request.learner, " learner, which takes ", absl::StrJoin(wanted, ", or "));
}

absl::StatusOr<std::vector<int>> ChooseFeatures(const Schema& schema, const LearnRequest& request,
                                                std::vector<std::string>& notes,
                                                UsableColumns usable) {
  std::vector<bool> in_label(schema.fields.size());
  for (const std::string& name : ColumnsOf(request.label)) {
    PRIVSQ_ASSIGN_OR_RETURN(const int column, schema.Find(name));
    in_label[column] = true;
  }
  std::vector<int> features;
  for (const std::string& name : request.features) {
    PRIVSQ_ASSIGN_OR_RETURN(const int column, schema.Find(name));
    const absl::string_view objection =
        in_label[column] ? "the label names it" : Objection(schema.fields[column], usable);
    if (!objection.empty()) return BadInput("\"", name, "\" cannot be a feature: ", objection);
    if (!absl::c_linear_search(features, column)) features.push_back(column);
  }
  if (!features.empty()) return features;

  std::vector<std::string> left_out;
  for (int column = 0; column < schema.fields.size(); ++column) {
    if (in_label[column]) continue;
    const absl::string_view objection = Objection(schema.fields[column], usable);
    if (objection.empty()) {
      features.push_back(column);
    } else {
      left_out.push_back(absl::StrCat(schema.fields[column].name, " (", objection, ")"));
    }
  }
  const std::string list = absl::StrJoin(left_out, ", ");
  if (features.empty()) {
    return BadInput("no column outside the label can be a feature", list.empty() ? "" : ": ", list);
  }
  if (!list.empty()) notes.push_back(absl::StrCat("Not used as features: ", list, "."));
  return features;
}

}  // namespace privsq
