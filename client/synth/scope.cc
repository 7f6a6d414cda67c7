#include "client/synth/scope.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

namespace privsq::synth {

Ladder::Ladder(int codes, std::vector<std::vector<int32_t>> starts) : starts_(std::move(starts)) {
  std::vector<int32_t>& finest = starts_.emplace_back(codes);
  std::iota(finest.begin(), finest.end(), 0);
  for (std::vector<int32_t>& level : starts_) {
    level.push_back(codes);
    std::vector<int32_t>& group_of = group_of_.emplace_back();
    for (size_t group = 0; group + 1 < level.size(); ++group) {
      group_of.resize(level[group + 1], static_cast<int32_t>(group));
    }
  }
}

std::vector<double> Ladder::Totals(int level, std::span<const double> by_code) const {
  std::vector<double> totals(groups(level));
  for (size_t code = 0; code < by_code.size(); ++code) {
    totals[group_of_[level][code]] += by_code[code];
  }
  return totals;
}

double Cells(const Domain& domain, const Scope& scope) {
  double cells = 1;
  for (const Axis axis : scope) cells *= Groups(domain, axis);
  return cells;
}

int LevelOf(const Scope& scope, int column) {
  const auto found = std::ranges::find(scope, column, &Axis::column);
  return found == scope.end() ? -1 : found->level;
}

bool Covers(const Scope& whole, const Scope& part) {
  return std::ranges::all_of(part,
                             [&](Axis axis) { return LevelOf(whole, axis.column) >= axis.level; });
}

Scope Join(Scope a, const Scope& b) {
  for (const Axis axis : b) {
    const auto found = std::ranges::find(a, axis.column, &Axis::column);
    if (found == a.end()) {
      a.push_back(axis);
    } else {
      found->level = std::max(found->level, axis.level);
    }
  }
  return a;
}

bool Coarsen(const Domain& domain, Scope& scope) {
  Axis& widest = *std::ranges::max_element(
      scope, {}, [&](Axis axis) { return axis.level == 0 ? 0 : Groups(domain, axis); });
  if (widest.level == 0) return false;
  --widest.level;
  return true;
}

std::vector<int32_t> MergeLightest(std::vector<double> masses, int groups, bool last_apart) {
  std::vector<int32_t> starts(masses.size());
  std::iota(starts.begin(), starts.end(), 0);
  while (std::ssize(masses) > groups) {
    size_t lightest = 0;
    double least = std::numeric_limits<double>::infinity();
    for (size_t i = 0; i + 1 < masses.size(); ++i) {
      const bool apart = last_apart && i + 2 == masses.size();
      const double cost = apart ? 10 * masses[i + 1] : masses[i] + masses[i + 1];
      if (cost < least) std::tie(least, lightest) = std::pair(cost, i);
    }
    if (lightest + 2 == masses.size()) last_apart = false;
    masses[lightest] += masses[lightest + 1];
    masses.erase(masses.begin() + lightest + 1);
    starts.erase(starts.begin() + lightest + 1);
  }
  return starts;
}

}  // namespace privsq::synth
