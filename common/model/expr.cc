#include "common/model/expr.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace privsq {
namespace {

template <typename... Args>
Expr Apply(Op op, Args... args) {
  ExprNode node{.op = op};
  node.args.reserve(sizeof...(args));
  (node.args.push_back(std::move(args)), ...);
  return Expr(std::move(node));
}

Expr ApplyToAll(Op op, std::vector<Expr> args) {
  return Expr(ExprNode{.op = op, .args = std::move(args)});
}

// Keeps `a + b + c + ...` shallow, without copying a long list at every step.
Expr Chain(Op op, Expr a, Expr b) {
  constexpr size_t kLongestRun = 256;
  if (a.node().op != op || a.node().args.size() >= kLongestRun) {
    return Apply(op, std::move(a), std::move(b));
  }
  std::vector<Expr> args = a.node().args;
  args.push_back(std::move(b));
  return ApplyToAll(op, std::move(args));
}

Key KeyOf(Op op, Expr source, std::vector<Value> values) {
  return Expr(ExprNode{.op = op, .args = {std::move(source)}, .values = std::move(values)});
}

bool IsKey(const Expr& expr) {
  return expr.node().op >= Op::kLevels && expr.node().args.size() == 1;
}

}  // namespace

Expr::Expr(Value constant) {
  auto node = std::make_shared<ExprNode>();
  node->values.push_back(std::move(constant));
  node_ = std::move(node);
}

Expr::Expr(ExprNode node) {
  node.depth = 1;
  for (const Expr& arg : node.args) node.depth = std::max(node.depth, arg.node().depth + 1);
  node_ = std::make_shared<const ExprNode>(std::move(node));
}

Key::Key(Expr source) : expr_(IsKey(source) ? std::move(source) : Apply(Op::kLevels, source)) {}

Key Key::Bins(Expr source, std::vector<Value> edges) {
  return KeyOf(Op::kBins, std::move(source), std::move(edges));
}

Key Key::Listed(Expr source, std::vector<Value> values) {
  return KeyOf(Op::kListed, std::move(source), std::move(values));
}

Key Key::Merged(const std::vector<int32_t>& merged) const {
  ExprNode node = expr_.node();
  if (node.integers.empty()) {
    node.integers.assign(merged.begin(), merged.end());
  } else {
    // A map of the wrong length leaves a negative group, which Program refuses.
    for (int64_t& group : node.integers)
      group = group >= 0 && group < merged.size() ? merged[group] : -1;
  }
  return Expr(std::move(node));
}

Expr Col(std::string name) { return Expr(ExprNode{.op = Op::kColumn, .name = std::move(name)}); }

Expr operator==(Expr a, Expr b) { return Apply(Op::kEqual, std::move(a), std::move(b)); }
Expr operator!=(Expr a, Expr b) { return Apply(Op::kNotEqual, std::move(a), std::move(b)); }
Expr operator<(Expr a, Expr b) { return Apply(Op::kLess, std::move(a), std::move(b)); }
Expr operator<=(Expr a, Expr b) { return Apply(Op::kLessOrEqual, std::move(a), std::move(b)); }
Expr operator>(Expr a, Expr b) { return std::move(b) < std::move(a); }
Expr operator>=(Expr a, Expr b) { return std::move(b) <= std::move(a); }

Expr Between(const Expr& x, Expr low, Expr high) {
  return x >= std::move(low) && x <= std::move(high);
}

Expr In(Expr x, std::vector<Value> values) {
  return Expr(ExprNode{.op = Op::kIn, .args = {std::move(x)}, .values = std::move(values)});
}

Expr IsNull(Expr x) { return Apply(Op::kIsMissing, std::move(x)); }

Expr operator!(Expr a) { return Apply(Op::kNot, std::move(a)); }
Expr operator&&(Expr a, Expr b) { return Chain(Op::kAnd, std::move(a), std::move(b)); }
Expr operator||(Expr a, Expr b) { return Chain(Op::kOr, std::move(a), std::move(b)); }
Expr All(std::vector<Expr> conditions) { return ApplyToAll(Op::kAnd, std::move(conditions)); }
Expr Any(std::vector<Expr> conditions) { return ApplyToAll(Op::kOr, std::move(conditions)); }
Expr Parity(std::vector<Expr> conditions) { return ApplyToAll(Op::kParity, std::move(conditions)); }
Expr IsTrue(Expr condition) { return If(std::move(condition), true, false); }

Expr operator+(Expr a, Expr b) { return Chain(Op::kAdd, std::move(a), std::move(b)); }
Expr operator-(Expr a, Expr b) { return Apply(Op::kSubtract, std::move(a), std::move(b)); }
Expr operator*(Expr a, Expr b) { return Chain(Op::kMultiply, std::move(a), std::move(b)); }
Expr operator/(Expr a, Expr b) { return Apply(Op::kDivide, std::move(a), std::move(b)); }

Expr operator-(Expr a) {
  // A negated integer stays exact, which a double past 2^53 would not.
  if (a.node().op == Op::kConstant && a.node().values.size() == 1) {
    const auto* integer = std::get_if<int64_t>(a.node().values.data());
    if (integer != nullptr && *integer != INT64_MIN) return -*integer;
  }
  return Expr(0) - std::move(a);
}

Expr Total(std::vector<Expr> terms) { return ApplyToAll(Op::kAdd, std::move(terms)); }
Expr Least(std::vector<Expr> terms) { return ApplyToAll(Op::kLeast, std::move(terms)); }
Expr Greatest(std::vector<Expr> terms) { return ApplyToAll(Op::kGreatest, std::move(terms)); }

Expr Clamp(Expr x, double low, double high) {
  return Expr(ExprNode{.op = Op::kClamp, .args = {std::move(x)}, .numbers = {low, high}});
}

Expr Abs(Expr x) { return Apply(Op::kAbs, std::move(x)); }
Expr Floor(Expr x) { return Apply(Op::kFloor, std::move(x)); }
Expr Truncate(Expr x) { return Apply(Op::kTruncate, std::move(x)); }
Expr Sigmoid(Expr x) { return Apply(Op::kSigmoid, std::move(x)); }

Expr If(Expr condition, Expr then, Expr otherwise) {
  return Apply(Op::kIf, std::move(condition), std::move(then), std::move(otherwise));
}

Expr Coalesce(std::vector<Expr> choices) { return ApplyToAll(Op::kCoalesce, std::move(choices)); }

Expr Extract(DatePart part, Expr date) {
  return Expr(ExprNode{
      .op = Op::kDatePart, .args = {std::move(date)}, .integers = {static_cast<int64_t>(part)}});
}

Expr Lookup(const std::vector<Key>& keys, std::vector<double> table) {
  ExprNode node{.op = Op::kLookup, .numbers = std::move(table)};
  for (const Key& key : keys) node.args.push_back(key.expr());
  return Expr(std::move(node));
}

Expr Hash(Expr column, const HashSeed& seed, int bits) {
  ExprNode node{.op = Op::kHash, .args = {std::move(column)}};
  for (const uint64_t word : {seed.a_high, seed.a_low, seed.b_high, seed.b_low}) {
    node.integers.push_back(std::bit_cast<int64_t>(word));
  }
  node.integers.push_back(bits);
  return Expr(std::move(node));
}

}  // namespace privsq
