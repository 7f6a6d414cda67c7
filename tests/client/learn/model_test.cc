#include "absl/strings/str_replace.h"
#include "client/learn/effects.h"
#include "client/learn/evaluate.h"
#include "client/learn/model_file.h"
#include "client/learn/predict.h"
#include "client/learn/setup.h"
#include "client/oracle/counting_oracle.h"
#include "tests/client/learn/bit_tables.h"

namespace privsq::testing {
namespace {

// Adds Gaussian noise of a fixed scale, with margins that hold together.
class NoisyOracle final : public Oracle {
 public:
  NoisyOracle(const Table& table, double scale) : exact_(table), scale_(scale) {}
  const Dataset& dataset() const override { return exact_.dataset(); }
  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override {
    QueryReply reply = Must(exact_.Query(request));
    for (Answer& answer : reply.answers) {
      answer = {answer.values, 3.3 * scale_, scale_};
      for (double& value : answer.values) value += std::normal_distribution<>(0, scale_)(random_);
    }
    return reply;
  }

 private:
  TableOracle exact_;
  double scale_;
  std::mt19937_64 random_;
};

class Models : public ::testing::Test {
 protected:
  Models() {
    std::mt19937_64 random(2);
    std::vector<std::vector<Value>> rows;
    for (int i = 0; i < 5000; ++i) {
      const auto x = static_cast<int64_t>(random() % 100);
      const int64_t z = x + static_cast<int64_t>(random() % 61) - 30;
      rows.push_back({x, z, schema_.fields[2].levels[z < 30 ? 0 : z < 70 ? 1 : 2], Value()});
    }
    table_ = Must(Table::FromRows(schema_, rows));
  }

  Model Start(const Expr& label, Model::Task task, std::vector<Expr> outputs) const {
    Model model = Must(
        StartModel(TableOracle(table_).dataset(), {.learner = "test", .label = label}, {task}));
    model.outputs = std::move(outputs);
    return model;
  }
  Model Binary() const {
    return Start(Col("z") > 60, Model::Task::kBinary, {Sigmoid((Col("x") - 60.5) / 10)});
  }
  Model Multiclass() const {
    return Start(Col("c"), Model::Task::kMulticlass,
                 {Sigmoid((30 - Col("x")) / 9), 0.5, Sigmoid((Col("x") - 70) / 9)});
  }

  Schema schema_{
      {{.name = "x",
        .type = Type::kInteger,
        .required = true,
        .minimum = int64_t{0},
        .maximum = int64_t{99}},
       {.name = "z", .type = Type::kInteger, .minimum = int64_t{-30}, .maximum = int64_t{130}},
       {.name = "c", .levels = {std::string("low"), std::string("<b>"), std::string("high")}},
       {.name = "note"}}};
  Table table_;
  EvaluateRequest request_{.spend = Spend::Tolerance(0.01)};
};

TEST_F(Models, SurviveSavingAndRefuseDamage) {
  Model model = Multiclass();
  model.filter = Col("x") > 3;
  model.excess_error = 0.25;
  model.coefficients = {{"x", 1, -INFINITY, INFINITY}};
  model.effects = {{{"c"}, {{"low", "<b>"}}, {0.5, -0.5}, {0.1, 0.1}, {0.4, 0.6}, 1}};
  const std::string text = ModelToText(model);
  const Model loaded = Must(ModelFromText(text));
  EXPECT_EQ(ModelToText(loaded), text);
  EXPECT_EQ(Must(Predict(loaded, table_)).outputs, Must(Predict(model, table_)).outputs);
  EXPECT_FALSE(absl::StrContains(Must(EffectsPage(loaded)), "<b>"));

  const auto with = [&](absl::string_view from, absl::string_view to) {
    return ModelFromText(absl::StrReplaceAll(text, {{from, to}}));
  };
  EXPECT_TRUE(Fails(with("\"version\": 1", "\"version\": 2"), "version 2"));
  EXPECT_TRUE(Fails(with("\"multiclass\"", "\"binary\""), "damaged"));
  EXPECT_TRUE(Fails(with("[0.5,-0.5]", "[0.5]"), "damaged"));
  EXPECT_TRUE(Fails(with("\"outputs\"", "\"gone\""), "damaged"));
  EXPECT_TRUE(Fails(ModelFromText("a,b\n1,2\n"), "not a saved model"));
  EXPECT_TRUE(Fails(ModelFromText("[]"), "not a saved model"));
}

TEST_F(Models, EvaluationMatchesPredictionsInOneQuery) {
  TableOracle exact(table_);
  const Predictions predictions = Must(Predict(Multiclass(), table_));
  std::vector<std::vector<double>> confusion(3, std::vector<double>(3));
  const Cells labels = table_.Read(2, 0, table_.rows());
  for (int64_t row = 0; row < table_.rows(); ++row)
    ++confusion[labels.ranks[row]][predictions.classes[row]];
  EXPECT_NEAR(predictions.outputs[0][0] + predictions.outputs[1][0] + predictions.outputs[2][0], 1,
              1e-12);

  CountingOracle counting(exact);
  const Evaluation several = Must(Evaluate(counting, Multiclass(), request_));
  EXPECT_EQ(counting.requests(), 1);
  for (int i = 0; i < 9; ++i)
    EXPECT_EQ(several.confusion[i / 3][i % 3].value, confusion[i / 3][i % 3]);
  EXPECT_DOUBLE_EQ(several.accuracy->value,
                   (confusion[0][0] + confusion[1][1] + confusion[2][2]) / 5000);
  EXPECT_GT(several.auc->value, 0.8);
  EXPECT_TRUE(absl::StrContains(several.notes.at(0), "trained on"));

  request_.filter = Col("x") < 50;
  const Evaluation regression =
      Must(Evaluate(exact, Start(Col("z"), Model::Task::kRegression, {Col("x")}), request_));
  EXPECT_NEAR(regression.rmse->value, std::sqrt(310), 0.5);
  EXPECT_NEAR(regression.rows.value, 2500, 100);
  EXPECT_TRUE(regression.notes.empty());

  const std::vector<double> shares = SharesOf(
      exact, {Col("x") < 50 && Col("z") > 40, Col("x") < 50 && Col("z") > 40 && Col("x") > 35,
              Col("x") < 50 && Col("z") <= 40, Col("x") <= 35 && Col("z") <= 40});
  const Evaluation rule =
      Must(Evaluate(exact, Start(Col("z") > 40, Model::Task::kBinary, {Col("x") > 35}), request_));
  EXPECT_NEAR(rule.auc->value, (shares[1] / shares[0] + shares[3] / shares[2]) / 2, 1e-9);
  EXPECT_EQ(Must(Evaluate(exact, Start(Col("z") > 40, Model::Task::kBinary, {false}), request_))
                .auc->value,
            0.5);
}

TEST_F(Models, IntervalsCoverTheExactFigures) {
  // The score rises with x, so the exact AUC follows from the counts at each x.
  TableOracle exact(table_);
  const Answer by_x =
      Must(exact.Query({{Count().By(Col("x")).By(IsTrue(Col("z") > 60))}, request_.spend}))
          .answers[0];
  const double auc = AucOf(by_x, 0.05, true).value;
  const double accuracy = 1 - LeastError(exact, {Col("x") > 60}, Col("z") > 60);
  NoisyOracle noisy(table_, 15);
  int covered = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Evaluation found = Must(Evaluate(noisy, Binary(), request_));
    covered += found.auc->low <= auc && auc <= found.auc->high && found.accuracy->low <= accuracy &&
               accuracy <= found.accuracy->high;
    EXPECT_LT(found.auc->high - found.auc->low, 0.15);
  }
  EXPECT_GE(covered, 95);

  request_.filter = Col("x") > 200;
  const Evaluation empty = Must(Evaluate(noisy, Binary(), request_));
  EXPECT_EQ(empty.auc->high - empty.auc->low, 1);
  EXPECT_TRUE(std::isfinite(empty.accuracy->value));
}

TEST_F(Models, SetUpNamesWhatIsWrong) {
  const Dataset dataset = TableOracle(table_).dataset();
  std::vector<std::string> notes;
  EXPECT_EQ(Must(ChooseFeatures(schema_, {.label = Col("z") > 1}, notes)), (std::vector{0, 2}));
  EXPECT_TRUE(absl::StrContains(notes.at(0), "note"));
  EXPECT_TRUE(Fails(ChooseFeatures(schema_, {.label = Col("z") > 1, .features = {"z"}}, notes),
                    "the label names it"));
  EXPECT_TRUE(Fails(StartModel(dataset, {.label = Col("c")}), "takes a condition"));
  EXPECT_TRUE(Fails(StartModel(dataset, {.label = true}), "must name a column"));
}

}  // namespace
}  // namespace privsq::testing
