#include "client/fit/design.h"

#include <algorithm>
#include <cmath>

namespace privsq {
namespace {

constexpr size_t kLevelsInAll =
    400;                            // Over all listed columns, since the work grows as their cube.
constexpr double kTrimmed = 0.002;  // The share of rows in each tail that the clamp may reach.
constexpr double kCorrelation = 0.3;  // The prior's size of one between two regressors.

}  // namespace

size_t CellsInTail(const std::vector<double>& counts, double noise, double enough) {
  // Taking some noise from each cell keeps a long run of empty ones from adding up.
  double held = 0;
  for (size_t cell = 0; cell < counts.size(); ++cell) {
    held = std::max(held + counts[cell] - noise / 2, 0.0);
    if (held > std::max(enough, 4 * noise)) return cell;
  }
  return counts.size();
}

Design::Design(const Survey& survey) {
  blocks_.push_back({.parameters = {AddParameter("(intercept)", 1)}});
  const auto listed = std::count_if(survey.histograms.begin(), survey.histograms.end(),
                                    [](const auto& h) { return h.field.listed(); });
  for (const Histogram& histogram : survey.histograms) {
    if (histogram.field.listed()) {
      AddLevels(histogram, std::max<size_t>(kLevelsInAll / listed, 8));
    } else {
      AddNumber(histogram, survey.rows);
    }
  }
}

int Design::AddParameter(std::string name, double spread, double centre, double scale) {
  names_.push_back(std::move(name));
  spreads_.push_back(spread);
  centres_.push_back(centre);
  scales_.push_back(scale);
  return static_cast<int>(size()) - 1;
}

void Design::AddNumber(const Histogram& histogram, double rows) {
  const size_t cells = histogram.cells();
  std::vector<double> counts(histogram.counts.begin(), histogram.counts.begin() + cells);
  size_t first = CellsInTail(counts, histogram.noise, kTrimmed * rows);
  size_t end =
      cells - CellsInTail({counts.rbegin(), counts.rend()}, histogram.noise, kTrimmed * rows);
  // Where the noise hides all but one value, the bounds are the only scale.
  if (first + 1 >= end) {
    first = 0;
    end = cells;
  }
  double mass = 0;
  double mean = 0;
  double squares = 0;
  for (size_t cell = first; cell < end; ++cell) {
    const double count = std::max(counts[cell] - histogram.noise / 2, 1e-9);
    const double step = (histogram.low(cell) + histogram.high(cell)) / 2 - mean;
    mass += count;
    mean += step * count / mass;
    squares += count * step * step * (1 - count / mass);
  }
  const double scale = std::max(histogram.high(end - 1) - mean, mean - histogram.low(first));
  if (!(scale > 0)) return;

  const std::string& name = histogram.field.name;
  const Expr number = Coalesce({(Col(name) - mean) * (1 / scale), 0.0});
  const double spread = std::max(std::sqrt(squares / mass) / scale, 0.05);
  blocks_.push_back({.number = number,
                     .clamped = Clamp(number, -1, 1),
                     .parameters = {AddParameter(name, spread, mean, scale)}});
  if (!histogram.field.required && histogram.counts.back() > std::max(3 * histogram.noise, 0.5)) {
    blocks_.push_back({.key = IsNull(Col(name)),
                       .parameters = {-1, AddParameter(name + " is null (vs its mean)", 1)}});
  }
}

// The commonest level is the reference, since every other is measured against it.
void Design::AddLevels(const Histogram& histogram, size_t most) {
  std::vector<int32_t> groups = PoolRare(histogram.counts, 2 * histogram.noise, most);
  std::vector<double> totals = GroupTotals(histogram.counts, groups);
  const auto reference =
      static_cast<int32_t>(std::max_element(totals.begin(), totals.end()) - totals.begin());
  if (totals.back() <= 0.5 && reference + 1 < totals.size()) {  // Levels that no row seems to have.
    totals.pop_back();
    std::replace(groups.begin(), groups.end(), static_cast<int32_t>(totals.size()), reference);
  }
  if (totals.size() < 2) return;

  std::vector<std::string> labels(totals.size());
  for (size_t cell = 0; cell < groups.size(); ++cell) {
    std::string& label = labels[groups[cell]];
    const bool largest =
        histogram.counts[cell] > totals[groups[cell]] / 2 && groups[cell] == reference;
    label = !largest && !label.empty() ? (groups[cell] == reference ? label : "(rare values)")
            : cell < histogram.cells() ? ToString(histogram.field.levels[cell])
                                       : "null";
  }
  Block block{.key = histogram.key().Merged(groups)};
  for (int32_t group = 0; group < totals.size(); ++group) {
    block.parameters.push_back(
        group == reference ? -1
                           : AddParameter(absl::StrCat(histogram.field.name, " = ", labels[group],
                                                       " (vs ", labels[reference], ")"),
                                          1));
  }
  blocks_.push_back(std::move(block));
}

std::vector<Contrast> Design::Contrasts() const {
  std::vector<Contrast> contrasts;
  for (size_t i = 0; i < size(); ++i) {
    contrasts.push_back({names_[i], std::vector<double>(size())});
    contrasts[i].weights[i] = 1 / scales_[i];
    contrasts[0].weights[i] -= centres_[i] / scales_[i];
  }
  return contrasts;
}

Expr Design::Predictor(const std::vector<double>& parameters) const {
  std::vector<Expr> terms;
  for (const Block& block : blocks_) {
    std::vector<double> values;
    for (const int parameter : block.parameters)
      values.push_back(parameter < 0 ? 0 : parameters[parameter]);
    terms.push_back(block.key      ? Lookup({*block.key}, values)
                    : block.number ? values[0] * *block.number
                                   : Expr(values[0]));
  }
  return Total(std::move(terms));
}

absl::Status Design::MeasureGradient(FitRun& run, const Expr& residual, double share,
                                     std::vector<double>& sums,
                                     std::vector<double>& variances) const {
  std::vector<Statistic> statistics;
  for (const Block& block : blocks_) {
    statistics.push_back(Sum(block.clamped ? residual * *block.clamped : residual));
    if (block.key) statistics.back().keys = {*block.key};
  }
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> answers,
                          run.Ask(std::move(statistics), share, "fitting"));
  sums = variances = std::vector<double>(size());
  for (size_t i = 0; i < blocks_.size(); ++i) {
    for (size_t cell = 0; cell < blocks_[i].parameters.size(); ++cell) {
      const int parameter = blocks_[i].parameters[cell];
      if (parameter < 0) continue;
      sums[parameter] = answers[i].values[cell];
      variances[parameter] = answers[i].noise_scale * answers[i].noise_scale;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<NoisyMatrix> Design::MeasureHessian(FitRun& run, const Expr& weight,
                                                   double share) const {
  // A level times itself is the level times the intercept, so that is not measured again.
  std::vector<std::pair<const Block*, const Block*>> pairs;
  std::vector<Statistic> statistics;
  for (const Block& a : blocks_) {
    const Expr weighted = a.clamped ? weight * *a.clamped : weight;
    for (const Block& b : std::span(blocks_).subspan(&a - blocks_.data())) {
      if (&a == &b && a.key) continue;
      pairs.emplace_back(&a, &b);
      Statistic& statistic = statistics.emplace_back(
          Sum(b.clamped ? Expr(ExprNode{.op = Op::kMultiply, .args = {weighted, *b.clamped}})
                        : weighted));
      for (const Block* block : {&a, &b}) {
        if (block->key) statistic.keys.push_back(*block->key);
      }
    }
  }
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> answers,
                          run.Ask(std::move(statistics), share, "fitting"));

  NoisyMatrix hessian{Matrix(size()), Matrix(size())};
  const auto set = [&](size_t i, size_t j, double value, double variance) {
    hessian.values(i, j) = hessian.values(j, i) = value;
    hessian.variances(i, j) = hessian.variances(j, i) = variance;
  };
  for (size_t pair = 0; pair < pairs.size(); ++pair) {
    const auto [a, b] = pairs[pair];
    const double noise = answers[pair].noise_scale;
    const double* value = answers[pair].values.data();
    for (const int i : a->parameters) {
      for (const int j : b->parameters) {
        const double sum = *value++;
        if (i < 0 || j < 0) continue;
        const bool square = i == j || (i == 0 && b->key);
        set(i, j, square ? std::max(sum, noise / 2) : sum, noise * noise);
        if (square) set(j, j, hessian.values(i, j), noise * noise);
      }
    }
  }
  // Where noise drowns a product, it is taken to be what independent regressors would give.
  const Matrix& values = hessian.values;
  for (size_t i = 1; i < size(); ++i) {
    for (size_t j = 1; j < i; ++j) {
      const double variance = hessian.variances(i, j);
      const double independent = values(0, i) * values(0, j) / values(0, 0);
      const double prior = kCorrelation * kCorrelation * values(i, i) * values(j, j);
      const double trust = prior / (prior + variance);
      set(i, j, independent + trust * (values(i, j) - independent), trust * variance);
    }
  }
  return hessian;
}

}  // namespace privsq
