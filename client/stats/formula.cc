#include "client/stats/formula.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace privsq {
namespace {

using Slot = Formula::Slot;
using NodePairs = absl::flat_hash_set<std::pair<const ExprNode*, const ExprNode*>>;

// `seen` keeps shared sub-expressions from being compared again and again.
bool SameNodes(const ExprNode& a, const ExprNode& b, NodePairs& seen) {
  if (&a == &b) return true;
  if (a.op != b.op || a.depth != b.depth || a.args.size() != b.args.size() || a.name != b.name ||
      a.values != b.values || a.numbers != b.numbers || a.integers != b.integers) {
    return false;
  }
  if (a.depth > 3 && !seen.emplace(&a, &b).second) return true;
  for (size_t i = 0; i < a.args.size(); ++i) {
    if (!SameNodes(a.args[i].node(), b.args[i].node(), seen)) return false;
  }
  return true;
}

Slot Exactly(Value value) {
  const Interval point = Interval::Point(AsNumber(value).value_or(0));
  return {std::move(value), point};
}

bool Certain(const Slot& slot) { return slot.interval.low == slot.interval.high; }
bool Holds(const Slot& slot) { return AsNumber(slot.value) == 1; }
double Number(const Slot& slot) { return AsNumber(slot.value).value_or(0); }
Type TypeOfSlot(const Slot& slot) { return TypeOf(slot.value).value_or(Type::kNumber); }

// Where noise decides whether a value is missing, its interval has no ends.
bool MayBeMissing(const Slot& slot) {
  return std::isinf(slot.interval.low) && std::isinf(slot.interval.high);
}

// Missing because `cause` is. If noise decided that, the true value could be anything.
Slot MissingLike(const Slot& cause) { return Certain(cause) ? Exactly(Missing{}) : Slot{}; }

Slot Comparison(Op op, const Slot& a, const Slot& b) {
  const int order = SqlOrder(a.value, b.value);
  const bool holds = op == Op::kEqual      ? order == 0
                     : op == Op::kNotEqual ? order != 0
                     : op == Op::kLess     ? order < 0
                                           : order <= 0;
  const bool apart = a.interval.high < b.interval.low || b.interval.high < a.interval.low;
  return apart || (Certain(a) && Certain(b)) ? Exactly(holds) : Slot{holds, {0, 1}};
}

Slot Arithmetic(Op op, const Slot& a, const Slot& b) {
  const double x = Number(a);
  const double y = Number(b);
  if (op == Op::kDivide) {
    return y == 0 ? MissingLike(b) : Slot{x / y, a.interval / b.interval};
  }
  const bool whole = TypeOfSlot(a) != Type::kNumber && TypeOfSlot(b) != Type::kNumber;
  const bool one_date = (TypeOfSlot(a) == Type::kDate) != (TypeOfSlot(b) == Type::kDate);
  const Type type = one_date && op != Op::kMultiply ? Type::kDate
                    : whole                         ? Type::kInteger
                                                    : Type::kNumber;
  if (op == Op::kAdd) return {ValueOfType(x + y, type), a.interval + b.interval};
  if (op == Op::kSubtract) return {ValueOfType(x - y, type), a.interval - b.interval};
  return {ValueOfType(x * y, type), a.interval * b.interval};
}

// kAnd and kLeast take the least, and kOr and kGreatest the greatest, of values that are present.
Slot Extreme(bool least, const Slot& a, const Slot& b) {
  const auto pick = [&](double x, double y) { return least ? std::min(x, y) : std::max(x, y); };
  return {(SqlOrder(a.value, b.value) <= 0) == least ? a.value : b.value,
          {pick(a.interval.low, b.interval.low), pick(a.interval.high, b.interval.high)}};
}

// For functions that never fall.
template <typename Function>
Slot Rising(const Slot& a, Type type, Function function) {
  return {ValueOfType(function(Number(a)), type),
          {function(a.interval.low), function(a.interval.high)}};
}

Slot Unary(const ExprNode& node, const Slot& a) {
  switch (node.op) {
    case Op::kNot:
      return {!Holds(a), Interval::Point(1) - a.interval};
    case Op::kIn: {
      const bool found = std::ranges::any_of(
          node.values, [&](const Value& value) { return SqlOrder(a.value, value) == 0; });
      if (!found && std::ranges::any_of(node.values, IsMissing)) return MissingLike(a);
      return Certain(a) ? Exactly(found) : Slot{found, {0, 1}};
    }
    case Op::kAbs:
      return {ValueOfType(std::abs(Number(a)), TypeOfSlot(a)), Abs(a.interval)};
    case Op::kFloor:
      return Rising(a, Type::kInteger, [](double x) { return std::floor(x); });
    case Op::kTruncate:
      return Rising(a, Type::kInteger, [](double x) { return std::trunc(x); });
    case Op::kSigmoid:
      return Rising(a, Type::kNumber, [](double x) { return 1 / (1 + std::exp(-x)); });
    case Op::kClamp: {
      const Interval bounds{node.numbers[0], node.numbers[1]};
      const double x = bounds.Clamp(Number(a));
      return {ValueOfType(x, x == std::floor(x) ? TypeOfSlot(a) : Type::kNumber),
              a.interval.Within(bounds)};
    }
    default: {
      const auto part = static_cast<DatePart>(node.integers[0]);
      const auto part_of = [&](double days) -> double {
        const double day = std::clamp<double>(days, Date::kFirst, Date::kLast);
        return PartOf(Date{static_cast<int32_t>(day)}, part);
      };
      if (part == DatePart::kYear || Certain(a)) return Rising(a, Type::kInteger, part_of);
      return {ValueOfType(part_of(Number(a)), Type::kInteger), {0, 31}};
    }
  }
}

// Adds one more argument to what the earlier ones gave.
Slot Combine(Op op, const Slot& a, const Slot& b) {
  const bool least = op == Op::kAnd || op == Op::kLeast;
  if (IsMissing(a.value) || IsMissing(b.value)) {
    const Slot& absent = IsMissing(a.value) ? a : b;
    const Slot& other = IsMissing(a.value) ? b : a;
    const bool decides = op == Op::kLeast || op == Op::kGreatest || op == Op::kCoalesce ||
                         (op == Op::kAnd && AsNumber(other.value) == 0) ||
                         (op == Op::kOr && Holds(other));
    if (!decides) return MissingLike(absent);
    return Certain(absent) ? other : Slot{other.value, {}};
  }
  switch (op) {
    case Op::kCoalesce:
      return a;  // If it may be missing, its interval already holds everything.
    case Op::kAnd:
    case Op::kOr:
    case Op::kLeast:
    case Op::kGreatest:
      return Extreme(least, a, b);
    case Op::kParity:
      return Comparison(Op::kNotEqual, a, b);
    case Op::kAdd:
    case Op::kSubtract:
    case Op::kMultiply:
    case Op::kDivide:
      return Arithmetic(op, a, b);
    default:
      return Comparison(op, a, b);
  }
}

Slot Apply(const ExprNode& node, const std::vector<int>& args, const std::vector<Slot>& slots) {
  if (args.empty()) {
    if (node.op == Op::kAnd || node.op == Op::kOr) return Exactly(node.op == Op::kAnd);
    return Exactly(node.op == Op::kConstant ? node.values[0] : Missing{});
  }
  const Slot& first = slots[args[0]];
  switch (node.op) {
    case Op::kIsMissing:
      if (MayBeMissing(first)) return {IsMissing(first.value), {0, 1}};
      return Exactly(IsMissing(first.value));
    case Op::kIf: {
      const Slot& taken = slots[args[Holds(first) ? 1 : 2]];
      const Slot& other = slots[args[Holds(first) ? 2 : 1]];
      if (Certain(first)) return taken;
      if (IsMissing(taken.value) || IsMissing(other.value)) return {taken.value};
      return {taken.value, Hull(taken.interval, other.interval)};
    }
    case Op::kNot:
    case Op::kIn:
    case Op::kAbs:
    case Op::kFloor:
    case Op::kTruncate:
    case Op::kSigmoid:
    case Op::kClamp:
    case Op::kDatePart:
      return IsMissing(first.value) ? MissingLike(first) : Unary(node, first);
    default: {
      Slot result = first;
      for (size_t i = 1; i < args.size(); ++i) result = Combine(node.op, result, slots[args[i]]);
      return result;
    }
  }
}

}  // namespace

class Formula::Builder {
 public:
  Builder(Formula& formula, std::span<const Expr> inputs) : formula_(formula), inputs_(inputs) {}

  // The slot of `expr`, or -1.
  int Add(const Expr& expr) {
    const ExprNode& node = expr.node();
    if (const auto known = slots_.find(&node); known != slots_.end()) return known->second;
    for (int i = 0; i < inputs_.size(); ++i) {
      if (SameExpr(expr, inputs_[i])) return i;
    }
    if (node.op == Op::kColumn || node.op >= Op::kHash) return -1;
    Operation operation{expr};
    for (const Expr& arg : node.args) {
      if (operation.args.emplace_back(Add(arg)) < 0) return -1;
    }
    operation.result = slots_[&node] = static_cast<int>(formula_.slots_.size());
    formula_.slots_.push_back(node.args.empty() ? Apply(node, {}, {}) : Slot{});
    if (!node.args.empty()) formula_.operations_.push_back(operation);
    return operation.result;
  }

 private:
  Formula& formula_;
  std::span<const Expr> inputs_;
  absl::flat_hash_map<const ExprNode*, int> slots_;
};

std::optional<Formula> Formula::Create(const Expr& expr, std::span<const Expr> inputs) {
  Formula formula;
  formula.slots_.resize(inputs.size());
  formula.result_ = Builder(formula, inputs).Add(expr);
  if (formula.result_ < 0) return std::nullopt;
  formula.inputs_ = inputs.size();
  return formula;
}

const Slot& Formula::Run() {
  for (const Operation& operation : operations_) {
    slots_[operation.result] = Apply(operation.expr.node(), operation.args, slots_);
  }
  return slots_[result_];
}

Estimate Formula::Evaluate(std::span<const Estimate> inputs) {
  for (size_t i = 0; i < inputs_; ++i) {
    const Estimate& input = inputs[i];
    const bool certain = input.low == input.high && input.low == input.value;
    slots_[i] = certain ? Exactly(input.value) : Slot{input.value, Interval::Of(input)};
  }
  const Slot& result = Run();
  const Type type = TypeOfSlot(result);
  if (type == Type::kString || Certain(result)) return {result.value, result.value, result.value};
  const Interval ends = type == Type::kNumber ? result.interval
                                              : Interval{std::floor(result.interval.low),
                                                         std::ceil(result.interval.high)};
  return {result.value, ValueOfType(ends.low, type), ValueOfType(ends.high, type)};
}

Value Formula::Evaluate(const Value& input) {
  if (inputs_ > 0) slots_[0] = Exactly(input);
  return Run().value;
}

bool SameExpr(const Expr& a, const Expr& b) {
  NodePairs seen;
  return SameNodes(a.node(), b.node(), seen);
}

int SqlOrder(const Value& a, const Value& b) {
  if (IsMissing(a) || IsMissing(b)) return IsMissing(a) - IsMissing(b);
  const std::optional<double> x = AsNumber(a);
  const std::optional<double> y = AsNumber(b);
  if (x && !y) {
    // A literal such as '2020-01-01' takes the type of what it is compared with.
    const Type type = TypeOf(a) == Type::kInteger ? Type::kNumber : *TypeOf(a);
    const std::optional<Value> literal = ParseValue(std::get<std::string>(b), type);
    return literal ? SqlOrder(a, *literal) : -1;
  }
  if (y && !x) return -SqlOrder(b, a);
  if (a.index() == b.index()) return a < b ? -1 : b < a;
  return *x < *y ? -1 : *y < *x;
}

}  // namespace privsq
