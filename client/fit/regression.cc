// Logistic and linear regression: both find where the residuals balance against every regressor.

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

#include "absl/strings/str_format.h"
#include "client/fit/learners.h"
#include "client/fit/newton.h"
#include "client/learn/setup.h"
#include "common/model/program.h"

namespace privsq {
namespace {

constexpr double kSurveyShare = 0.1;
constexpr double kUsefulSignal = 30;
constexpr size_t kMostColumns = 200;
constexpr int kMostRounds = 8;
constexpr double kGrowth = 1.6;        // Of the budget from round to round.
constexpr double kInterceptSize = 20;  // Against the other parameters'.

int RoundsFor(double signal) {
  return static_cast<int>(std::clamp(std::log2(signal) - 3, 3.0, double{kMostRounds}));
}

void SetPrior(const Design& design, double size, Newton& newton) {
  newton.prior.clear();
  for (const double spread : design.spreads()) newton.prior.push_back(size / spread);
  newton.prior[0] *= kInterceptSize;
}

absl::StatusOr<std::vector<double>> FitLogistic(FitRun& run, const Design& design,
                                                const Survey& survey, const Expr& label, int rounds,
                                                Newton& newton) {
  constexpr double kHessianShare = 0.3;
  constexpr double kLongestStep = 2;
  newton.bend = 0.3;
  SetPrior(design, 0.5, newton);
  std::vector<double> parameters(design.size());
  parameters[0] = std::log(survey.class_counts[1] / survey.class_counts[0]);

  // The Hessian is measured every other round, ending one round before the last.
  const auto measures_hessian = [rounds](int round) {
    return round == 0 || (rounds - round) % 2 == 0;
  };
  const std::vector<double> shares = RisingShares(rounds, kGrowth, 1);
  double hessian_shares = 0;
  for (int round = 0; round < rounds; ++round)
    hessian_shares += measures_hessian(round) ? std::sqrt(shares[round]) : 0;
  const double budget = run.left();
  for (int round = 0; round < rounds; ++round) {
    const Expr chance = Sigmoid(design.Predictor(parameters));
    if (measures_hessian(round)) {
      const double share = budget * kHessianShare * std::sqrt(shares[round]) / hessian_shares;
      PRIVSQ_ASSIGN_OR_RETURN(newton.hessian,
                              design.MeasureHessian(run, VarianceOf(chance), share));
    }
    Gradient& gradient = newton.gradients.emplace_back(Gradient{.at = parameters});
    PRIVSQ_RETURN_IF_ERROR(design.MeasureGradient(run, IsTrue(label) - chance,
                                                  budget * (1 - kHessianShare) * shares[round],
                                                  gradient.sums, gradient.variances));
    const std::vector<double> next = newton.Estimate(parameters);
    const double pace = std::min(1.0, kLongestStep / newton.Distance(parameters, next));
    for (size_t i = 0; i < next.size(); ++i) parameters[i] += pace * (next[i] - parameters[i]);
  }
  return parameters;
}

struct ResidualScale {
  double clip = 0;      // No more rows lie beyond it than noise would hide.
  double variance = 0;  // Of the clipped residuals.
  double beyond = 0;    // About how many rows do.
};

// From a histogram of the residuals' sizes, in half octaves below `largest`.
absl::StatusOr<ResidualScale> MeasureResiduals(FitRun& run, const Expr& residual, double largest,
                                               int octaves, double share) {
  std::vector<Value> edges;
  for (int step = 2 * octaves; step > 0; --step)
    edges.emplace_back(largest * std::exp2(-step / 2.0));
  PRIVSQ_ASSIGN_OR_RETURN(const auto answers,
                          run.Ask({Count().By(Key::Bins(Abs(residual), edges))}, share, "fitting"));
  const double noise = answers[0].noise_scale;
  const std::vector<double> counts(answers[0].values.begin(),
                                   answers[0].values.begin() + std::ssize(edges) + 1);
  const size_t skipped = CellsInTail({counts.rbegin(), counts.rend()}, noise, 0.5) % counts.size();

  ResidualScale scale{.clip = largest * std::exp2(-static_cast<double>(skipped) / 2),
                      .beyond = skipped > 0 ? noise : 0};
  double rows = 0;
  for (size_t step = skipped; step < counts.size(); ++step) {
    const double count = counts[counts.size() - 1 - step];
    rows += count;
    scale.variance +=
        count * std::pow(largest * std::exp2(-(static_cast<double>(step) + 0.5) / 2), 2);
  }
  const double most = scale.clip * scale.clip;
  scale.variance = rows > 5 * noise
                       ? std::clamp(scale.variance / rows, most * std::min(noise / rows, 1.0), most)
                       : most;
  return scale;
}

absl::StatusOr<std::vector<double>> FitLinear(FitRun& run, const Design& design, const Expr& label,
                                              const ExprType& range, int rounds, Newton& newton) {
  constexpr double kHessianShare = 0.25;
  constexpr double kScaleShare = 0.12;  // Of each round.
  // Regressing the label less a first guess keeps the prior on the intercept harmless.
  std::vector<double> parameters(design.size());
  const double guess = std::clamp(0.0, range.low, range.high);
  PRIVSQ_ASSIGN_OR_RETURN(newton.hessian,
                          design.MeasureHessian(run, 1, run.left() * kHessianShare));

  double largest = std::max(range.high - range.low, 1e-30);
  for (const double share : RisingShares(rounds, kGrowth, run.left())) {
    const bool first = newton.gradients.empty();
    const Expr residual = label - (guess + design.Predictor(parameters));
    PRIVSQ_ASSIGN_OR_RETURN(
        const ResidualScale scale,
        MeasureResiduals(run, residual, largest, first ? 24 : 10, share * kScaleShare));
    largest = 4 * scale.clip;
    newton.dispersion = scale.variance;
    if (first) SetPrior(design, 0.3 * std::sqrt(scale.variance), newton);

    Gradient& gradient = newton.gradients.emplace_back(Gradient{.at = parameters});
    PRIVSQ_RETURN_IF_ERROR(design.MeasureGradient(run, Clamp(residual, -scale.clip, scale.clip),
                                                  share * (1 - kScaleShare), gradient.sums,
                                                  gradient.variances));
    // What the clip cuts off is an error too. The regressors' own clamps make the Hessian a little
    // wrong.
    for (double& variance : gradient.variances)
      variance += std::pow(0.3 * scale.beyond * scale.clip, 2);
    newton.bend = 0.1 / std::sqrt(scale.variance);
    parameters = newton.Estimate(parameters);
  }
  return parameters;
}

std::vector<Coefficient> CoefficientsOf(const Design& design, const std::vector<double>& parameters,
                                        const Posterior& posterior, double confidence) {
  const double deviations = std::numbers::sqrt2 * boost::math::erf_inv(confidence);
  std::vector<Coefficient> coefficients;
  for (const auto& [name, weights] : design.Contrasts()) {
    const double value = Dot(weights, parameters);
    const double middle = Dot(weights, posterior.mean);
    const double margin = deviations * std::sqrt(Dot(weights, posterior.covariance * weights));
    coefficients.push_back(
        {name, value, std::min(middle - margin, value), std::max(middle + margin, value)});
  }
  return coefficients;
}

absl::StatusOr<LearnResult> Regress(Oracle& oracle, const LearnRequest& request, Model::Task task) {
  const Dataset dataset = oracle.dataset();
  PRIVSQ_ASSIGN_OR_RETURN(Model model, StartModel(dataset, request, {task}));
  PRIVSQ_ASSIGN_OR_RETURN(const ExprType range, TypeOf(dataset.schema, request.label));
  std::vector<std::string> notes;
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<int> columns,
                          ChooseFeatures(dataset.schema, request, notes));
  if (columns.size() > kMostColumns)
    return BadInput("a regression takes at most ", kMostColumns, " features; name them");

  const bool logistic = task == Model::Task::kBinary;
  const int64_t blocks = Design::kBlocksEach * std::ssize(columns) + 1;
  const int64_t hessians = logistic ? kMostRounds / 2 + 1 : 1;
  const int64_t statistics = Survey::kStatisticsEach * std::ssize(columns) +
                             kMostRounds * (blocks + 1) + hessians * blocks * (blocks + 1) / 2;
  PRIVSQ_ASSIGN_OR_RETURN(FitRun run, FitRun::Price(oracle, request, statistics));
  const auto parts = static_cast<double>(columns.size() + 1);
  PRIVSQ_ASSIGN_OR_RETURN(LearnResult result, run.Quote(parts, kUsefulSignal, std::move(notes)));
  if (request.quote_only) return result;

  PRIVSQ_RETURN_IF_ERROR(run.Open());
  const double signal = run.Signal(parts);
  const int resolution = static_cast<int>(std::clamp(std::sqrt(signal), 8.0, 48.0));
  const Key classes = logistic ? Key(IsTrue(request.label)) : Key(Expr(0));
  PRIVSQ_ASSIGN_OR_RETURN(const Survey survey,
                          TakeSurvey(run, dataset.schema, columns, classes, logistic ? 2 : 1,
                                     resolution, kSurveyShare));
  const Design design(survey);
  Newton newton;
  PRIVSQ_ASSIGN_OR_RETURN(
      std::vector<double> parameters,
      logistic ? FitLogistic(run, design, survey, request.label, RoundsFor(signal), newton)
               : FitLinear(run, design, request.label, range, RoundsFor(signal), newton));
  PRIVSQ_RETURN_IF_ERROR(run.Close(result));

  Posterior posterior = newton.Uncertainty(parameters);
  if (!logistic) {
    for (std::vector<double>* estimate : {&parameters, &posterior.mean})
      (*estimate)[0] += std::clamp(0.0, range.low, range.high);
  }
  model.coefficients = CoefficientsOf(design, parameters, posterior, request.spend.confidence);
  const Expr predictor = design.Predictor(parameters);
  model.outputs = {logistic ? Sigmoid(predictor) : Clamp(predictor, range.low, range.high)};
  model.guarantee = absl::StrFormat(
      "Each interval covers its coefficient with a chance of about %g%%, counting sampling error "
      "and noise, "
      "if the rows are independent and the model is right.",
      100 * request.spend.confidence);
  result.model = std::move(model);
  return result;
}

}  // namespace

absl::StatusOr<LearnResult> LearnLogistic(Oracle& oracle, const LearnRequest& request) {
  return Regress(oracle, request, Model::Task::kBinary);
}

absl::StatusOr<LearnResult> LearnLinear(Oracle& oracle, const LearnRequest& request) {
  return Regress(oracle, request, Model::Task::kRegression);
}

}  // namespace privsq
