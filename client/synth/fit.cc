#include "client/synth/fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "client/synth/lanes.h"
#include "client/synth/lbfgs.h"
#include "common/model/parallel.h"

namespace privsq::synth {
namespace {

constexpr float kLongestMove = 1.5;  // Of a log-potential in one step. Longer ones empty cells.
constexpr double kBacktrack = 0.35;
constexpr int kTries = 12;
constexpr size_t kPatience = 10;
constexpr int64_t kMostMemory = 60;  // In steps.
constexpr size_t kCellsWorthThreads = 20'000;

// The prior's standard deviation of an interaction, or of one column at a coarse level.
float ScaleOf(size_t axes) {
  constexpr float kScales[] = {0.3F, 1.2F, 0.4F, 0.1F};
  return kScales[std::min(axes, std::size(kScales)) - 1];
}

// Expands or reduces `in` along every axis, and sets `out` to `scale` times the result.
void Transform(const std::vector<const Basis*>& bases, bool expand, float scale,
               std::span<const float> in, std::span<float> out) {
  if (in.empty() || out.empty()) return;  // A column with one value has no weights.
  thread_local std::vector<float> buffers[2];
  for (auto& buffer : buffers) {
    buffer.resize(std::max({buffer.size(), in.size() + kLanes, out.size() + kLanes}));
  }
  for (size_t axis = 0; axis < bases.size(); ++axis) {
    const Basis& basis = *bases[axis];
    float* const next = buffers[axis % 2].data();
    const size_t rest = in.size() / (expand ? basis.weights() : basis.groups());
    expand ? basis.Expand(in.data(), rest, next) : basis.Reduce(in.data(), rest, next);
    in = {next, rest * (expand ? basis.groups() : basis.weights())};
  }
  for (size_t i = 0; i < out.size(); ++i) out[i] = scale * in[i];
}

std::vector<float> Moved(std::vector<float> from, double length, std::span<const float> direction) {
  AddScaled(static_cast<float>(length), direction, from);
  return from;
}

}  // namespace

Fit::Fit(const Domain& domain, std::vector<ColumnShape> shapes)
    : domain_(domain), shapes_(std::move(shapes)) {
  for (int column = 0; column < std::ssize(domain); ++column) {
    const Term& term = TermOf({{column, domain[column].finest()}});
    for (size_t i = 0; i < term.weights; ++i) {
      weights_[term.first_weight + i] = term.bases[0]->weights_of_shares()[i] / term.scale;
    }
  }
}

const Basis& Fit::BasisOf(Axis axis, bool alone) {
  return bases_
      .try_emplace({axis, alone}, shapes_[axis.column], domain_[axis.column], axis.level, alone)
      .first->second;
}

Fit::Term& Fit::TermOf(const Scope& scope) {
  const auto [found, added] = term_of_.try_emplace(scope, static_cast<int>(terms_.size()));
  if (!added) return terms_[found->second];
  const bool alone = scope.size() == 1 && scope[0].level == domain_[scope[0].column].finest();
  Term& term = terms_.emplace_back(Term{
      .scope = scope,
      .scale = alone ? static_cast<float>(kOneWayScale) : ScaleOf(scope.size()),
      .first_weight = weights_.size(),
      .first_cell = cells_,
  });
  for (const Axis axis : scope) {
    term.bases.push_back(&BasisOf(axis, alone));
    term.weights *= term.bases.back()->weights();
    term.cells *= term.bases.back()->groups();
  }
  weights_.resize(weights_.size() + term.weights);
  cells_ += term.cells;
  return term;
}

void Fit::Add(const Measurement& measurement) {
  const Scope& scope = measurement.scope;
  for (unsigned members = 1; members + 1 < 1U << scope.size(); ++members) {
    Scope subset;
    for (size_t i = 0; i < scope.size(); ++i) {
      if ((members >> i & 1) != 0) subset.push_back(scope[i]);
    }
    TermOf(subset);
  }
  Term& term = TermOf(scope);
  if (term.measurement < 0) {
    term.measurement = static_cast<int>(measurements_.size());
    measurements_.push_back(measurement);
    return;
  }
  Measurement& held = measurements_[term.measurement];
  const double weight = 1 / (1 + std::pow(measurement.noise / held.noise, 2));
  for (size_t i = 0; i < term.cells; ++i) {
    held.counts[i] += weight * (measurement.counts[i] - held.counts[i]);
  }
  held.noise = measurement.noise * std::sqrt(weight);
}

void Fit::ForEachTerm(absl::FunctionRef<void(int)> visit) const {
  const int tasks = cells_ < kCellsWorthThreads ? 1 : 4 * Workers();
  ParallelFor(tasks, [&](int64_t task, int) {
    for (auto term = static_cast<int>(task); term < std::ssize(terms_); term += tasks) visit(term);
  });
}

std::vector<float> Fit::Expand(std::span<const float> weights) const {
  std::vector<float> logs(cells_);
  ForEachTerm([&](int index) {
    const Term& term = terms_[index];
    Transform(term.bases, /*expand=*/true, term.scale,
              weights.subspan(term.first_weight, term.weights),
              std::span(logs).subspan(term.first_cell, term.cells));
  });
  return logs;
}

// The misfit's curvature along each of a term's weights, if the columns were independent.
std::vector<double> Fit::Curvatures(const Term& term, double rows) {
  double precision = 0;
  for (const Measurement& measurement : measurements_) {
    const auto has_column = [&](Axis axis) { return LevelOf(measurement.scope, axis.column) >= 0; };
    if (!std::ranges::all_of(term.scope, has_column)) continue;
    double seen = std::pow(rows * term.scale / measurement.noise, 2);
    for (const Axis axis : measurement.scope) {
      const int level = LevelOf(term.scope, axis.column);
      if (level >= axis.level) continue;
      seen *= BasisOf(axis, false).concentration();
      if (level >= 0) seen /= BasisOf({axis.column, level}, false).concentration();
    }
    precision += seen;
  }
  std::vector<double> curvatures = {precision};
  for (const Basis* basis : term.bases) {
    std::vector<double> longer;
    for (const double outer : curvatures) {
      for (const float inner : basis->curvatures()) longer.push_back(outer * inner);
    }
    curvatures = std::move(longer);
  }
  return curvatures;
}

// Columns that nearly determine each other need far larger potentials than the prior expects. So
// where the weights that the data decide are larger than 1, the term's scale grows to match.
void Fit::LoosenPrior(Term& term, std::span<const double> curvatures) {
  constexpr double kPriorWeights = 4;
  if (term.scope.size() == 1) return;
  const std::span<float> weights = std::span(weights_).subspan(term.first_weight, term.weights);
  double decided = kPriorWeights;
  for (const double curvature : curvatures) decided += curvature / (1 + curvature);
  const double size = std::sqrt((Dot(weights, weights) + kPriorWeights) / decided);
  const float most = 4 * ScaleOf(term.scope.size());
  const float scale = std::clamp(static_cast<float>(term.scale * size), term.scale, most);
  for (float& weight : weights) weight *= term.scale / scale;
  term.scale = scale;
}

// Also leaves in `tree` all that Gradient needs.
double Fit::Misfit(JunctionTree& tree, std::span<const float> logs, double rows) const {
  ForEachTerm([&](int index) {
    const std::span<float> potentials = tree.values(index);
    const float* const own = &logs[terms_[index].first_cell];
    for (size_t i = 0; i < potentials.size(); ++i) potentials[i] = std::exp(own[i]);
  });
  tree.Infer();
  double misfit = 0;
  for (int index = 0; index < std::ssize(terms_); ++index) {
    const std::span<float> shares = tree.values(index), slopes = tree.slopes(index);
    if (terms_[index].measurement < 0) {
      std::ranges::fill(slopes, 0.0F);
      continue;
    }
    const Measurement& measurement = measurements_[terms_[index].measurement];
    const double precision = 1 / (measurement.noise * measurement.noise);
    for (size_t i = 0; i < shares.size(); ++i) {
      const double gap = rows * shares[i] - measurement.counts[i];
      misfit += gap * gap * precision;
      slopes[i] = static_cast<float>(gap * precision * rows);
    }
  }
  return misfit / 2;
}

std::vector<float> Fit::Gradient(JunctionTree& tree) const {
  tree.Differentiate();
  std::vector<float> gradient(weights_.size());
  ForEachTerm([&](int index) {
    const Term& term = terms_[index];
    Transform(term.bases, /*expand=*/false, term.scale, tree.slopes(index),
              std::span(gradient).subspan(term.first_weight, term.weights));
  });
  AddScaled(1, weights_, gradient);
  return gradient;
}

absl::Status Fit::Run(double rows, const Effort& effort) {
  std::vector<Scope> scopes;
  std::vector<float> scales;
  for (Term& term : terms_) {
    scopes.push_back(term.scope);
    LoosenPrior(term, Curvatures(term, rows));
    // The full inverse would trust independence too far, and the search would stall.
    for (const double curvature : Curvatures(term, rows)) {
      scales.push_back(std::pow(static_cast<float>(1 + curvature), -0.6F));
    }
  }
  JunctionTree tree(domain_, scopes);
  const auto bytes_a_step = static_cast<int64_t>(2 * sizeof(float) * (weights_.size() + 1));
  Lbfgs search(std::move(scales), static_cast<int>(std::clamp<int64_t>(
                                      effort.memory_bytes / bytes_a_step, 3, kMostMemory)));

  std::vector<float> logs = Expand(weights_);
  double misfit = Misfit(tree, logs, rows);
  // A new tree multiplies in another order, which could pass the range of a float.
  for (int tries = 0; !std::isfinite(misfit) && tries < kTries; ++tries) {
    for (float& weight : weights_) weight /= 2;
    logs = Expand(weights_);
    misfit = Misfit(tree, logs, rows);
  }
  std::vector<float> gradient = Gradient(tree);
  std::vector<double> gains = {0};  // So far, after each step.
  for (int step = 0; step < effort.iterations; ++step) {
    PRIVSQ_RETURN_IF_ERROR(Report(effort.progress, 1.0 * step / effort.iterations, "Fitting"));
    std::vector<float> direction = search.Direction(gradient);
    const std::vector<float> moves = Expand(direction);
    const double slope = Dot(gradient, direction);
    const double outward = Dot(weights_, direction), squared = Dot(direction, direction);
    float longest = kLongestMove;
    for (const float move : moves) longest = std::max(longest, std::abs(move));

    double length = kLongestMove / longest, next_misfit = 0, gain = 0;
    int tries = 0;
    for (; slope < 0 && tries < kTries; ++tries, length *= kBacktrack) {
      next_misfit = Misfit(tree, Moved(logs, length, moves), rows);
      gain = misfit - next_misfit - length * (outward + length * squared / 2);
      if (gain >= -1e-4 * length * slope) break;
    }
    if (!(slope < 0) || tries == kTries) {
      if (search.Forget()) continue;
      break;
    }
    misfit = next_misfit;
    AddScaled(static_cast<float>(length), moves, logs);
    for (float& part : direction) part *= static_cast<float>(length);
    AddScaled(1, direction, weights_);
    std::vector<float> next_gradient = Gradient(tree);
    search.Remember(std::move(direction), Moved(next_gradient, -1, gradient));
    gradient = std::move(next_gradient);
    gains.push_back(gains.back() + gain);
    if (gains.size() > kPatience && gains.back() - gains.end()[-1 - kPatience] < effort.enough)
      break;
  }

  Misfit(tree, logs, rows);
  fitted_.assign(measurements_.size(), {});
  for (int index = 0; index < std::ssize(terms_); ++index) {
    if (terms_[index].measurement < 0) continue;
    for (const float share : tree.values(index)) {
      fitted_[terms_[index].measurement].push_back(rows * share);
    }
  }
  return absl::OkStatus();
}

std::vector<Factor> Fit::factors() const {
  const std::vector<float> logs = Expand(weights_);
  std::vector<Factor> factors;
  for (const Term& term : terms_) {
    const auto first = logs.begin() + static_cast<ptrdiff_t>(term.first_cell);
    factors.push_back({term.scope, {first, first + static_cast<ptrdiff_t>(term.cells)}});
  }
  return factors;
}

}  // namespace privsq::synth
