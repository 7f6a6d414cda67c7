// Numbers, and their ranges by interval arithmetic.

#include <algorithm>
#include <cmath>

#include "common/model/graph.h"

namespace privsq {
namespace {

// Sets the range to span `corners`. One that is NaN, such as infinity less infinity, bounds
// nothing.
void Span(Node& node, std::initializer_list<double> corners) {
  const bool unknown =
      std::any_of(corners.begin(), corners.end(), [](double x) { return std::isnan(x); });
  node.low = unknown ? -INFINITY : std::min(corners);
  node.high = unknown ? INFINITY : std::max(corners);
}

double Times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

void SpanQuotient(Node& node, const Node& x, const Node& y) {
  if (y.low > 0 || y.high < 0) {
    return Span(node, {x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high});
  }
  if (!y.whole && y.low != y.high) return Span(node, {-INFINITY, INFINITY});
  // A whole divisor is 0, which yields 0, or at least 1 in size.
  const double up = y.high > 0 ? 1 : 0;
  const double down = y.low < 0 ? -1 : 0;
  Span(node, {0, Times(x.low, up), Times(x.high, up), Times(x.low, down), Times(x.high, down)});
}

}  // namespace

NodeId Graph::Number(Node node) {
  if (node.low == node.high && std::isfinite(node.low)) return Constant(node.low);
  return Intern(std::move(node));
}

NodeId Graph::Constant(double number) {
  number += 0.0;  // Makes -0 into 0.
  const auto [entry, is_new] = constants_.try_emplace(number);
  if (is_new)
    entry->second = Intern({.step = Step::kConstant,
                            .numbers = {number},
                            .low = number,
                            .high = number,
                            .whole = number == std::floor(number)});
  return entry->second;
}

NodeId Graph::Indicator(NodeId condition) {
  if (condition <= kTrueNode) return Constant(condition == kTrueNode ? 1 : 0);
  return Intern(
      {.step = Step::kIndicator, .args = {condition}, .low = 0, .high = 1, .whole = true});
}

std::optional<NodeId> Graph::AsCondition(NodeId number) const {
  const Node& node = nodes_[number];
  if (node.step == Step::kIndicator) return node.args[0];
  if (number == kOneNode) return kTrueNode;
  if (node.step == Step::kConstant && node.numbers[0] == 0) return kFalseNode;
  return std::nullopt;
}

NodeId Graph::Add(std::vector<NodeId> terms) {
  if (terms.size() == 1) return terms[0];
  Node node{.step = Step::kAdd, .whole = true};
  for (const NodeId id : terms) {
    const Node& term = nodes_[id];
    Span(node, {node.low + term.low, node.high + term.high});
    node.whole &= term.whole;
  }
  node.args = std::move(terms);
  return Number(std::move(node));
}

NodeId Graph::Unary(Step step, NodeId x) {
  const Node& in = nodes_[x];
  Node node{.step = step, .args = {x}};
  if (step == Step::kAbs) {
    Span(node, {std::max({in.low, -in.high, 0.0}), std::max(in.high, -in.low)});
    node.whole = in.whole;
  } else if (step == Step::kSigmoid) {
    Span(node, {1 / (1 + std::exp(-in.low)), 1 / (1 + std::exp(-in.high))});
  } else {
    if (in.whole) return x;
    const auto round = [step](double end) {
      return step == Step::kFloor ? std::floor(end) : std::trunc(end);
    };
    Span(node, {round(in.low), round(in.high)});
    node.whole = true;
  }
  return Number(std::move(node));
}

NodeId Graph::Binary(Step step, NodeId x, NodeId y) {
  if (step == Step::kMultiply) {
    if (x == kOneNode || y == kOneNode) return x == kOneNode ? y : x;
    const std::optional<NodeId> first = AsCondition(x);
    const std::optional<NodeId> second = AsCondition(y);
    if (first && second) return Indicator(And({*first, *second}));
    if (y < x) std::swap(x, y);
  }
  const Node& a = nodes_[x];
  const Node& b = nodes_[y];
  Node node{.step = step, .args = {x, y}, .whole = a.whole && b.whole && step != Step::kDivide};
  switch (step) {
    case Step::kSubtract:
      Span(node, {a.low - b.high, a.high - b.low});
      break;
    case Step::kMultiply:
      Span(node, {Times(a.low, b.low), Times(a.low, b.high), Times(a.high, b.low),
                  Times(a.high, b.high)});
      if (x == y) node.low = std::max(node.low, 0.0);
      break;
    case Step::kDivide:
      SpanQuotient(node, a, b);
      break;
    case Step::kMin:
      if (a.high <= b.low || b.high <= a.low) return a.high <= b.low ? x : y;
      Span(node, {std::min(a.low, b.low), std::min(a.high, b.high)});
      break;
    default:
      if (a.low >= b.high || b.low >= a.high) return a.low >= b.high ? x : y;
      Span(node, {std::max(a.low, b.low), std::max(a.high, b.high)});
  }
  return Number(std::move(node));
}

NodeId Graph::If(NodeId condition, NodeId then, NodeId otherwise) {
  if (condition == kTrueNode || then == otherwise) return then;
  if (condition == kFalseNode) return otherwise;
  const std::optional<NodeId> first = AsCondition(then);
  const std::optional<NodeId> second = AsCondition(otherwise);
  if (first && second) return Indicator(Choose(condition, *first, *second));
  const Node& a = nodes_[then];
  const Node& b = nodes_[otherwise];
  Node node{.step = Step::kIf, .args = {condition, then, otherwise}, .whole = a.whole && b.whole};
  Span(node, {a.low, a.high, b.low, b.high});
  return Number(std::move(node));
}

NodeId Graph::Lookup(std::vector<NodeId> groups, std::vector<double> table) {
  const auto [low, high] = std::minmax_element(table.begin(), table.end());
  Node node{.step = Step::kLookup, .args = std::move(groups), .low = *low, .high = *high};
  node.whole = std::all_of(table.begin(), table.end(), [](double x) { return x == std::floor(x); });
  node.numbers = std::move(table);
  return Number(std::move(node));
}

}  // namespace privsq
