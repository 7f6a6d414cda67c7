// Checks expressions against a schema and turns them into a Graph's nodes, by SQL's rules for
// missing values. The work is split over lower_terms.cc, lower_conditions.cc and lower_keys.cc.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/model/expr_shape.h"
#include "common/model/graph.h"

namespace privsq {

// A Term in the making.
struct Lowered {
  std::optional<Type> type;  // Empty for the constant NULL, which fits any type.
  NodeId number = -1;
  NodeId missing = kFalseNode;
  int32_t column = -1;
  std::optional<Value> constant;
  const std::vector<Value>* levels = nullptr;
};

// Where a condition has the wanted truth value, and whether it can be missing.
struct Truth {
  NodeId node = kFalseNode;
  bool nullable = false;
};

class Lowering {
 public:
  explicit Lowering(const Schema& schema) : graph_(schema) {}

  Graph& graph() { return graph_; }

  absl::StatusOr<Lowered> Lower(const Expr& expr);
  // Refuses strings.
  absl::StatusOr<Lowered> LowerNumber(const Expr& expr);
  absl::StatusOr<Truth> LowerCondition(const Expr& expr, bool wanted);
  // Also fills in `labels`, if given.
  absl::StatusOr<NodeId> LowerKey(const Key& key, std::vector<Value>* labels = nullptr);

 private:
  // Remembers what shared expressions became, and keeps them alive so that addresses stay theirs.
  template <typename Result>
  using Memo = absl::flat_hash_map<const ExprNode*, std::pair<Expr, Result>>;

  template <typename Result, typename Make>
  absl::StatusOr<Result> Remember(Memo<Result>& memo, const Expr& expr, Make make) {
    // Only its one parent asks for an unshared node, a few times at most, so the shallow ones that
    // make up most of a batch are quicker to redo.
    const bool worth_it = expr.shared() || expr.node().depth > 3;
    if (const auto known = worth_it ? memo.find(&expr.node()) : memo.end(); known != memo.end()) {
      return known->second.second;
    }
    PRIVSQ_RETURN_IF_ERROR(CheckShape(expr.node()));
    absl::StatusOr<Result> result = make();
    if (!result.ok()) return result;
    PRIVSQ_RETURN_IF_ERROR(graph_.CheckSize());
    if (worth_it) memo.try_emplace(&expr.node(), expr, *result);
    return result;
  }

  const Field& field(int32_t column) const { return graph_.schema().fields[column]; }

  // lower_terms.cc
  absl::StatusOr<Lowered> MakeTerm(const Expr& expr);
  absl::StatusOr<Lowered> Column(const std::string& name);
  Lowered Constant(const Value& value);
  absl::StatusOr<Lowered> Arithmetic(const ExprNode& node);
  absl::StatusOr<Lowered> Function(const ExprNode& node);
  absl::StatusOr<Lowered> DatePartOf(const ExprNode& node);
  absl::StatusOr<Lowered> HashOf(const ExprNode& node);
  absl::StatusOr<Lowered> LookupOf(const ExprNode& node);
  absl::StatusOr<Lowered> Fold(const ExprNode& node);
  absl::StatusOr<Lowered> Choice(NodeId condition, Lowered then, Lowered otherwise);
  // Reads a string constant as the type of `other`, as SQL does with '2020-01-31'.
  absl::Status Coerce(Lowered& term, const Lowered& other);
  // Numbers each of the strings' levels by its place in `all`.
  NodeId Recode(const Lowered& strings, const std::map<Value, int32_t>& all);

  // lower_conditions.cc
  absl::StatusOr<Truth> MakeCondition(const Expr& expr, bool wanted);
  absl::StatusOr<Truth> Connective(const ExprNode& node, bool wanted);
  absl::StatusOr<Truth> ParityOf(const ExprNode& node, bool wanted);
  absl::StatusOr<Truth> InList(const ExprNode& node, bool wanted);
  // These give a test that means nothing where an operand is missing.
  absl::StatusOr<NodeId> Compare(Op op, Lowered a, Lowered b);
  absl::StatusOr<NodeId> CompareColumn(Op op, int32_t column, const Value& constant, bool mirrored);
  absl::StatusOr<NodeId> CompareStrings(Op op, const Lowered& a, const Lowered& b);
  NodeId CompareNumbers(Op op, NodeId a, NodeId b);
  Truth WherePresent(NodeId test, NodeId missing, bool wanted);
  // The ranks of a listed or ordered column whose value equals `constant`.
  absl::StatusOr<RankRange> RanksEqualTo(int32_t column, const Value& constant);
  // `value` as a constant that `term` can be compared with.
  absl::StatusOr<Value> Comparable(const Value& value, const Lowered& term);

  // lower_keys.cc. Each returns a group node whose map lacks the entry for missing values.
  absl::StatusOr<NodeId> MakeKey(const ExprNode& node, std::vector<Value>* labels);
  absl::StatusOr<Node> LevelsOf(const Lowered& source, std::vector<Value>* labels);
  absl::StatusOr<Node> BinsOf(const Lowered& source, const std::vector<Value>& edges);
  absl::StatusOr<Node> ListOf(const Lowered& source, const std::vector<Value>& values);
  // A group node with a bin for each of `source.levels`, and a map that is still empty.
  Node ByLevel(const Lowered& source) const;

  Graph graph_;
  Memo<Lowered> terms_;
  Memo<Truth> conditions_[2];
  Memo<NodeId> keys_;
  absl::flat_hash_map<std::string, Lowered> columns_;
  absl::flat_hash_map<int32_t, std::map<Value, int32_t>> level_ranks_;
  absl::flat_hash_map<std::string, const std::vector<Value>*> string_constants_;
  std::vector<std::unique_ptr<const std::vector<Value>>> level_lists_;
};

// Negative, zero or positive, exactly, for two strings or two values of the other types.
int CompareValues(const Value& a, const Value& b);

}  // namespace privsq
