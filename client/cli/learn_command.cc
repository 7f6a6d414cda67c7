// `privsq learn` and `privsq model`.

#include "absl/strings/str_join.h"
#include "client/cli/cli.h"
#include "client/cli/model_output.h"
#include "client/learn/effects.h"
#include "client/learn/learn.h"
#include "client/learn/model_file.h"
#include "client/learn/saved_file.h"
#include "client/learn/setup.h"
#include "client/sql/expression.h"
#include "common/load/load.h"
#include "common/model/files.h"
#include "nlohmann/json.hpp"

namespace privsq::cli {
namespace {

class LearnCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("learner", &request_.learner, absl::StrJoin(LearnerNames(), ", ")).Required();
    flags.Add("--label", &label_, "A SQL condition; or a column, for `linear` or several classes")
        .Placeholder("SQL")
        .Required();
    flags.Add("-o,--out", &out_, "Where to save the model").Placeholder("FILE");
    flags
        .Add("--features", &request_.features,
             "The columns to use; by default, all outside the label")
        .Placeholder("A,B,C");
    flags.Add("--where", &where_, "Learn only from the rows where this is true").Placeholder("SQL");
    spend_.Declare(flags);
    flags.Add("--alpha", &request_.alpha,
              "Instead: pay for an error within this of the class's best");
    flags.Add("--width", &request_.width, "The most tests in a conjunction, disjunction or parity");
    flags.Add("--method", &request_.method,
              "conjunction, disjunction: pruned, exhaustive, noise-tolerant (any width), "
              "from-release, from-synthetic; "
              "parity, stump: exhaustive, from-release, from-synthetic; point: proper, improper, "
              "stable; threshold: "
              "exponential, prefix");
    flags.Add("--semi-supervised", &request_.semi_supervised, "Use the unlabelled rows too");
    flags
        .Add("--public-points", &public_points_, "Public, unlabelled rows, for point and threshold")
        .Placeholder("FILE");
    session_.Declare(flags);
    session_.DeclareRelease(flags);
  }

  absl::Status Run() override {
    if (request_.alpha && spend_.given())
      return BadInput("give --alpha or another amount to spend, not both");
    request_.spend.confidence = spend_.confidence;
    if (!request_.alpha) {
      PRIVSQ_ASSIGN_OR_RETURN(request_.spend, spend_.ToSpend());
    }
    request_.quote_only = spend_.quote;
    if (!out_.empty()) PRIVSQ_RETURN_IF_ERROR(CheckWritable(out_));
    PRIVSQ_RETURN_IF_ERROR(session_.Connect());
    PRIVSQ_RETURN_IF_ERROR(ReadInputs(session_.oracle().dataset().schema));

    ProgressBar bar;
    request_.progress = bar.callback();
    PRIVSQ_ASSIGN_OR_RETURN(const LearnResult result, Learn(session_.oracle(), request_));
    bar.Clear();
    // The model is paid for, so it is shown even if it cannot be saved.
    const absl::Status saved =
        result.model && !out_.empty() ? SaveModel(*result.model, out_) : absl::OkStatus();
    Print(result);
    if (!saved.ok()) PrintLine(ModelToText(*result.model));
    return saved;
  }

 private:
  absl::Status ReadInputs(const Schema& schema) {
    const absl::StatusOr<Expr> label = ParseSqlExpression(schema, label_);
    if (!label.ok()) return Within("--label", label.status());
    request_.label = *label;
    if (!where_.empty()) {
      const absl::StatusOr<Expr> filter = ParseSqlCondition(schema, where_);
      if (!filter.ok()) return Within("--where", filter.status());
      request_.filter = *filter;
    }
    if (public_points_.empty()) return absl::OkStatus();
    std::vector<std::string> notes;
    PRIVSQ_ASSIGN_OR_RETURN(const std::vector<int> features,
                            ChooseFeatures(schema, request_, notes, UsableColumns::kAny));
    LoadRequest load{.file = public_points_, .schema = schema, .allow_missing = true};
    load.columns.emplace();
    for (const int column : features) load.columns->push_back(schema.fields[column].name);
    PRIVSQ_ASSIGN_OR_RETURN(Loaded loaded, LoadFile(load));
    if (loaded.report.changed_values()) PrintNote(loaded.report.ToString());
    request_.public_points = std::move(loaded.table);
    return absl::OkStatus();
  }

  void Print(const LearnResult& result) {
    const Charge charge{result.cost, result.remaining, spend_.quote, spend_.quote};
    if (session_.json()) {
      Json report = {{"model", result.model ? ModelSummary(*result.model) : Json()},
                     {"notes", result.notes}};
      session_.AddCharge(charge, report);
      return PrintJson(report);
    }
    if (result.model) PrintModel(*result.model, /*in_full=*/false);
    // A quote's notes, such as the rows that a method needs, are part of its answer.
    for (const std::string& note : result.notes) (spend_.quote ? PrintLine : PrintNote)(note);
    if (result.model && out_.empty())
      PrintNote("The model was not saved: --out names a file for it.");
    session_.PrintCharge(charge);
  }

  LearnRequest request_;
  std::string label_;
  std::string where_;
  std::string out_;
  std::string public_points_;
  SpendFlags spend_;
  Session session_;
};

class ModelCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("model", &path_, "A file that `learn` saved").Required();
    flags.Add("--plot", &plot_, "Write an HTML page that plots its effects or coefficients")
        .Placeholder("FILE");
    flags.Add("--json", &json_, "Print JSON");
  }

  absl::Status Run() override {
    PRIVSQ_ASSIGN_OR_RETURN(const Model model, LoadModel(path_));
    if (!plot_.empty()) {
      PRIVSQ_ASSIGN_OR_RETURN(const std::string page, EffectsPage(model));
      PRIVSQ_RETURN_IF_ERROR(WriteFile(plot_, page));
    }
    if (json_) {
      PrintJson(ModelSummary(model));
    } else {
      PrintModel(model, /*in_full=*/plot_.empty());
    }
    return absl::OkStatus();
  }

 private:
  std::string path_;
  std::string plot_;
  bool json_ = false;
};

const Registration<LearnCommand> kLearn(
    "learn", "Learn a rule, a classifier or a regression", Section::kLearn,
    "privsq learn boosted --label \"income = '>50K'\" --epsilon 0.5 --out model.json\n"
    "privsq learn conjunction --label \"income = '>50K'\" --width 3 --alpha 0.02 --quote\n"
    "privsq learn linear --label age --features sex,education --epsilon 0.5 --out age.json");
const Registration<ModelCommand> kModel("model", "Print or plot a saved model (local and free)",
                                        Section::kLearn,
                                        "privsq model model.json --plot effects.html");

}  // namespace
}  // namespace privsq::cli
