// Exact inference in a product of factors, and exact gradients of any loss on its marginals.
#pragma once

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/synth/elimination.h"
#include "client/synth/projection.h"

namespace privsq::synth {

// One factor of a log-linear model. Its axes are in the order of their columns.
struct Factor {
  Scope scope;
  std::vector<float> logs;
};

// The chance of each group of `axis`, given its group at a coarser level and some other axes.
struct Conditional {
  Axis axis;
  int from_level = -1;  // -1 if nothing is known of the column yet.
  Scope given;
  // For each cell of `given`, one for each group. They total 1 within each coarser group.
  std::vector<float> chances;
};

// The model as a chain of conditionals, each given only what earlier ones have drawn.
std::vector<Conditional> Conditionals(const Domain& domain, std::span<const Factor> factors);

// All tables form one forest. A clique's parent is its separator, and every other table's parent
// covers it. Work in a clique grows with its children, so each factor hangs on the smallest table
// that covers it, and siblings are gathered under small tables in between.
class JunctionTree {
 public:
  // `domain` must outlive the tree.
  JunctionTree(const Domain& domain, const std::vector<Scope>& factors);

  // Write each factor's potential here and call Infer, which leaves its marginal in its place.
  std::span<float> values(int factor) { return nodes_[factor].values; }
  void Infer();

  // After Infer, write a loss's derivatives by each marginal here and call Differentiate, which
  // leaves the derivatives by the factor's log-potential in their place.
  std::span<float> slopes(int factor) { return nodes_[factor].slopes; }
  void Differentiate();

  // After Infer.
  std::vector<Conditional> Chain() const;

 private:
  struct Node {
    Scope scope;
    size_t cells = 0;
    int parent = -1;
    int clique = -1;            // Set in a separator.
    std::vector<int> children;  // Those that this table covers.
    Projection to_parent;
    std::vector<float> values;
    std::vector<float> slopes;
    std::vector<float> message;  // In a separator: what its clique sent.
  };
  // Tables of one depth, which are independent of each other.
  struct Wave {
    std::vector<int> nodes;
    size_t cells = 0;
  };

  int AddNode(Scope scope);
  void SortAxes(Scope& scope) const;
  void HangFactors();
  void Gather(int parent);
  void Connect();
  void Sweep(bool upward, absl::FunctionRef<void(int)> visit);
  void CombineChildren(int index, bool has_own, Projection::Combine how,
                       std::vector<float> Node::* array);
  bool IsClique(int index) const;

  const Domain& domain_;
  int factors_;
  std::vector<Elimination> steps_;
  std::vector<std::vector<int>> step_of_;  // By column and level.
  std::vector<Node> nodes_;  // The factors; each step's clique and separator; those in between.
  std::vector<Wave> waves_;
};

}  // namespace privsq::synth
