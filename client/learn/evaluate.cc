#include "client/learn/evaluate.h"

#include <algorithm>
#include <cmath>

#include "client/learn/predict.h"
#include "common/model/program.h"

namespace privsq {
namespace {

// Each class's AUC takes a histogram, and more would leave each too little of the budget.
constexpr size_t kMostAucClasses = 12;
// Of the chance of failure, what covers the counts. The rest covers the AUC.
constexpr double kCountsShare = 0.7;

Figure CountOf(const Answer& answer, size_t cell) {
  const double value = answer.values[cell];
  return {std::max(value, 0.0), std::max(value - answer.margin, 0.0),
          std::max(value + answer.margin, 0.0)};
}

Figure ShareOf(const Figure& part, const Figure& rest) {
  const auto share = [](double a, double b, double unknown) {
    return a + b > 0 ? a / (a + b) : unknown;
  };
  return {share(part.value, rest.value, 0.5), share(part.low, rest.high, 0),
          share(part.high, rest.low, 1)};
}

// Bins that are finest where the labels usually mix, within the chances that the model can give.
// More bins reach further into the tails, where each adds the most noise.
absl::StatusOr<Key> ChanceBins(const Schema& schema, const Expr& chance, int bins) {
  PRIVSQ_ASSIGN_OR_RETURN(const ExprType range, TypeOf(schema, chance));
  const auto log_odds = [](double p) {
    return std::log(std::clamp(p, 1e-12, 1.0) / std::clamp(1 - p, 1e-12, 1.0));
  };
  const double low = log_odds(range.low);
  const double high = log_odds(range.high);
  const double spread = std::min(1.3, (high - low) / 6);
  const double centre = std::min(std::max(-0.7, low + 2.5 * spread), high - 2.5 * spread);
  std::vector<Value> edges;
  for (int i = 1; i < bins; ++i) {
    const Value edge =
        1 / (1 + std::exp(-centre - spread * log_odds(static_cast<double>(i) / bins)));
    if (edges.empty() || edges.back() < edge) edges.push_back(edge);
  }
  return Key::Bins(Coalesce({chance, 0.0}), std::move(edges));
}

// The order of rows within a bin is unknown, and each bin adds noise. This balances the two.
int BinsFor(double rows, double noise) {
  return static_cast<int>(
      std::clamp(0.3 * std::pow(std::max(rows, 0.0) / std::max(noise, 1e-3), 2.0 / 3), 4.0, 512.0));
}

absl::Status EvaluateClassifier(Oracle& oracle, const Model& model, const Statistic& rows,
                                QueryRequest request, Evaluation& result) {
  const Dataset& dataset = oracle.dataset();
  const bool binary = model.task == Model::Task::kBinary;
  result.classes = binary ? std::vector<Value>{false, true} : model.classes;
  const size_t classes = result.classes.size();
  const Expr predicted = PredictedClass(model);
  const Key actual = binary ? Key(IsTrue(model.label)) : Key::Listed(model.label, model.classes);
  request.statistics = {rows.By(IsTrue(actual.expr() == predicted * 1)),
                        rows.By(actual).By(predicted)};
  const double failure = 1 - request.spend.confidence;
  request.spend.confidence = 1 - failure * kCountsShare;

  // A rule's score is its prediction, so the confusion table is its histogram.
  PRIVSQ_ASSIGN_OR_RETURN(const ExprType output, TypeOf(dataset.schema, model.outputs[0]));
  const bool rule = binary && output.type == Type::kBoolean;
  const std::vector<Expr> chances =
      rule || classes > kMostAucClasses ? std::vector<Expr>() : Chances(model);
  if (!chances.empty()) {
    // The AUC adds up the noise of many cells.
    if (request.spend.kind == Spend::Kind::kTolerance) request.spend.amount /= 2;
    QueryRequest trial{request.statistics,
                       request.spend,
                       false,
                       {.validate_only = true, .job = request.options.job}};
    PRIVSQ_ASSIGN_OR_RETURN(const QueryReply quote, oracle.Query(trial));
    const int bins = BinsFor(dataset.size.rows / static_cast<double>(chances.size()),
                             quote.answers[1].noise_scale);
    for (size_t i = 0; i < chances.size(); ++i) {
      PRIVSQ_ASSIGN_OR_RETURN(const Key key, ChanceBins(dataset.schema, chances[i], bins));
      request.statistics.push_back(rows.By(key).By(IsTrue(actual.expr() == (binary ? 1 : i))));
    }
  }
  PRIVSQ_ASSIGN_OR_RETURN(QueryReply reply, oracle.Query(request));
  result.receipt = reply.receipt;
  if (request.options.validate_only) return absl::OkStatus();

  const Figure wrong = CountOf(reply.answers[0], 0);
  const Figure right = CountOf(reply.answers[0], 1);
  result.rows = {wrong.value + right.value, wrong.low + right.low, wrong.high + right.high};
  result.accuracy = ShareOf(right, wrong);
  // The schema may rule some predictions out, and they then have no group.
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Value> groups, GroupLabels(dataset.schema, predicted));
  result.confusion.assign(classes, std::vector<Figure>(classes));
  for (size_t label = 0; label < classes; ++label) {
    for (size_t group = 0; group < groups.size(); ++group) {
      result.confusion[label][static_cast<size_t>(AsNumber(groups[group]).value_or(0))] =
          CountOf(reply.answers[1], label * groups.size() + group);
    }
  }
  const double auc_failure = failure * (1 - kCountsShare);
  if (rule) {
    std::swap(reply.answers[1].values[1], reply.answers[1].values[2]);
    result.auc = AucOf(reply.answers[1], auc_failure, /*scores_tie=*/true);
  } else if (chances.empty()) {
    result.notes.push_back(
        absl::StrCat("There is no AUC for more than ", kMostAucClasses, " classes."));
  } else {
    Figure& mean = result.auc.emplace();
    const auto count = static_cast<double>(chances.size());
    for (size_t i = 0; i < chances.size(); ++i) {
      const Figure auc = AucOf(reply.answers[2 + i], auc_failure / count, /*scores_tie=*/false);
      mean = {mean.value + auc.value / count, mean.low + auc.low / count,
              mean.high + auc.high / count};
    }
  }
  return absl::OkStatus();
}

absl::Status EvaluateRegression(Oracle& oracle, const Model& model, const Statistic& rows,
                                QueryRequest request, Evaluation& result) {
  const Expr error = Abs(model.outputs[0] - model.label);
  PRIVSQ_ASSIGN_OR_RETURN(const ExprType range, TypeOf(oracle.dataset().schema, error));
  request.statistics = {rows, {error * error, rows.filter}};
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply reply, oracle.Query(request));
  result.receipt = reply.receipt;
  if (request.options.validate_only) return absl::OkStatus();
  result.rows = CountOf(reply.answers[0], 0);
  const Figure squares = CountOf(reply.answers[1], 0);
  const auto root = [&](double sum, double count, double unknown) {
    return count > 0 ? std::min(std::sqrt(sum / count), range.high) : unknown;
  };
  result.rmse = {root(squares.value, result.rows.value, range.high / 2),
                 root(squares.low, result.rows.high, 0),
                 root(squares.high, result.rows.low, range.high)};
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Evaluation> Evaluate(Oracle& oracle, const Model& model,
                                    const EvaluateRequest& request) {
  PRIVSQ_RETURN_IF_ERROR(request.spend.Validate());
  const Dataset& dataset = oracle.dataset();
  if (const absl::Status fits = CheckInputs(model, dataset.schema); !fits.ok()) {
    return Within(absl::StrCat("the model does not fit \"", dataset.name, "\""), fits);
  }
  Evaluation result;
  if (!request.filter && dataset.name == model.dataset) {
    result.notes.emplace_back(
        "These are the rows that the model was trained on, so it may do worse on others. To hold "
        "rows "
        "out, give `learn` and `evaluate` opposite --where conditions.");
  }
  const Expr labelled = model.task == Model::Task::kMulticlass ? In(model.label, model.classes)
                                                               : !IsNull(model.label);
  const Statistic rows = Count().Where(request.filter.value_or(model.filter)).Where(labelled);
  const auto evaluate =
      model.task == Model::Task::kRegression ? EvaluateRegression : EvaluateClassifier;
  PRIVSQ_RETURN_IF_ERROR(
      evaluate(oracle, model, rows, {.spend = request.spend, .options = request.options}, result));
  return result;
}

}  // namespace privsq
