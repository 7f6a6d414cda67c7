// The order in which inference sums out the columns, and the tables that this takes.
#pragma once

#include <cstdint>
#include <vector>

#include "client/synth/scope.h"

namespace privsq::synth {

// One step. It sums a column down from one resolution to the next one that any factor uses, so a
// factor that sees only a coarse version of a column never widens the tables of its fine one.
struct Elimination {
  Scope clique;       // Its first axis is the one summed down.
  int to_level = -1;  // -1 if the column is summed away.

  // What is left of the clique.
  Scope Separator() const;
};

// Which axes share a factor.
class Interactions {
 public:
  // With a factor on each column alone, at its finest level.
  explicit Interactions(const Domain& domain);

  void Add(const Scope& factor);

  // The steps, greedily with the smallest clique first.
  std::vector<Elimination> Eliminate() const;
  // The cells of all their cliques, if `factor` were added.
  double CellsWith(const Scope& factor) const;

 private:
  // Uses the graph up. Returns the cells.
  double Run(std::vector<Elimination>* steps);
  size_t Node(Axis axis) const { return first_node_[axis.column] + axis.level; }
  int8_t& Met(size_t node, int column) { return met_[node * first_node_.size() + column]; }
  void Meet(size_t node, int column, int level);

  const Domain* domain_;
  std::vector<int32_t> first_node_;  // For each column. A node is an axis.
  std::vector<uint32_t> in_use_;     // For each column, a bit for each level.
  // For each node and each other column, the finest level that it meets, or -1.
  std::vector<int8_t> met_;
  std::vector<double> cells_;  // Of each node's clique.
};

}  // namespace privsq::synth
