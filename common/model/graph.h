// The nodes of a Program, kept distinct and simplified as they are made.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/numeric/int128.h"
#include "common/model/program.h"

namespace privsq {

// Ranks from `first` to `last`, both included. Wide enough to name ranks just outside any field.
struct RankRange {
  absl::int128 first;
  absl::int128 last;
};

class Graph {
 public:
  explicit Graph(const Schema& schema);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  const Schema& schema() const { return schema_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  // Valid until the next node is added.
  const Node& operator[](NodeId id) const { return nodes_[id]; }

  NodeId Intern(Node node);
  // Counts work that left no node, such as a pass over a column's levels.
  void AddWork(size_t work) { work_ += work; }
  // Refuses once the nodes, or the work of making them, pass the limits.
  absl::Status CheckSize() const;

  // Conditions (graph_logic.cc). `ranges` may be in any order, overlap, or pass the field's bounds.
  NodeId Member(int32_t column, std::vector<RankRange> ranges, bool with_missing);
  NodeId Missing(int32_t column) { return Member(column, {}, true); }
  NodeId Not(NodeId condition);
  NodeId And(std::vector<NodeId> conditions) { return Connect(Step::kAnd, std::move(conditions)); }
  NodeId Or(std::vector<NodeId> conditions) { return Connect(Step::kOr, std::move(conditions)); }
  NodeId Xor(const std::vector<NodeId>& conditions);
  NodeId Choose(NodeId condition, NodeId then, NodeId otherwise);
  NodeId Less(NodeId x, NodeId y);
  NodeId Equal(NodeId x, NodeId y);

  // Numbers (graph_numbers.cc), each with its range.
  NodeId Constant(double number);
  NodeId Indicator(NodeId condition);
  NodeId Add(std::vector<NodeId> terms);
  NodeId Unary(Step step, NodeId x);
  NodeId Binary(Step step, NodeId x, NodeId y);
  NodeId If(NodeId condition, NodeId then, NodeId otherwise);
  NodeId Lookup(std::vector<NodeId> groups, std::vector<double> table);
  // The condition that `number` is 1, if it is an indicator, 0 or 1.
  std::optional<NodeId> AsCondition(NodeId number) const;

 private:
  struct ByContent {
    const Graph* graph;
    size_t operator()(NodeId id) const { return graph->hashes_[id]; }
    bool operator()(NodeId a, NodeId b) const { return a == b || (*graph)[a] == (*graph)[b]; }
  };

  NodeId Connect(Step step, std::vector<NodeId> conditions);
  NodeId MergeMembers(Step step, const std::vector<NodeId>& members);
  // Interns `node`, or a constant if its range is one point.
  NodeId Number(Node node);

  Schema schema_;
  std::vector<Node> nodes_;
  std::vector<size_t> hashes_;
  absl::flat_hash_set<NodeId, ByContent, ByContent> distinct_;
  absl::flat_hash_map<double, NodeId> constants_;
  size_t work_ = 0;
  size_t computed_ = 0;  // Nodes that are neither conditions nor constants.
};

}  // namespace privsq
