// `privsq evaluate`.

#include "absl/strings/str_format.h"
#include "client/cli/cli.h"
#include "client/learn/evaluate.h"
#include "client/learn/model_file.h"
#include "client/sql/expression.h"
#include "nlohmann/json.hpp"

namespace privsq::cli {
namespace {

std::vector<std::pair<const char*, Figure>> Measures(const Evaluation& evaluation) {
  std::vector<std::pair<const char*, Figure>> measures;
  if (evaluation.accuracy) measures.emplace_back("accuracy", *evaluation.accuracy);
  if (evaluation.auc) measures.emplace_back("auc", *evaluation.auc);
  if (evaluation.rmse) measures.emplace_back("rmse", *evaluation.rmse);
  return measures;
}

Json FigureJson(const Figure& figure) {
  return {{"value", figure.value}, {"low", figure.low}, {"high", figure.high}};
}

void AddTables(const Evaluation& evaluation, Json& report) {
  Json row = Json::object();
  for (const auto& [name, figure] : Measures(evaluation)) row[name] = FigureJson(figure);
  row["rows"] = FigureJson(evaluation.rows);
  report["tables"].push_back(Json::array({row}));
  for (size_t label = 0; label < evaluation.classes.size(); ++label) {
    for (size_t guess = 0; guess < evaluation.classes.size(); ++guess) {
      report["confusion"].push_back({{"label", ToJson(evaluation.classes[label])},
                                     {"prediction", ToJson(evaluation.classes[guess])},
                                     {"rows", FigureJson(evaluation.confusion[label][guess])}});
    }
  }
}

void PrintTables(const Evaluation& evaluation, double confidence) {
  TextTable measures;
  measures.AddColumn("");
  measures.AddColumn("estimate", TextTable::Align::kRight);
  measures.AddColumn(absl::StrFormat("%g%% interval", 100 * confidence));
  for (const auto& [name, figure] : Measures(evaluation)) {
    measures.AddRow({name, absl::StrFormat("%.4g", figure.value),
                     absl::StrFormat("%.4g to %.4g", figure.low, figure.high)});
  }
  const auto range = [](const Figure& rows) {
    return absl::StrFormat("%.0f to %.0f", rows.low, rows.high);
  };
  measures.AddRow({"rows", absl::StrFormat("%.0f", evaluation.rows.value), range(evaluation.rows)});
  measures.Print();
  if (evaluation.classes.empty()) return;

  TextTable confusion;
  confusion.AddColumn("label");
  for (const Value& guess : evaluation.classes)
    confusion.AddColumn("predicted " + ToString(guess), TextTable::Align::kRight);
  for (size_t label = 0; label < evaluation.classes.size(); ++label) {
    std::vector<std::string> cells = {ToString(evaluation.classes[label])};
    for (const Figure& rows : evaluation.confusion[label])
      cells.push_back(absl::StrFormat("%.0f (%s)", rows.value, range(rows)));
    confusion.AddRow(std::move(cells));
  }
  PrintLine();
  confusion.Print();
}

class EvaluateCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("model", &model_, "A file that `learn` saved").Required();
    flags.Add("--where", &where_, "The rows to score it on; by default, those it learned from")
        .Placeholder("SQL");
    spend_.Declare(flags);
    flags.Add("--fresh", &fresh_, "Pay for new noise, even if this was asked before");
    session_.Declare(flags);
    session_.DeclareRelease(flags);
  }

  absl::Status Run() override {
    EvaluateRequest request{.options = {.repeatable = !fresh_, .validate_only = spend_.quote}};
    PRIVSQ_ASSIGN_OR_RETURN(request.spend, spend_.ToSpend());
    PRIVSQ_ASSIGN_OR_RETURN(const Model model, LoadModel(model_));
    PRIVSQ_RETURN_IF_ERROR(session_.Connect(model.dataset));
    if (!where_.empty()) {
      const absl::StatusOr<Expr> filter =
          ParseSqlCondition(session_.oracle().dataset().schema, where_);
      if (!filter.ok()) return Within("--where", filter.status());
      request.filter = *filter;
    }
    PRIVSQ_ASSIGN_OR_RETURN(const Evaluation evaluation,
                            Evaluate(session_.oracle(), model, request));
    const Receipt& receipt = evaluation.receipt;
    const Charge charge{.cost = receipt.cost,
                        .remaining = receipt.remaining,
                        .quote = spend_.quote,
                        .replayed = receipt.replayed};
    if (session_.json()) {
      Json report = {{"tables", Json::array()}};
      if (!spend_.quote) AddTables(evaluation, report);
      report["notes"] = evaluation.notes;
      session_.AddCharge(charge, report);
      PrintJson(report);
      return absl::OkStatus();
    }
    if (!spend_.quote) PrintTables(evaluation, spend_.confidence);
    PrintNotes(evaluation.notes);
    session_.PrintCharge(charge);
    return absl::OkStatus();
  }

 private:
  std::string model_;
  std::string where_;
  bool fresh_ = false;
  SpendFlags spend_;
  Session session_;
};

const Registration<EvaluateCommand> kEvaluate(
    "evaluate", "Score a saved model on the private rows", Section::kLearn,
    "privsq evaluate model.json --tolerance 0.01\n"
    "privsq evaluate model.json --epsilon 0.1 --where \"age >= 60\"");

}  // namespace
}  // namespace privsq::cli
