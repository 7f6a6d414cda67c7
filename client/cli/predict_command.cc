// `privsq predict`.

#include <cmath>
#include <cstdio>
#include <deque>

#include "client/cli/command.h"
#include "client/cli/terminal.h"
#include "client/learn/model_file.h"
#include "client/learn/predict.h"
#include "common/load/csv_writer.h"
#include "common/load/load.h"
#include "common/model/files.h"

namespace privsq::cli {
namespace {

std::string ToCsv(const Model& model, const Predictions& predictions) {
  const bool several = model.task == Model::Task::kMulticlass;
  std::vector<Value> line = {std::string("prediction")};
  if (model.task != Model::Task::kRegression) line.emplace_back(std::string("probability"));
  for (const Value& name : model.classes) line.emplace_back("probability of " + ToString(name));
  std::string csv = CsvLine(line);
  // The sigmoid is exact to about eight places.
  const auto rounded = [](double chance) { return std::round(chance * 1e8) / 1e8; };
  for (size_t row = 0; row < predictions.outputs[0].size(); ++row) {
    if (model.task == Model::Task::kRegression) {
      line[0] = predictions.outputs[0][row];
    } else {
      const int32_t best = predictions.classes[row];
      line[0] = several ? model.classes[best] : Value(int64_t{best});
      line[1] = rounded(predictions.outputs[several ? best : 0][row]);
      for (size_t i = 0; i < model.classes.size(); ++i)
        line[2 + i] = rounded(predictions.outputs[i][row]);
    }
    csv += CsvLine(line);
  }
  return csv;
}

class PredictCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("model", &model_, "A file that `learn` saved").Required();
    flags
        .Add("file", &file_,
             "Rows with the model's columns: CSV or Parquet, or - for standard input")
        .Required();
    flags.Add("-o,--out", &out_, "Write the CSV here, and not to standard output")
        .Placeholder("FILE");
    for (const ReadFlag& flag : ReadFlags()) {
      Given& given = read_.emplace_back(Given{&flag});
      const Flag::Target target =
          flag.placeholder.empty() ? Flag::Target(&given.on) : Flag::Target(&given.word);
      flags.Add(absl::StrCat("--", flag.name), target, std::string(flag.help))
          .Placeholder(std::string(flag.placeholder));
    }
  }

  absl::Status Run() override {
    PRIVSQ_ASSIGN_OR_RETURN(const Model model, LoadModel(model_));
    LoadRequest load{.file = file_, .schema = model.schema, .columns = InputColumns(model)};
    for (const Given& given : read_) {
      if (!given.on && given.word.empty()) continue;
      PRIVSQ_RETURN_IF_ERROR(
          Within(absl::StrCat("--", given.flag->name), given.flag->set(given.word, load.options)));
    }
    PRIVSQ_ASSIGN_OR_RETURN(const Loaded loaded, LoadFile(load));
    if (loaded.report.changed_values()) PrintNote(loaded.report.ToString());
    PRIVSQ_ASSIGN_OR_RETURN(const Predictions predictions, Predict(model, loaded.table));
    const std::string csv = ToCsv(model, predictions);
    if (!out_.empty()) return WriteFile(out_, csv);
    if (std::fwrite(csv.data(), 1, csv.size(), stdout) == csv.size()) return absl::OkStatus();
    return absl::InternalError("cannot write to standard output");
  }

 private:
  struct Given {
    const ReadFlag* flag;
    bool on = false;
    std::string word;
  };

  std::string model_;
  std::string file_;
  std::string out_;
  std::deque<Given> read_;
};

const Registration<PredictCommand> kPredict("predict",
                                            "Apply a saved model to your own rows (local and free)",
                                            Section::kLearn,
                                            "privsq predict model.json people.csv");

}  // namespace
}  // namespace privsq::cli
