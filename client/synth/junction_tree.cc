#include "client/synth/junction_tree.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "client/synth/lanes.h"
#include "common/model/parallel.h"

namespace privsq::synth {
namespace {

using Combine = Projection::Combine;

constexpr float kTiny = 1e-30F;  // Keeps empty cells from dividing by zero.
constexpr size_t kCellsWorthThreads = 100'000;

// to = a / b
PRIVSQ_VECTORIZED void Divide(std::span<const float> a, std::span<const float> b,
                              std::span<float> to) {
  for (size_t i = 0; i < to.size(); ++i) to[i] = a[i] / (b[i] + kTiny);
}

PRIVSQ_VECTORIZED void MultiplyBy(std::span<const float> factors, std::span<float> to) {
  for (size_t i = 0; i < to.size(); ++i) to[i] *= factors[i];
}

// Scales `from` to a mean of 1, which keeps long products in range.
PRIVSQ_VECTORIZED void Rescale(std::span<const float> from, std::span<float> to) {
  Lanes sums = {};
  float total = kTiny;
  size_t i = 0;
  for (; i + kLanes <= from.size(); i += kLanes) sums += LanesAt(&from[i]);
  for (; i < from.size(); ++i) total += from[i];
  for (int lane = 0; lane < kLanes; ++lane) total += sums[lane];
  const float scale = static_cast<float>(from.size()) / total;
  for (i = 0; i < from.size(); ++i) to[i] = from[i] * scale;
}

}  // namespace

JunctionTree::JunctionTree(const Domain& domain, const std::vector<Scope>& factors)
    : domain_(domain), factors_(static_cast<int>(factors.size())) {
  Interactions interactions(domain);
  for (const Scope& scope : factors) {
    interactions.Add(scope);
    AddNode(scope);
  }
  steps_ = interactions.Eliminate();
  for (const Ladder& ladder : domain) step_of_.emplace_back(ladder.finest() + 1);
  for (int step = 0; step < std::ssize(steps_); ++step) {
    const Axis summed = steps_[step].clique.front();
    step_of_[summed.column][summed.level] = step;
  }
  for (Elimination& step : steps_) {
    SortAxes(step.clique);
    const int clique = AddNode(step.clique);
    const int separator = AddNode(step.Separator());
    nodes_[clique].parent = separator;
    nodes_[separator].clique = clique;
    // A message goes to the first step that sums down any of its axes.
    Scope next = step.Separator();
    SortAxes(next);
    if (!next.empty()) {
      nodes_[separator].parent = factors_ + 2 * step_of_[next[0].column][next[0].level];
    }
  }
  HangFactors();
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    if (!IsClique(index) && nodes_[index].parent >= 0) {
      nodes_[nodes_[index].parent].children.push_back(index);
    }
  }
  for (int index = 0; index < std::ssize(nodes_); ++index) Gather(index);
  Connect();
}

int JunctionTree::AddNode(Scope scope) {
  const auto cells = static_cast<size_t>(Cells(domain_, scope));
  nodes_.push_back({.scope = std::move(scope), .cells = cells});
  return static_cast<int>(nodes_.size()) - 1;
}

bool JunctionTree::IsClique(int index) const {
  return index >= factors_ && index < factors_ + 2 * std::ssize(steps_) &&
         (index - factors_) % 2 == 0;
}

// What is summed first stands outermost, so that summing adds whole rows.
void JunctionTree::SortAxes(Scope& scope) const {
  std::ranges::sort(scope, {}, [&](Axis axis) { return step_of_[axis.column][axis.level]; });
}

void JunctionTree::HangFactors() {
  std::vector<std::vector<int>> with_column(domain_.size());
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    for (const Axis axis : nodes_[index].scope) with_column[axis.column].push_back(index);
  }
  for (int index = 0; index < factors_; ++index) {
    Node& factor = nodes_[index];
    for (const int other : with_column[factor.scope.front().column]) {
      const Node& host = nodes_[other];
      if (other < factors_ && host.cells <= factor.cells) continue;
      if (factor.parent >= 0 && nodes_[factor.parent].cells <= host.cells) continue;
      if (Covers(host.scope, factor.scope)) factor.parent = other;
    }
  }
}

void JunctionTree::Gather(int parent) {
  std::vector<int> children = nodes_[parent].children;
  if (children.size() < 2 || nodes_[parent].cells < 256) return;
  const double limit = static_cast<double>(nodes_[parent].cells) / 4;
  std::ranges::stable_sort(children, std::greater(),
                           [&](int child) { return nodes_[child].cells; });
  std::vector<Node> groups;
  for (const int child : children) {
    Node* best = nullptr;
    double least_growth = limit;
    for (Node& group : groups) {
      const double cells = Cells(domain_, Join(group.scope, nodes_[child].scope));
      const double growth = cells - Cells(domain_, group.scope);
      if (cells <= limit && growth < least_growth) {
        best = &group;
        least_growth = growth;
      }
    }
    if (best == nullptr) best = &groups.emplace_back();
    best->scope = Join(best->scope, nodes_[child].scope);
    best->children.push_back(child);
  }
  children.clear();
  for (Node& group : groups) {
    if (group.children.size() == 1) {
      children.push_back(group.children.front());
      continue;
    }
    // The parent's order of axes gives both tables the longest common rows.
    Scope scope;
    for (const Axis axis : nodes_[parent].scope) {
      const int level = LevelOf(group.scope, axis.column);
      if (level >= 0) scope.push_back({axis.column, level});
    }
    const int between = AddNode(std::move(scope));
    for (const int child : group.children) nodes_[child].parent = between;
    nodes_[between].parent = parent;
    nodes_[between].children = std::move(group.children);
    children.push_back(between);
  }
  nodes_[parent].children = std::move(children);
}

void JunctionTree::Connect() {
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    Node& node = nodes_[index];
    node.values.resize(node.cells);
    node.slopes.resize(node.cells);
    if (node.clique >= 0) node.message.resize(node.cells);
    size_t depth = 0;
    for (int above = node.parent; above >= 0; above = nodes_[above].parent) ++depth;
    if (depth >= waves_.size()) waves_.resize(depth + 1);
    waves_[depth].nodes.push_back(index);
    if (node.parent < 0) continue;
    const Node& parent = nodes_[node.parent];
    waves_[depth].cells += std::max(node.cells, parent.cells);
    node.to_parent = IsClique(index) ? Projection(domain_, node.scope, parent.scope)
                                     : Projection(domain_, parent.scope, node.scope);
  }
}

void JunctionTree::Sweep(bool upward, absl::FunctionRef<void(int)> visit) {
  for (size_t i = 0; i < waves_.size(); ++i) {
    const Wave& wave = waves_[upward ? waves_.size() - 1 - i : i];
    if (wave.cells < kCellsWorthThreads) {
      for (const int index : wave.nodes) visit(index);
    } else {
      ParallelFor(std::ssize(wave.nodes), [&](int64_t task, int) { visit(wave.nodes[task]); });
    }
  }
}

void JunctionTree::CombineChildren(int index, bool has_own, Combine how,
                                   std::vector<float> Node::* array) {
  std::vector<float>& result = nodes_[index].*array;
  for (const int child : nodes_[index].children) {
    nodes_[child].to_parent.Spread((nodes_[child].*array).data(), has_own ? how : Combine::kAssign,
                                   result.data());
    has_own = true;
  }
  if (!has_own) std::ranges::fill(result, how == Combine::kMultiply ? 1.0F : 0.0F);
}

void JunctionTree::Infer() {
  Sweep(/*upward=*/true, [&](int index) {
    Node& node = nodes_[index];
    if (node.clique >= 0) {
      const Node& clique = nodes_[node.clique];
      clique.to_parent.Collect(clique.values.data(), nullptr, node.message.data());
      Rescale(node.message, node.values);
    }
    CombineChildren(index, index < factors_ || node.clique >= 0, Combine::kMultiply, &Node::values);
  });
  Sweep(/*upward=*/false, [&](int index) {
    Node& node = nodes_[index];
    if (node.parent < 0) {
      node.values[0] = 1;
    } else if (Node& parent = nodes_[node.parent]; IsClique(index)) {
      Divide(parent.values, parent.message, parent.message);
      node.to_parent.Spread(parent.message.data(), Combine::kMultiply, node.values.data());
    } else {
      node.to_parent.Collect(parent.values.data(), nullptr, node.values.data());
    }
  });
}

// With G the sum of all slopes at a row, the derivative by a cell's log-potential is the covariance
// of G with being in that cell. The upward pass finds, for each cell, the mean of the part of G
// that lies below it. The downward pass adds the rest, less the mean of G, and weights by the cell.
void JunctionTree::Differentiate() {
  Sweep(/*upward=*/true, [&](int index) {
    Node& node = nodes_[index];
    if (node.clique >= 0) {
      const Node& clique = nodes_[node.clique];
      clique.to_parent.Collect(clique.slopes.data(), clique.values.data(), node.message.data());
      Divide(node.message, node.values, node.slopes);
    }
    CombineChildren(index, index < factors_ || node.clique >= 0, Combine::kAdd, &Node::slopes);
  });
  Sweep(/*upward=*/false, [&](int index) {
    Node& node = nodes_[index];
    if (node.parent < 0) {
      node.slopes[0] = 0;
    } else if (Node& parent = nodes_[node.parent]; IsClique(index)) {
      for (size_t i = 0; i < parent.cells; ++i) {
        parent.message[i] = parent.slopes[i] - parent.message[i];
      }
      Divide(parent.message, parent.values, parent.message);
      node.to_parent.Spread(parent.message.data(), Combine::kAdd, node.slopes.data());
      MultiplyBy(node.values, node.slopes);
    } else {
      node.to_parent.Collect(parent.slopes.data(), nullptr, node.slopes.data());
    }
  });
}

std::vector<Conditional> JunctionTree::Chain() const {
  std::vector<Conditional> chain;
  for (int step = static_cast<int>(steps_.size()) - 1; step >= 0; --step) {
    const Node& clique = nodes_[factors_ + 2 * step];
    Conditional& link = chain.emplace_back(Conditional{
        .axis = clique.scope.front(),
        .from_level = steps_[step].to_level,
        .given = Scope(clique.scope.begin() + 1, clique.scope.end()),
        .chances = std::vector<float>(clique.cells),
    });
    const Ladder& ladder = domain_[link.axis.column];
    const size_t groups = ladder.groups(link.axis.level), contexts = clique.cells / groups;
    for (size_t context = 0; context < contexts; ++context) {
      float* const chances = &link.chances[context * groups];
      for (size_t group = 0; group < groups; ++group) {
        chances[group] = clique.values[group * contexts + context] + kTiny;
      }
      for (int code = 0; code < ladder.codes();) {
        const auto [first, end] = ladder.Within(link.from_level, code, link.axis.level);
        const float total = std::accumulate(chances + first, chances + end, 0.0F);
        for (int group = first; group < end; ++group) chances[group] /= total;
        code = ladder.starts(link.axis.level)[end];
      }
    }
  }
  return chain;
}

std::vector<Conditional> Conditionals(const Domain& domain, std::span<const Factor> factors) {
  std::vector<Scope> scopes;
  for (const Factor& factor : factors) scopes.push_back(factor.scope);
  JunctionTree tree(domain, scopes);
  for (int index = 0; index < std::ssize(factors); ++index) {
    std::ranges::transform(factors[index].logs, tree.values(index).begin(),
                           [](float log) { return std::exp(log); });
  }
  tree.Infer();
  return tree.Chain();
}

}  // namespace privsq::synth
