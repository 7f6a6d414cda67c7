#include "client/synth/elimination.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace privsq::synth {
namespace {

// -1 if no level is set.
int FinestOf(uint32_t levels) { return static_cast<int>(std::bit_width(levels)) - 1; }

}  // namespace

Scope Elimination::Separator() const {
  Scope separator = clique;
  separator.front().level = to_level;
  if (to_level < 0) separator.erase(separator.begin());
  return separator;
}

Interactions::Interactions(const Domain& domain) : domain_(&domain) {
  for (const Ladder& ladder : domain) {
    first_node_.push_back(static_cast<int32_t>(cells_.size()));
    in_use_.push_back(1U << ladder.finest());
    for (int level = 0; level <= ladder.finest(); ++level) cells_.push_back(ladder.groups(level));
  }
  met_.assign(cells_.size() * domain.size(), -1);
}

void Interactions::Meet(size_t node, int column, int level) {
  int8_t& met = Met(node, column);
  const Ladder& ladder = (*domain_)[column];
  if (met >= 0) cells_[node] /= ladder.groups(met);
  met = static_cast<int8_t>(level);
  if (met >= 0) cells_[node] *= ladder.groups(met);
}

void Interactions::Add(const Scope& factor) {
  for (const Axis axis : factor) {
    in_use_[axis.column] |= 1U << axis.level;
    const size_t node = Node(axis);
    for (const Axis other : factor) {
      if (other.column != axis.column && Met(node, other.column) < other.level) {
        Meet(node, other.column, other.level);
      }
    }
  }
}

double Interactions::Run(std::vector<Elimination>* steps) {
  constexpr double kGone = std::numeric_limits<double>::infinity();
  const int columns = static_cast<int>(in_use_.size());
  const auto next_clique = [&](int column) {
    return in_use_[column] == 0 ? kGone : cells_[Node({column, FinestOf(in_use_[column])})];
  };
  std::vector<double> cliques(columns);
  for (int column = 0; column < columns; ++column) cliques[column] = next_clique(column);

  double total = 0;
  Elimination step;
  for (;;) {
    const int column = static_cast<int>(std::ranges::min_element(cliques) - cliques.begin());
    if (cliques[column] == kGone) return total;
    total += cliques[column];
    const Axis summed = {column, FinestOf(in_use_[column])};
    in_use_[column] ^= 1U << summed.level;
    step.to_level = FinestOf(in_use_[column]);
    step.clique = {summed};
    for (int other = 0; other < columns; ++other) {
      const int met = Met(Node(summed), other);
      if (met < 0) continue;
      step.clique.push_back({other, met});
      for (int level = 0; level <= met; ++level) {
        const size_t node = Node({other, level});
        if (Met(node, column) > step.to_level) Meet(node, column, step.to_level);
      }
    }
    Add(step.Separator());
    for (const Axis axis : step.clique) cliques[axis.column] = next_clique(axis.column);
    if (steps != nullptr) steps->push_back(step);
  }
}

std::vector<Elimination> Interactions::Eliminate() const {
  std::vector<Elimination> steps;
  Interactions(*this).Run(&steps);
  return steps;
}

double Interactions::CellsWith(const Scope& factor) const {
  Interactions wider = *this;
  wider.Add(factor);
  return wider.Run(nullptr);
}

}  // namespace privsq::synth
