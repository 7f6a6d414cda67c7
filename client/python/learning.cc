// Learners, models and releases.

#include <nlohmann/json.hpp>

#include "absl/cleanup/cleanup.h"
#include "client/catalog/own_learner.h"
#include "client/catalog/saved_release.h"
#include "client/learn/evaluate.h"
#include "client/learn/learn.h"
#include "client/learn/model_file.h"
#include "client/learn/predict.h"
#include "client/learn/rules/learner.h"
#include "client/python/binding.h"
#include "client/release/methods.h"
#include "client/release/release_oracle.h"
#include "client/synth/adaptive.h"

namespace privsq::python {
namespace {

struct ReleaseHandle {
  std::shared_ptr<const Release> release;
};

// A Python function of an oracle, a label and an allowance that returns a condition. It must not
// outlive `function`.
class PythonLearner final : public Learner {
 public:
  explicit PythonLearner(nb::handle function) : function_(function) {}

  absl::StatusOr<Hypothesis> Learn(Oracle& oracle, const Expr& label,
                                   const Aim& aim) const override {
    Hypothesis hypothesis;
    PRIVSQ_RETURN_IF_ERROR(CallPython([&] {
      const nb::object lent = nb::cast(OracleHandle({&oracle, [](Oracle*) {}}));
      const absl::Cleanup withdraw = [&] { nb::cast<OracleHandle&>(lent).Withdraw(); };
      const nb::object result = function_(lent, Expr(label), Aim(aim));
      hypothesis.condition = ToExpr(oracle.dataset().schema, result[0]);
      hypothesis.excess = nb::cast<double>(result[1]);
    }));
    return hypothesis;
  }

  absl::StatusOr<Cost> Price(Oracle& oracle, const Expr& label, const Aim& aim) const override {
    if (aim.is_budget()) return Learner::Price(oracle, label, aim);
    return BadInput(
        "the price of your own learner is not known beforehand, so give it an epsilon or a rho");
  }

 private:
  nb::handle function_;
};

template <typename T>
T Field(const nb::dict& fields, const char* name) {
  T value;
  if (!nb::try_cast(fields[name], value)) {
    throw nb::type_error(
        absl::StrCat("`", name, "` cannot be ", nb::repr(fields[name]).c_str()).c_str());
  }
  return value;
}

nb::tuple RunLearner(const OracleHandle& oracle, const nb::dict& fields) {
  const Schema& schema = oracle.get().dataset().schema;
  LearnRequest request{.learner = Field<std::string>(fields, "learner"),
                       .label = ToExpr(schema, fields["label"]),
                       .features = Field<std::vector<std::string>>(fields, "features"),
                       .filter = ToExpr(schema, fields["where"]),
                       .spend = Field<Spend>(fields, "spend"),
                       .quote_only = Field<bool>(fields, "quote"),
                       .alpha = Field<std::optional<double>>(fields, "alpha"),
                       .width = Field<int>(fields, "width"),
                       .method = Field<std::string>(fields, "method"),
                       .semi_supervised = Field<bool>(fields, "semi_supervised"),
                       .public_points = Field<std::optional<Table>>(fields, "public_points"),
                       .progress = ProgressOf(fields["progress"])};
  const PythonLearner own(fields["function"]);
  const bool built_in = fields["function"].is_none();
  LearnResult result = oracle.Use(
      [&](Oracle& o) { return built_in ? Learn(o, request) : LearnWith(o, request, own); });
  return nb::make_tuple(std::move(result.model),
                        ReceiptOf(oracle.get(), result.cost, result.remaining, result.notes));
}

Results RunEvaluation(const Model& model, const OracleHandle& oracle, nb::handle where,
                      const AskOptions& options) {
  EvaluateRequest request{.spend = options.spend,
                          .options = {options.request_id, !options.fresh, {}, options.quote}};
  if (!where.is_none()) request.filter = ToExpr(oracle.get().dataset().schema, where);
  const Evaluation evaluation = oracle.Use([&](Oracle& o) { return Evaluate(o, model, request); });
  Results results{.receipt = evaluation.receipt, .notes = evaluation.notes};
  if (results.receipt.replayed) results.receipt.cost = {};
  const std::pair<const char*, std::optional<Figure>> figures[] = {
      {"accuracy", evaluation.accuracy},
      {"auc", evaluation.auc},
      {"rmse", evaluation.rmse},
      {"rows", evaluation.rows}};
  ResultTable& table = results.tables.emplace_back();
  for (const auto& [name, figure] : figures) {
    if (figure)
      table.columns.push_back({name, true, {figure->value}, {figure->low}, {figure->high}});
  }
  return results;
}

nb::tuple RunPrediction(const Model& model, const Table& table) {
  Predictions predictions = Released([&] { return Predict(model, table); });
  nb::list outputs;
  for (std::vector<double>& output : predictions.outputs)
    outputs.append(ToArray(std::move(output)));
  return nb::make_tuple(outputs, ToArray(std::vector<int64_t>(predictions.classes.begin(),
                                                              predictions.classes.end())));
}

nb::tuple RunRelease(const OracleHandle& oracle, const nb::dict& fields) {
  ReleaseRequest request{.method = Field<std::string>(fields, "method"),
                         .columns = Field<std::vector<std::string>>(fields, "columns"),
                         .way = Field<int>(fields, "way"),
                         .target = Field<std::string>(fields, "target"),
                         .spend = Field<Spend>(fields, "spend"),
                         .quote_only = Field<bool>(fields, "quote"),
                         .run_id = Field<std::string>(fields, "run_id"),
                         .progress = ProgressOf(fields["progress"])};
  for (const nb::handle table : fields["tables"]) {
    request.tables.push_back(
        {nb::cast<std::vector<std::string>>(table[0]), nb::cast<double>(table[1])});
  }
  if (!fields["function"].is_none())
    request.learner = std::make_shared<PythonLearner>(fields["function"]);
  const ReleaseResult result = oracle.Use([&](Oracle& o) { return MakeRelease(o, request); });
  return nb::make_tuple(result.release ? nb::cast(ReleaseHandle{result.release}) : nb::none(),
                        ReceiptOf(oracle.get(), result.cost, result.remaining, result.notes));
}

}  // namespace

void BindLearning(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def_static("from_text", [](const std::string& text) { return Check(ModelFromText(text)); })
      .def_static("load", [](const std::string& path) { return Check(LoadModel(path)); })
      .def("text", &ModelToText)
      .def("save",
           [](const Model& model, const std::string& path) { Check(SaveModel(model, path)); })
      .def("summary", [](const Model& model) { return DumpJson(ModelSummary(model)); })
      .def("schema", [](const Model& model) { return SchemaText(model.schema); })
      .def("inputs", &InputColumns)
      .def("predict", &RunPrediction)
      .def("evaluate", &RunEvaluation, nb::arg(), nb::arg().none(), nb::arg());
  nb::class_<ReleaseHandle>(module, "Release")
      .def_static("from_text",
                  [](const std::string& text) {
                    return ReleaseHandle{Released([&] { return ReleaseFromText(text); })};
                  })
      .def_static("load",
                  [](const std::string& path) {
                    return ReleaseHandle{Released([&] { return LoadRelease(path); })};
                  })
      .def("text", [](const ReleaseHandle& self) { return ReleaseToText(*self.release); })
      .def("save",
           [](const ReleaseHandle& self, const std::string& path) {
             Released([&] { return SaveRelease(*self.release, path); });
           })
      .def("size", [](const ReleaseHandle& self) { return self.release->size(); })
      .def("oracle",
           [](const ReleaseHandle& self) {
             return OracleHandle(std::make_shared<ReleaseOracle>(self.release));
           })
      .def("sample",
           [](const ReleaseHandle& self, int64_t rows, uint64_t seed) {
             return Released([&] { return self.release->Sample(rows, seed); });
           })
      .def("report", [](const ReleaseHandle& self, const Table& rows) {
        return Released([&] { return AdaptiveReport(*self.release, rows); });
      });
  module.def("learn", &RunLearner);
  module.def("release", &RunRelease);
  module.def("learner_names", &LearnerNames);
  module.def("release_method_names", &ReleaseMethodNames);
}

}  // namespace privsq::python
