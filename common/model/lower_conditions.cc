// Comparisons and three-valued logic. A condition is lowered for one wanted truth value at a time,
// so a filter needs no nodes for where it is false.

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "common/model/lowering.h"

namespace privsq {
namespace {

// The integers equal to `number`: none if it has a fraction, but `first` is still the least integer
// at or above it, and `last` the greatest at or below.
RankRange IntegersEqualTo(const Value& number) {
  if (const auto* integer = std::get_if<int64_t>(&number)) return {*integer, *integer};
  const double near = std::clamp(*AsNumber(number), -0x1p64, 0x1p64);
  return {absl::int128(std::ceil(near)), absl::int128(std::floor(near))};
}

bool Holds(Op op, int order) {
  return op == Op::kEqual ? order == 0 : op == Op::kLess ? order < 0 : order <= 0;
}

absl::Status CheckComparable(Type a, Type b) {
  if ((a == Type::kString) == (b == Type::kString) && (a == Type::kDate) == (b == Type::kDate)) {
    return absl::OkStatus();
  }
  const bool dates = a == Type::kDate || b == Type::kDate;
  return BadInput("the types ", TypeName(a), " and ", TypeName(b), " cannot be compared; ",
                  dates ? "write a date as 'YYYY-MM-DD'" : "a string goes in single quotes");
}

absl::Status NoSuchLevel(const Field& field, const Value& value) {
  constexpr size_t kShown = 30;
  std::vector<std::string> shown;
  for (size_t i = 0; i < std::min(kShown, field.levels.size()); ++i)
    shown.push_back(ToString(Expr(field.levels[i]), 100));
  if (field.levels.size() > kShown) shown.emplace_back("...");
  return BadInput(ToString(Expr(value), 200), " is not a value of \"", field.name, "\", which has ",
                  absl::StrJoin(shown, ", "));
}

}  // namespace

int CompareValues(const Value& a, const Value& b) {
  if (a.index() == b.index()) return a < b ? -1 : b < a ? 1 : 0;
  if (const auto* integer = std::get_if<int64_t>(&a)) {
    const RankRange equal = IntegersEqualTo(b);
    return *integer < equal.first ? -1 : *integer > equal.last ? 1 : 0;
  }
  return std::holds_alternative<int64_t>(b) ? -CompareValues(b, a)
                                            : CompareValues(*AsNumber(a), *AsNumber(b));
}

absl::StatusOr<Truth> Lowering::LowerCondition(const Expr& expr, bool wanted) {
  return Remember(conditions_[wanted ? 1 : 0], expr, [&] { return MakeCondition(expr, wanted); });
}

absl::StatusOr<Truth> Lowering::MakeCondition(const Expr& expr, bool wanted) {
  const ExprNode& node = expr.node();
  switch (node.op) {
    case Op::kNot:
      return LowerCondition(node.args[0], !wanted);
    case Op::kAnd:
    case Op::kOr:
      return Connective(node, wanted);
    case Op::kParity:
      return ParityOf(node, wanted);
    case Op::kIn:
      return InList(node, wanted);
    case Op::kIsMissing: {
      PRIVSQ_ASSIGN_OR_RETURN(const Lowered x, Lower(node.args[0]));
      return WherePresent(x.missing, kFalseNode, wanted);
    }
    case Op::kEqual:
    case Op::kNotEqual:
    case Op::kLess:
    case Op::kLessOrEqual: {
      PRIVSQ_ASSIGN_OR_RETURN(const Lowered a, Lower(node.args[0]));
      PRIVSQ_ASSIGN_OR_RETURN(const Lowered b, Lower(node.args[1]));
      const bool negated = node.op == Op::kNotEqual;
      const absl::StatusOr<NodeId> test = Compare(negated ? Op::kEqual : node.op, a, b);
      if (!test.ok()) return Within(ToString(expr, 200), test.status());
      return WherePresent(*test, graph_.Or({a.missing, b.missing}), wanted != negated);
    }
    default: {
      PRIVSQ_ASSIGN_OR_RETURN(const Lowered x, Lower(expr));
      // A number that can only be 0 or 1 serves as well.
      if (x.type == Type::kString || x.type == Type::kDate || !graph_[x.number].whole ||
          graph_[x.number].low < 0 || graph_[x.number].high > 1) {
        return BadInput(ToString(expr, 200), " is not a condition; compare it with a value");
      }
      return WherePresent(graph_.Equal(x.number, kOneNode), x.missing, wanted);
    }
  }
}

Truth Lowering::WherePresent(NodeId test, NodeId missing, bool wanted) {
  if (!wanted) test = graph_.Not(test);
  if (missing == kFalseNode) return {test, false};
  return {graph_.And({test, graph_.Not(missing)}), true};
}

absl::StatusOr<Truth> Lowering::Connective(const ExprNode& node, bool wanted) {
  std::vector<NodeId> parts;
  parts.reserve(node.args.size());
  bool nullable = false;
  for (const Expr& arg : node.args) {
    PRIVSQ_ASSIGN_OR_RETURN(const Truth part, LowerCondition(arg, wanted));
    parts.push_back(part.node);
    nullable |= part.nullable;
  }
  const bool every = (node.op == Op::kAnd) == wanted;
  return Truth{every ? graph_.And(std::move(parts)) : graph_.Or(std::move(parts)), nullable};
}

absl::StatusOr<Truth> Lowering::ParityOf(const ExprNode& node, bool wanted) {
  std::vector<NodeId> parts;
  std::vector<NodeId> missing;
  for (const Expr& arg : node.args) {
    PRIVSQ_ASSIGN_OR_RETURN(const Truth part, LowerCondition(arg, true));
    parts.push_back(part.node);
    if (!part.nullable) continue;
    PRIVSQ_ASSIGN_OR_RETURN(const Lowered term, Lower(arg));
    missing.push_back(term.missing);
  }
  const NodeId odd = graph_.Xor(parts);
  return WherePresent(odd, graph_.Or(std::move(missing)), wanted);
}

absl::StatusOr<Truth> Lowering::InList(const ExprNode& node, bool wanted) {
  PRIVSQ_ASSIGN_OR_RETURN(const Lowered x, Lower(node.args[0]));
  std::vector<RankRange> ranges;
  std::vector<std::string> texts;
  std::vector<NodeId> tests;
  bool lists_null = false;
  for (const Value& listed : node.values) {
    if (IsMissing(listed)) {
      lists_null = true;
      continue;
    }
    PRIVSQ_ASSIGN_OR_RETURN(Value value, Comparable(listed, x));
    if (x.column < 0) {
      PRIVSQ_ASSIGN_OR_RETURN(tests.emplace_back(), Compare(Op::kEqual, x, Constant(value)));
      PRIVSQ_RETURN_IF_ERROR(graph_.CheckSize());
    } else if (field(x.column).open()) {
      texts.push_back(std::get<std::string>(std::move(value)));
    } else {
      PRIVSQ_ASSIGN_OR_RETURN(ranges.emplace_back(), RanksEqualTo(x.column, value));
    }
  }
  if (!ranges.empty()) tests.push_back(graph_.Member(x.column, std::move(ranges), false));
  if (!texts.empty()) {
    std::sort(texts.begin(), texts.end());
    texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
    tests.push_back(
        graph_.Intern({.step = Step::kTextIn, .column = x.column, .texts = std::move(texts)}));
  }
  // With NULL in the list, what matches nothing is unknown.
  if (lists_null && !wanted) return Truth{kFalseNode, true};
  Truth truth = WherePresent(graph_.Or(std::move(tests)), x.missing, wanted);
  truth.nullable |= lists_null;
  return truth;
}

absl::StatusOr<Value> Lowering::Comparable(const Value& value, const Lowered& term) {
  if (IsMissing(value)) return BadInput("NULL cannot be a bin's edge or a listed group");
  Lowered constant{.type = TypeOf(value), .constant = value};
  PRIVSQ_RETURN_IF_ERROR(Coerce(constant, term));
  if (term.type) PRIVSQ_RETURN_IF_ERROR(CheckComparable(*term.type, *constant.type));
  return *std::move(constant.constant);
}

absl::StatusOr<NodeId> Lowering::Compare(Op op, Lowered a, Lowered b) {
  if (!a.type || !b.type) return kFalseNode;
  PRIVSQ_RETURN_IF_ERROR(Coerce(a, b));
  PRIVSQ_RETURN_IF_ERROR(Coerce(b, a));
  PRIVSQ_RETURN_IF_ERROR(CheckComparable(*a.type, *b.type));
  if (a.constant && b.constant)
    return Holds(op, CompareValues(*a.constant, *b.constant)) ? kTrueNode : kFalseNode;
  if (a.column >= 0 && b.constant) return CompareColumn(op, a.column, *b.constant, false);
  if (b.column >= 0 && a.constant) return CompareColumn(op, b.column, *a.constant, true);
  if (a.type == Type::kString) return CompareStrings(op, a, b);
  if (a.column < 0 || b.column < 0 || a.type != b.type || a.levels != nullptr ||
      b.levels != nullptr) {
    return CompareNumbers(op, a.number, b.number);
  }
  // Ranks compare exactly, where doubles would not past 2^53.
  if (op == Op::kLessOrEqual) {
    return graph_.Not(
        graph_.Intern({.step = Step::kColumnLess, .column = b.column, .other_column = a.column}));
  }
  return graph_.Intern({.step = op == Op::kLess ? Step::kColumnLess : Step::kColumnEqual,
                        .column = a.column,
                        .other_column = b.column});
}

NodeId Lowering::CompareNumbers(Op op, NodeId a, NodeId b) {
  if (op == Op::kEqual) return graph_.Equal(a, b);
  return op == Op::kLess ? graph_.Less(a, b) : graph_.Not(graph_.Less(b, a));
}

absl::StatusOr<NodeId> Lowering::CompareStrings(Op op, const Lowered& a, const Lowered& b) {
  std::map<Value, int32_t> order;
  for (const Lowered* side : {&a, &b}) {
    if (side->levels == nullptr) {
      return BadInput("\"", field(side->column).name,
                      "\" has no list of values, so it can only be compared with constants");
    }
    for (const Value& level : *side->levels) order.emplace(level, 0);
  }
  int32_t place = 0;
  for (auto& entry : order) entry.second = place++;
  const NodeId first = Recode(a, order);
  return CompareNumbers(op, first, Recode(b, order));
}

absl::StatusOr<RankRange> Lowering::RanksEqualTo(int32_t column, const Value& constant) {
  const Field& source = field(column);
  RankRange equal;
  if (source.type == Type::kNumber) {
    // An integer past 2^53 may lie between two doubles.
    const double near = *AsNumber(constant);
    const int order = CompareValues(near, constant);
    equal = {RankOfNumber(near) + (order < 0 ? 1 : 0), RankOfNumber(near) - (order > 0 ? 1 : 0)};
  } else if (source.type != Type::kString) {
    equal = IntegersEqualTo(constant);
  }
  if (!source.listed()) return equal;

  constexpr RankRange kNone = {1, 0};
  Value level = constant;
  if (source.type != Type::kString) {
    const Field plain{.type = source.type};
    if (equal.first != equal.last || equal.first < plain.lowest_rank() ||
        equal.first > plain.highest_rank())
      return kNone;
    level = plain.ValueOfRank(static_cast<int64_t>(equal.first));
  }
  std::map<Value, int32_t>& ranks = level_ranks_[column];
  while (ranks.size() < source.levels.size()) {
    if (!ranks.emplace(source.levels[ranks.size()], ranks.size()).second) break;
  }
  if (const auto found = ranks.find(level); found != ranks.end())
    return RankRange{found->second, found->second};
  // A misspelt category would quietly count nothing, and still be paid for.
  if (source.type == Type::kString) return NoSuchLevel(source, constant);
  return kNone;
}

// `column op constant`, or if `mirrored`, `constant op column`.
absl::StatusOr<NodeId> Lowering::CompareColumn(Op op, int32_t column, const Value& constant,
                                               bool mirrored) {
  const Field& source = field(column);
  if (mirrored && op != Op::kEqual) {
    PRIVSQ_ASSIGN_OR_RETURN(
        const NodeId opposite,
        CompareColumn(op == Op::kLess ? Op::kLessOrEqual : Op::kLess, column, constant, false));
    return graph_.Not(opposite);
  }
  if (source.open()) {
    // The next string after s is s and a zero byte.
    std::string text = std::get<std::string>(constant);
    if (op == Op::kLessOrEqual) text.push_back('\0');
    return graph_.Intern({.step = op == Op::kEqual ? Step::kTextIn : Step::kTextLess,
                          .column = column,
                          .texts = {std::move(text)}});
  }
  std::vector<RankRange> ranges;
  if (source.listed() && op != Op::kEqual) {
    graph_.AddWork(source.levels.size());
    for (int64_t rank = 0; rank < source.levels.size(); ++rank) {
      if (Holds(op, CompareValues(source.levels[rank], constant))) ranges.push_back({rank, rank});
    }
  } else {
    PRIVSQ_ASSIGN_OR_RETURN(const RankRange equal, RanksEqualTo(column, constant));
    ranges.push_back(op == Op::kEqual
                         ? equal
                         : RankRange{INT64_MIN, op == Op::kLess ? equal.first - 1 : equal.last});
  }
  return graph_.Member(column, std::move(ranges), false);
}

}  // namespace privsq
