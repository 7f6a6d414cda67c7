#include "client/fit/shape.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/fit/shrinkage.h"

namespace privsq {
namespace {

constexpr size_t kMostLevels = 64;
constexpr double kMainScale = 1;  // The prior's size of a main effect, in log-odds.
constexpr double kPairScale = 0.3;
constexpr double kScaleDoubt = 0.7;
constexpr double kPairNeed = 0.6;  // A new pair's, as a share of its columns'.
constexpr double kSmoothness =
    0.4;  // The share of a column's range over which its effect is alike.
constexpr double kRoughness = 0.02;
constexpr double kMemory = 0.8;  // Old readings fade, since the other terms have moved since.
constexpr double kReach = 1.4;   // Stepping past the mark speeds up fitting correlated columns.
constexpr double kFirstStep = 0.6;
constexpr double kLongestStep = 2;

double Total(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// Neighbouring bins are alike, by a Matern kernel on the mean of their place and their quantile.
// Other bins are independent.
Matrix KernelOf(const Axis& axis) {
  const double rows = std::accumulate(axis.counts.begin(), axis.counts.begin() + axis.ordered, 0.0);
  std::vector<double> places;
  double below = 0;
  for (size_t bin = 0; bin < axis.ordered; below += axis.counts[bin++]) {
    places.push_back(((below + axis.counts[bin] / 2) / rows + (bin + 0.5) / axis.ordered) / 2);
  }
  Matrix kernel(axis.counts.size());
  for (size_t i = 0; i < kernel.size(); ++i) kernel(i, i) = i < axis.ordered ? kRoughness : 1;
  for (size_t i = 0; i < axis.ordered; ++i) {
    for (size_t j = 0; j < axis.ordered; ++j) {
      const double distance = std::abs(places[i] - places[j]) / kSmoothness;
      kernel(i, j) += (1 + distance) * std::exp(-distance);
    }
  }
  return kernel;
}

std::string Short(const Field& field, double value) {
  if (field.type == Type::kNumber || std::abs(value) > 1e15) return absl::StrFormat("%.5g", value);
  return ToString(field.ValueOfRank(static_cast<int64_t>(value)));
}

std::vector<std::string> JoinLabels(const std::vector<std::string>& labels,
                                    const std::vector<int32_t>& groups, bool ordered) {
  std::vector<std::vector<std::string>> members(*std::max_element(groups.begin(), groups.end()) +
                                                1);
  for (size_t i = 0; i < groups.size(); ++i) members[groups[i]].push_back(labels[i]);
  std::vector<std::string> joined;
  for (const std::vector<std::string>& names : members) {
    if (ordered && names.size() > 1) {
      const size_t last_to = names.back().rfind(" to ");
      joined.push_back(
          absl::StrCat(names[0].substr(0, names[0].find(" to ")), " to ",
                       names.back().substr(last_to == std::string::npos ? 0 : last_to + 4)));
    } else if (names.size() > 3) {
      joined.push_back(absl::StrCat(names[0], ", ", names[1], " and ", names.size() - 2, " more"));
    } else {
      joined.push_back(absl::StrJoin(names, ", "));
    }
  }
  return joined;
}

}  // namespace

Axis BinColumn(const Histogram& histogram, int wanted, std::vector<int32_t>& groups) {
  const Field& field = histogram.field;
  std::vector<std::string> labels;
  for (size_t cell = 0; cell < histogram.cells(); ++cell) {
    if (field.listed()) {
      labels.push_back(ToString(field.levels[cell]));
    } else {
      const std::string low = Short(field, histogram.low(cell));
      const std::string high = Short(field, histogram.high(cell));
      labels.push_back(low == high ? low : absl::StrCat(low, " to ", high));
    }
  }
  if (!field.required) labels.emplace_back("null");

  Axis axis{.column = field.name, .key = histogram.key()};
  if (field.listed()) {
    groups = PoolRare(histogram.counts, 1.4 * histogram.noise, kMostLevels);
    axis.key = axis.key.Merged(groups);
  } else {
    groups = MergeNeighbours(std::span(histogram.counts).first(histogram.cells()),
                             2 * histogram.noise, wanted);
    std::vector<Value> edges;
    for (size_t cell = 1; cell < groups.size(); ++cell) {
      if (groups[cell] != groups[cell - 1]) edges.push_back(histogram.edges[cell - 1]);
    }
    axis.ordered = edges.size() + 1;
    axis.key = Key::Bins(Col(field.name), std::move(edges));
    if (!field.required) groups.push_back(groups.back() + 1);
  }
  axis.labels = JoinLabels(labels, groups, !field.listed());
  axis.counts = GroupTotals(histogram.counts, groups);
  for (double& count : axis.counts) count = std::max({count, histogram.noise / 3, 0.5});
  return axis;
}

Shape::Shape(Axis axis, const std::vector<double>& positives, double noise, double base_rate)
    : axes_{std::move(axis)}, counts_(axes_[0].counts) {
  Start(KernelOf(axes_[0]), kMainScale);
  const double curvature = base_rate * (1 - base_rate);
  std::vector<double> readings;
  for (size_t bin = 0; bin < size(); ++bin)
    readings.push_back((positives[bin] / counts_[bin] - base_rate) / curvature);
  Smooth(readings, 1 / (noise * noise), curvature);
}

Shape::Shape(const Shape& first, const Shape& second, int bins)
    : axes_{first.Coarsened(bins), second.Coarsened(bins)} {
  const Matrix rows = KernelOf(axes_[0]);
  const Matrix columns = KernelOf(axes_[1]);
  Matrix kernel(rows.size() * columns.size());
  const size_t width = columns.size();
  const double total = Total(axes_[1].counts);
  for (size_t i = 0; i < kernel.size(); ++i) {
    counts_.push_back(axes_[0].counts[i / width] * axes_[1].counts[i % width] / total);
    for (size_t j = 0; j < kernel.size(); ++j)
      kernel(i, j) = rows(i / width, j / width) * columns(i % width, j % width);
  }
  Start(kernel, kPairScale);
  need_ = kPairNeed * (first.need_ + second.need_) / 2;
}

void Shape::Start(const Matrix& kernel, double scale) {
  prior_ = kernel;
  for (size_t i = 0; i < kernel.size() * kernel.size(); ++i) prior_.data()[i] *= scale * scale;
  scores_ = errors_ = weighted_readings_ = std::vector<double>(counts_.size());
}

// Levels are put in the order of their scores, so that those that act alike share a bin.
Axis Shape::Coarsened(int bins) const {
  const Axis& fine = axes_[0];
  std::vector<size_t> order(fine.ordered > 0 ? fine.ordered : size());
  std::iota(order.begin(), order.end(), 0);
  if (fine.ordered == 0)
    std::sort(order.begin(), order.end(),
              [&](size_t a, size_t b) { return scores_[a] < scores_[b]; });
  std::vector<double> counts;
  for (const size_t bin : order) counts.push_back(counts_[bin]);
  const std::vector<int32_t> merged = MergeNeighbours(counts, Total(counts) / (4 * bins), bins);
  std::vector<int32_t> groups(size(), merged.back() + 1);  // Missing values stay apart.
  for (size_t i = 0; i < order.size(); ++i) groups[order[i]] = merged[i];
  return {fine.column, fine.key.Merged(groups), JoinLabels(fine.labels, groups, fine.ordered > 0),
          GroupTotals(counts_, groups), static_cast<size_t>(merged.back() + 1)};
}

Expr Shape::Score() const {
  std::vector<Key> keys;
  for (const Axis& axis : axes_) keys.push_back(axis.key);
  return Lookup(keys, scores_);
}

Statistic Shape::Residuals(const Expr& residual) const {
  Statistic sums = Sum(residual);
  for (const Axis& axis : axes_) sums.keys.push_back(axis.key);
  return sums;
}

void Shape::Update(const Answer& residuals, double curvature) {
  const double pace = measured() ? 1 : kFirstStep;
  const double precision = 1 / (residuals.noise_scale * residuals.noise_scale);
  precision_ = kMemory * precision_ + precision;
  std::vector<double> readings;
  for (size_t bin = 0; bin < size(); ++bin) {
    const double best = scores_[bin] + kReach * residuals.values[bin] / (curvature * counts_[bin]);
    weighted_readings_[bin] = kMemory * weighted_readings_[bin] + precision * best;
    readings.push_back(weighted_readings_[bin] / precision_);
  }
  const std::vector<double> smooth = Smooth(readings, precision_, curvature);
  for (size_t bin = 0; bin < size(); ++bin) {
    scores_[bin] += std::clamp(pace * (smooth[bin] - scores_[bin]), -kLongestStep, kLongestStep);
  }
}

std::vector<double> Shape::Smooth(const std::vector<double>& readings, double precision,
                                  double curvature) {
  // Divides each reading by its error, from noise and from sampling, and turns to the prior's own
  // axes.
  std::vector<double> errors;
  std::vector<double> whitened;
  for (size_t bin = 0; bin < size(); ++bin) {
    const double weight = curvature * counts_[bin];
    errors.push_back(std::sqrt(1 / (precision * weight * weight) + 0.5 / weight));
    whitened.push_back(readings[bin] / errors[bin]);
  }
  Matrix prior = prior_;
  for (size_t i = 0; i < size(); ++i) {
    for (size_t j = 0; j < size(); ++j) prior(i, j) /= errors[i] * errors[j];
  }
  const Spectrum spectrum = Decompose(prior);
  const Matrix gain = spectrum.WithValues(
      ShrinkageFactors(spectrum.vectors.Transposed() * whitened, spectrum.values, kScaleDoubt));

  std::vector<double> smooth = gain * whitened;
  double passed = 0;  // The loss that noise of variance 1 in the residual sums would cause.
  for (size_t i = 0; i < size(); ++i) {
    smooth[i] *= errors[i];
    errors_[i] = errors[i] * std::sqrt(std::max(gain(i, i), 0.0));
    for (size_t j = 0; j < size(); ++j)
      passed += counts_[i] * std::pow(gain(i, j) * errors[i] / (errors[j] * counts_[j]), 2);
  }
  need_ = std::sqrt(passed);
  const double rows = Total(counts_);
  const double mean = Dot(counts_, smooth) / rows;
  double variance = 0;
  for (size_t bin = 0; bin < size(); ++bin)
    variance += counts_[bin] / rows * std::pow(smooth[bin] - mean, 2);
  importance_ = std::sqrt(variance);
  return smooth;
}

Effect Shape::ToEffect(double slope) const {
  Effect effect;
  for (const Axis& axis : axes_) {
    effect.columns.push_back(axis.column);
    effect.groups.push_back(axis.labels);
  }
  const double rows = Total(counts_);
  const double mean = Dot(counts_, scores_) / rows;
  for (size_t bin = 0; bin < size(); ++bin) {
    effect.scores.push_back(slope * (scores_[bin] - mean));
    effect.errors.push_back(slope * errors_[bin]);
    effect.shares.push_back(counts_[bin] / rows);
  }
  return effect;
}

}  // namespace privsq
