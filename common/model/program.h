// Expressions checked against a schema and lowered to a small core language.
//
// The core has no missing values, no names and no types to check: SQL's three-valued logic is
// resolved here, once, for the planner and every evaluator. Equal sub-expressions share one node.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/model/schema.h"
#include "common/model/statistic.h"

namespace privsq {

// An index into Program::nodes(). A node's arguments come before it.
using NodeId = int32_t;
inline constexpr NodeId kFalseNode = 0;
inline constexpr NodeId kTrueNode = 1;
inline constexpr NodeId kOneNode = 2;  // The number 1: the value of a count.

// A node yields a condition, a number (a double) or a group for each row. Below, x and y are
// args[0] and args[1].
enum class Step : uint8_t {
  // Conditions.
  kFalse,
  kTrue,
  // The cell of `column` is present with a rank in one of the closed ranges ranks[0]..ranks[1],
  // ranks[2]..ranks[3], ...; or it is missing and `with_missing`. The ranges rise, never touch, and
  // lie within the field's. Every test of one column against constants has this form. An open
  // column has only `with_missing` and no ranges: it is the test for a missing cell.
  kMember,
  kTextIn,       // The open `column` is present and one of the sorted `texts`.
  kTextLess,     // The open `column` is present and before texts[0] in byte order.
  kColumnLess,   // Both are present, and the rank in `column` is less than in `other_column`.
  kColumnEqual,  // Both are present, with equal ranks.
  kLess,         // x < y
  kEqual,        // x == y
  kNot,
  kAnd,  // Two or more sorted args: none is a kAnd, and no two are kMember of one column.
  kOr,   // Likewise.
  kXor,  // Two or more sorted args.

  // Numbers.
  kConstant,   // numbers[0]
  kValue,      // Of the ordered `column`, with dates as days. Where missing, its value nearest 0.
  kIndicator,  // 1 where the condition x holds, else 0.
  kAdd,        // Two or more args, added from the left.
  kSubtract,
  kMultiply,
  kDivide,  // x / y, or 0 where y is 0.
  kMin,     // x < y ? x : y
  kMax,     // x > y ? x : y
  kAbs,
  kFloor,
  kTruncate,
  kSigmoid,   // 1 / (1 + exp(-x)), to within 2^-26.
  kIf,        // args[1] where the condition args[0] holds, else args[2].
  kDatePart,  // PartOf(x clamped to the calendar, DatePart(ranks[0])).
  kHash,      // Of `column`, as `Hash` says, with `ranks` as Op::kHash's integers. 0 where missing.
  kLookup,    // numbers[cell], over the groups `args` with the last fastest.

  // Groups. Each finds a bin, from 0 to map.size() - 2, or takes map.size() - 1 for a missing
  // value,
  // and yields map[bin], which is less than `groups`.
  kColumnLevel,  // bin = the rank in `column` - the field's lowest rank.
  kColumnBin,    // bin = how many of the rising `ranks` are at most the rank in `column`.
  kTextLevel,    // bin = the index of the open `column` in the sorted `texts`, or texts.size().
  kNumberLevel,  // bin = x - numbers[0], clamped to the bins. Missing where the condition y holds.
  kNumberBin,    // bin = how many of the rising `numbers` are at most x. Missing where y holds.
};

constexpr bool IsCondition(Step step) { return step < Step::kConstant; }
constexpr bool IsGroup(Step step) { return step >= Step::kColumnLevel; }

struct Node {
  Step step = Step::kFalse;
  bool with_missing = false;
  int32_t column = -1;
  int32_t other_column = -1;
  int32_t groups = 0;
  std::vector<NodeId> args;
  std::vector<int64_t> ranks;
  std::vector<double> numbers;
  std::vector<std::string> texts;
  std::vector<int32_t> map;

  // Of a number: its range, which may be infinite, and whether it is always an integer. Rounding
  // may put a row just outside the range, and an infinite range allows NaN. So privacy rests on the
  // clamps of Grid and of the group steps, and never on these.
  double low = 0;
  double high = 0;
  bool whole = false;

  friend bool operator==(const Node&, const Node&) = default;
};

// The public grid that a summed value is rounded to. A row adds the integer nearest to
// value / unit (ties to even; 0 for NaN), clamped to low..high.
struct Grid {
  static constexpr int64_t kMaxSteps = int64_t{1} << 30;  // Bounds |low| and |high|.

  double unit = 1;  // A power of two.
  int64_t low = 1;
  int64_t high = 1;
  bool exact = true;  // No row is changed by the rounding.

  friend bool operator==(const Grid&, const Grid&) = default;
};

// A statistic, lowered: for each cell, the sum of `value` on `grid` over the rows where `filter`
// holds.
struct Tally {
  NodeId filter = kTrueNode;
  NodeId value = kOneNode;
  Grid grid;
  std::vector<NodeId> keys;
  int64_t cells = 1;

  friend bool operator==(const Tally&, const Tally&) = default;
};

// An expression, lowered.
struct Term {
  Type type = Type::kInteger;
  // A number node, whose value means nothing where `missing` holds. Conditions are 0 or 1, dates
  // are days, and a string is an index into `levels`. Not set for an open column.
  NodeId number = -1;
  NodeId missing = kFalseNode;
  int32_t column = -1;        // Set if the expression is just a column.
  std::vector<Value> levels;  // For strings, and for listed columns of any type.
};

class Program {
 public:
  // Keeps a copy of `schema`.
  explicit Program(const Schema& schema);
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  // Each of these refuses unknown columns, wrong types and anything past the limits.
  absl::StatusOr<Term> AddTerm(const Expr& expr);
  // The node that holds where `condition` is true, and not where it is false or missing.
  absl::StatusOr<NodeId> AddCondition(const Expr& condition);
  absl::StatusOr<NodeId> AddKey(const Key& key);
  // Also refuses a value with no bounds.
  absl::StatusOr<Tally> AddStatistic(const Statistic& statistic);
  // Also checks the limits on a batch.
  absl::StatusOr<std::vector<Tally>> AddStatistics(const std::vector<Statistic>& statistics);

  // For planners that rewrite a batch. These simplify as the lowering does, so two conditions whose
  // `And` is kFalseNode are disjoint.
  NodeId Not(NodeId condition);
  NodeId And(std::vector<NodeId> conditions);
  NodeId Or(std::vector<NodeId> conditions);
  // Adds `node` as it is, unless an equal one exists.
  NodeId Intern(Node node);

  const Schema& schema() const;
  const std::vector<Node>& nodes() const;
  const Node& node(NodeId id) const { return nodes()[id]; }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// What the schema says of an expression.
struct ExprType {
  Type type = Type::kInteger;
  bool nullable = false;
  double low = 0;  // Infinite where there is no bound. Not for strings.
  double high = 0;
};
absl::StatusOr<ExprType> TypeOf(const Schema& schema, const Expr& expr);

// A label for each group of `key`, in order: the value itself, text such as "[10, 20)" for a bin,
// or Missing. A merged group takes the label of its first member.
absl::StatusOr<std::vector<Value>> GroupLabels(const Schema& schema, const Key& key);

}  // namespace privsq
