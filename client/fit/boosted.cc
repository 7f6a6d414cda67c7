// Cyclic boosting on whole histograms. A row is in one bin of a column, so the residual sums of all
// its bins cost as much as one sum. Residuals are clipped to half, which halves the noise.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "client/fit/learners.h"
#include "client/fit/shape.h"
#include "client/learn/setup.h"

namespace privsq {
namespace {

constexpr double kSurveyShare = 0.13;
constexpr double kCalibrationShare = 0.04;
constexpr double kCurvatureShare = 0.015;  // Of each pass.
constexpr double kGrowth = 1.2;            // Of the budget from pass to pass.
constexpr double kCaution = 2;             // Rows in one bin may curve more than the mean.
constexpr double kWorthACall = 1.3;        // Times an even share of a pass.
constexpr double kLargeTable = 200'000;
constexpr double kUsefulSignal = 12;
constexpr double kSignalForPairs = 330;
constexpr size_t kMostColumns = 80;
constexpr size_t kMostClasses = 32;
constexpr int kMostPasses = 10;
constexpr int kMostPairedColumns = 7;
constexpr int kCalibrationRounds = 2;

// Finer bins, more passes and more pairs, as the signal allows.
struct Settings {
  explicit Settings(double signal) {
    const double level = std::log2(signal / 140);
    const auto within = [](double value, int low, int high) {
      return static_cast<int>(std::clamp<double>(value, low, high));
    };
    passes = within(8 + level, 3, kMostPasses);
    resolution = within(24 * std::exp2(level / 2), 8, 128);
    bins = within(8 * std::exp2(level / 2), 3, 64);
    if (signal > kSignalForPairs)
      paired_columns = within(3.5 + std::log2(signal / kSignalForPairs), 2, kMostPairedColumns);
    pair_bins = within(2.7 * std::exp2(level / 4), 2, 10);
  }

  int passes;
  int resolution;
  int bins;
  int paired_columns = 0;
  int pair_bins;
};

// Fits the log-odds of one class against the rest.
class Booster {
 public:
  Booster(FitRun& run, const Settings& settings, const Survey& survey, int label, Expr positive)
      : run_(run), settings_(settings), rows_(survey.rows), positive_(std::move(positive)) {
    const double rate = std::clamp(survey.class_counts[label] / rows_, 1e-3, 1 - 1e-3);
    base_ = std::log(rate / (1 - rate));
    for (const Histogram& histogram : survey.histograms) {
      std::vector<int32_t> groups;
      Axis axis = BinColumn(histogram, settings.bins, groups);
      if (axis.counts.size() < 2) continue;
      const double merged =
          static_cast<double>(groups.size()) / static_cast<double>(axis.counts.size());
      shapes_.emplace_back(
          std::move(axis), GroupTotals(histogram.by_class[label], groups),
          histogram.noise * std::sqrt(merged / static_cast<double>(survey.class_counts.size())),
          rate);
    }
    Rank();
    if (shapes_.size() > kMostColumns) shapes_.erase(shapes_.begin() + kMostColumns, shapes_.end());
  }

  // Adds this class's output and effects to `model`.
  absl::Status Fit(double share, Model& model) {
    const std::vector<double> shares =
        RisingShares(settings_.passes, kGrowth, share * (1 - kCalibrationShare));
    for (int pass = 0; pass < settings_.passes; ++pass) {
      Rank();
      if (pass == settings_.passes * 2 / 5) AddPairs();
      PRIVSQ_RETURN_IF_ERROR(Pass(shares[pass], pass + 1 == settings_.passes));
    }
    for (int round = 0; round < kCalibrationRounds; ++round) {
      PRIVSQ_RETURN_IF_ERROR(Calibrate(share * kCalibrationShare / kCalibrationRounds));
    }
    Rank();
    for (const Shape& shape : shapes_) {
      model.effects.push_back(shape.ToEffect(slope_));
      model.effects.back().output = static_cast<int32_t>(model.outputs.size());
    }
    model.outputs.push_back(Sigmoid(offset_ + slope_ * LogOdds()));
    return absl::OkStatus();
  }

 private:
  void Rank() {
    std::stable_sort(shapes_.begin(), shapes_.end(), [](const Shape& a, const Shape& b) {
      return a.importance() > b.importance();
    });
  }

  // All pairs of the leading columns. Those with nothing to add fade, and their budget with them.
  void AddPairs() {
    const size_t leaders = std::min<size_t>(settings_.paired_columns, shapes_.size());
    for (size_t second = 1; second < leaders; ++second) {
      for (size_t first = 0; first < second; ++first) {
        Shape pair(shapes_[first], shapes_[second], settings_.pair_bins);
        shapes_.push_back(std::move(pair));
      }
    }
  }

  Expr Score() const {
    std::vector<Expr> terms = {base_};
    for (const Shape& shape : shapes_) terms.push_back(shape.Score());
    return Total(std::move(terms));
  }

  // Clipped residuals balance where the odds are 2 sigmoid(score) below even, and the mirror of
  // that above. This has the same slope at 0 and the same asymptotes.
  Expr LogOdds() const {
    const Expr score = Score();
    return score - std::numbers::ln2 * (2 * Sigmoid(score * std::numbers::log2e) - 1);
  }

  absl::Status Pass(double share, bool last) {
    const Expr chance = Sigmoid(Score());
    const Statistic unclipped = Sum(VarianceOf(chance)).Where(Abs(positive_ - chance) <= 0.5);
    PRIVSQ_ASSIGN_OR_RETURN(const auto bend,
                            run_.Ask({unclipped}, share * kCurvatureShare, "boosting"));
    const double curvature =
        kCaution *
        std::clamp(std::max(bend[0].values[0], 2 * bend[0].noise_scale) / rows_, 1e-4, 0.2);

    // Every shape keeps a little, so that one that was misjudged can recover.
    std::vector<double> weights;
    double needs = 0;
    for (const Shape& shape : shapes_)
      needs += weights.emplace_back(std::pow(shape.need(), 0.8) + 1e-30);
    const double even = share * (1 - kCurvatureShare) / static_cast<double>(shapes_.size());
    std::vector<Shape*> due;
    for (size_t i = 0; i < shapes_.size(); ++i) {
      Shape& shape = shapes_[i];
      shape.savings +=
          even * (0.9 * weights[i] / needs * static_cast<double>(shapes_.size()) + 0.1);
      // A minor shape saves up for fewer, better measurements, which spares calls.
      if (last || !shape.measured() || shape.savings >= kWorthACall * even) due.push_back(&shape);
    }
    // On a large table the time goes to computing the score, so two shapes share each scan. Each
    // steps little over half way, so two that move together do not overshoot by much.
    const size_t together = rows_ > kLargeTable ? 2 : 1;
    for (size_t first = 0; first < due.size(); first += together) {
      PRIVSQ_RETURN_IF_ERROR(
          Step(std::span(due).subspan(first, std::min(together, due.size() - first)), curvature));
    }
    return absl::OkStatus();
  }

  absl::Status Step(std::span<Shape*> shapes, double curvature) {
    const Expr residual = Clamp(positive_ - Sigmoid(Score()), -0.5, 0.5);
    std::vector<Statistic> statistics;
    double share = 0;
    for (Shape* shape : shapes) {
      statistics.push_back(shape->Residuals(residual));
      share += std::exchange(shape->savings, 0);
    }
    PRIVSQ_ASSIGN_OR_RETURN(const auto sums, run_.Ask(std::move(statistics), share, "boosting"));
    for (size_t i = 0; i < shapes.size(); ++i) shapes[i]->Update(sums[i], curvature);
    return absl::OkStatus();
  }

  // One Newton step on the offset and slope that make unclipped residuals balance, held back by the
  // noise.
  absl::Status Calibrate(double share) {
    constexpr double kDoubt = 0.3;
    constexpr double kSpan = 3;
    const Expr log_odds = LogOdds();
    const Expr chance = Sigmoid(offset_ + slope_ * log_odds);
    const Expr residual = positive_ - chance;
    const Expr lean = Clamp(log_odds / kSpan, -1, 1);
    const Expr variance = VarianceOf(chance);
    PRIVSQ_ASSIGN_OR_RETURN(const auto sums,
                            run_.Ask({Sum(residual), Sum(residual * lean), Sum(variance),
                                      Sum(variance * lean), Sum(variance * (lean * lean))},
                                     share, "calibrating"));
    Matrix hessian(2);
    hessian(0, 0) = sums[2].values[0];
    hessian(0, 1) = hessian(1, 0) = sums[3].values[0];
    hessian(1, 1) = sums[4].values[0];
    const Spectrum spectrum = Decompose(hessian);
    std::vector<double> inverses;
    for (const double value : spectrum.values) {
      const double bend = std::max(value, 0.0) + sums[2].noise_scale;
      inverses.push_back(
          bend / (bend * bend + (bend + std::pow(sums[0].noise_scale, 2)) / (kDoubt * kDoubt)));
    }
    const std::vector<double> step =
        spectrum.WithValues(inverses) * std::vector{sums[0].values[0], sums[1].values[0]};
    offset_ += std::clamp(step[0], -1.0, 1.0);
    slope_ = std::clamp(slope_ + step[1] / kSpan, slope_ / 2, slope_ * 2);
    return absl::OkStatus();
  }

  FitRun& run_;
  const Settings& settings_;
  double rows_;
  Expr positive_;
  double base_;
  std::vector<Shape> shapes_;
  double offset_ = 0;
  double slope_ = 1;
};

}  // namespace

absl::StatusOr<LearnResult> LearnBoosted(Oracle& oracle, const LearnRequest& request) {
  const Dataset dataset = oracle.dataset();
  PRIVSQ_ASSIGN_OR_RETURN(
      Model model, StartModel(dataset, request, {Model::Task::kBinary, Model::Task::kMulticlass}));
  std::vector<std::string> notes;
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<int> columns,
                          ChooseFeatures(dataset.schema, request, notes));
  const bool binary = model.task == Model::Task::kBinary;
  if (model.classes.size() > kMostClasses) {
    return BadInput("the label has ", model.classes.size(), " classes, and at most ", kMostClasses,
                    " can be learned; merge some");
  }
  if (columns.size() > kMostColumns)
    notes.push_back(absl::StrCat("Only the ", kMostColumns, " most telling columns are fitted."));

  const int classes = binary ? 2 : static_cast<int>(model.classes.size());
  const int outputs = binary ? 1 : classes;
  const auto fitted = static_cast<int64_t>(std::min(columns.size(), kMostColumns));
  const int64_t terms = fitted + kMostPairedColumns * (kMostPairedColumns - 1) / 2;
  const int64_t statistics =
      Survey::kStatisticsEach * std::ssize(columns) +
      outputs * (kMostPasses * (terms + 1) + 5 * int64_t{kCalibrationRounds});
  PRIVSQ_ASSIGN_OR_RETURN(FitRun run, FitRun::Price(oracle, request, statistics));
  const auto parts = static_cast<double>(fitted * outputs);
  PRIVSQ_ASSIGN_OR_RETURN(LearnResult result, run.Quote(parts, kUsefulSignal, std::move(notes)));
  if (request.quote_only) return result;

  PRIVSQ_RETURN_IF_ERROR(run.Open());
  const Settings settings(run.Signal(parts));
  const Key class_key = binary ? Key(IsTrue(request.label)) : Key(request.label);
  PRIVSQ_ASSIGN_OR_RETURN(const Survey survey,
                          TakeSurvey(run, dataset.schema, columns, class_key, classes,
                                     settings.resolution, kSurveyShare));
  for (int output = 0; output < outputs; ++output) {
    Booster booster(run, settings, survey, binary ? 1 : output,
                    IsTrue(binary ? request.label : request.label == Expr(model.classes[output])));
    PRIVSQ_RETURN_IF_ERROR(booster.Fit(run.left() / (outputs - output), model));
  }
  PRIVSQ_RETURN_IF_ERROR(run.Close(result));
  result.model = std::move(model);
  return result;
}

}  // namespace privsq
