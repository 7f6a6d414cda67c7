#include "client/catalog/rule_learners.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/learn/rules/conjunction_learner.h"
#include "client/learn/rules/decision_list_learner.h"
#include "client/learn/rules/finite_learner.h"
#include "client/learn/rules/noise_tolerant_learner.h"
#include "client/learn/setup.h"
#include "client/oracle/run.h"
#include "client/release/dense_methods.h"
#include "client/release/release_to_learn.h"
#include "client/release/table_releasers.h"
#include "client/synth/adaptive_releaser.h"
#include "common/model/printable.h"

namespace privsq {
namespace {

constexpr int kWidestRule = 16;
constexpr size_t kMostTests = 50'000;
constexpr int kBins = 16;
// The grid that stumps cut at needs no measuring, because so small a class is cheap to choose from.
constexpr int kStumpCells = 500;

// The first is the default.
std::vector<std::string> MethodsOf(const std::string& learner) {
  if (learner == "decision-list") return {"greedy"};
  if (learner == "parity" || learner == "stump")
    return {"exhaustive", "from-release", "from-synthetic"};
  return {"pruned", "exhaustive", "noise-tolerant", "from-release", "from-synthetic"};
}

// A request, checked, with its defaults filled in.
struct RulePlan {
  const Schema& schema;
  std::string learner;
  std::string method;
  int width;

  absl::StatusOr<Binning> PlanBins(const std::vector<int>& features) const {
    if (method == "from-release") return DenseDomain::Plan(schema, features, kBins);
    if (learner == "stump") return Binning(schema, features, 2 * kStumpCells, kStumpCells);
    // A class that is listed whole grows too fast with its tests.
    return Binning(schema, features,
                   method == "exhaustive" || method == "from-synthetic" ? kBins / 2 : kBins);
  }

  absl::StatusOr<std::shared_ptr<Learner>> Build(const Binning& binning,
                                                 const std::vector<int>& features) const {
    std::vector<ColumnTest> tests = ColumnTests(schema, binning);
    if (tests.empty()) return BadInput("the schema allows each feature only one value");
    if (tests.size() > kMostTests) {
      return BadInput("these features have more than ", kMostTests,
                      " values to test; choose fewer");
    }
    const bool any = learner == "disjunction";
    if (method == "greedy") return std::make_shared<DecisionListLearner>(std::move(tests));
    if (method == "noise-tolerant")
      return std::make_shared<NoiseTolerantLearner>(std::move(tests), any);
    const auto conjunctions = std::make_shared<Conjunctions>(schema, tests, width, any);
    if (method == "pruned") return std::make_shared<ConjunctionLearner>(conjunctions);

    std::shared_ptr<const ConceptClass> concepts = conjunctions;
    if (learner == "parity") concepts = std::make_shared<Parities>(schema, std::move(tests), width);
    PRIVSQ_RETURN_IF_ERROR(CheckListable(*concepts));
    if (method == "exhaustive") return std::make_shared<FiniteClassLearner>(concepts);
    if (method == "from-synthetic") {
      std::vector<std::string> columns;
      for (const int feature : features) columns.push_back(schema.fields[feature].name);
      return std::make_shared<ReleaseToLearn>(
          std::make_shared<AdaptiveReleaser>(std::move(columns), width), concepts);
    }
    PRIVSQ_ASSIGN_OR_RETURN(DenseDomain domain, DenseDomain::Create(schema, binning));
    PRIVSQ_ASSIGN_OR_RETURN(auto tables, TablesOf(domain, {.way = width}));
    return std::make_shared<ReleaseToLearn>(
        std::make_shared<MwReleaser>(DenseWorkload{std::move(domain), std::move(tables)}),
        concepts);
  }

  std::string ClassName() const {
    if (learner == "decision-list") return "decision list";
    if (learner == "stump" || method == "noise-tolerant") return learner;
    return absl::StrCat(learner, " of up to ", width, width == 1 ? " test" : " tests");
  }
};

absl::StatusOr<RulePlan> PlanOf(const Schema& schema, const LearnRequest& request) {
  const std::vector<std::string> methods = MethodsOf(request.learner);
  if (!request.method.empty() && std::ranges::find(methods, request.method) == methods.end()) {
    return BadInput("the ", request.learner, " learner has no method ", Quoted(request.method),
                    "; it has ", absl::StrJoin(methods, ", "));
  }
  if (request.width < 1 || request.width > kWidestRule) {
    return BadInput("the width must be from 1 to ", kWidestRule, ", not ", request.width,
                    "; for wider conjunctions, use the noise-tolerant method");
  }
  return RulePlan{schema, request.learner, request.method.empty() ? methods[0] : request.method,
                  request.learner == "stump" ? 1 : request.width};
}

void Describe(const RulePlan& plan, const Hypothesis& found, double confidence, Model& model) {
  model.outputs = {IsTrue(found.condition)};
  model.rule = found.rule.empty() ? ToString(found.condition, 100'000) : found.rule;
  model.excess_error = found.excess;
  model.guarantee = absl::StrFormat(
      "With %g%% confidence, it errs on at most %.2g%% more of the table's rows than the best %s "
      "on the "
      "same thresholds%s.",
      100 * confidence, RoundedUp(100 * found.excess), plan.ClassName(),
      found.assumption.empty() ? "" : ", provided that " + found.assumption);
  if (plan.learner == "decision-list") {
    model.guarantee =
        absl::StrFormat("With %g%% confidence, it errs on at most %.2g%% of the table's rows.",
                        100 * confidence, RoundedUp(100 * found.excess));
  }
  if (found.excess >= 1) {
    model.guarantee = plan.method == "from-synthetic"
                          ? "This method promises nothing about its error; `evaluate` measures it."
                          : "There is too much noise to promise anything about its error.";
  }
}

}  // namespace

absl::StatusOr<LearnResult> LearnRule(Oracle& oracle, const LearnRequest& request) {
  const Dataset dataset = oracle.dataset();
  LearnResult result;
  PRIVSQ_ASSIGN_OR_RETURN(Model model, StartModel(dataset, request));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<int> features,
                          ChooseFeatures(dataset.schema, request, result.notes));
  PRIVSQ_ASSIGN_OR_RETURN(const Aim aim, Aim::Of(request.spend, dataset.guarantee, request.alpha));
  PRIVSQ_ASSIGN_OR_RETURN(const RulePlan plan, PlanOf(dataset.schema, request));
  PRIVSQ_ASSIGN_OR_RETURN(Binning binning, plan.PlanBins(features));
  // Measuring moves the thresholds and nothing else, so every refusal comes before any charge.
  PRIVSQ_ASSIGN_OR_RETURN(std::shared_ptr<Learner> learner, plan.Build(binning, features));
  const Expr label = If(request.filter, request.label, Value());
  const Aim rest = aim.Part(1 - binning.share());

  Hypothesis found;
  const auto price = [&]() -> absl::StatusOr<Cost> {
    PRIVSQ_ASSIGN_OR_RETURN(const Cost bins, binning.Price(oracle, aim));
    PRIVSQ_ASSIGN_OR_RETURN(const Cost run, learner->Price(oracle, label, rest));
    return bins + run;
  };
  const auto run = [&](Oracle& job) -> absl::Status {
    PRIVSQ_RETURN_IF_ERROR(binning.Measure(job, aim));
    PRIVSQ_ASSIGN_OR_RETURN(learner, plan.Build(binning, features));
    PRIVSQ_ASSIGN_OR_RETURN(found, learner->Learn(job, label, rest));
    return absl::OkStatus();
  };
  const RunOptions options{
      absl::StrCat("learn ", request.learner, " of ", ToString(request.label, 100)),
      request.quote_only, "", request.progress};
  PRIVSQ_ASSIGN_OR_RETURN(const CloseJobReply paid, RunAsJob(oracle, aim, options, price, run));
  result.cost = paid.cost;
  result.remaining = paid.remaining;
  if (IsTooSmall(dataset, aim))
    result.notes.emplace_back("The table is too small for this budget to give a useful rule.");
  if (request.quote_only) return result;

  Describe(plan, found, request.spend.confidence, model);
  if (request.alpha && found.excess > *request.alpha * (1 + 1e-6)) {
    result.notes.emplace_back(
        "The run could not show that its excess error is within alpha; see its guarantee.");
  }
  result.model = std::move(model);
  return result;
}

}  // namespace privsq
