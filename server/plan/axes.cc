#include "server/plan/axes.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace privsq {
namespace {

constexpr int64_t kFirst = std::numeric_limits<int64_t>::min();
constexpr int64_t kAbsent = std::numeric_limits<int64_t>::max();

// A scan reads a denormal as 0, so two different ones would not be told apart.
bool IsPlainConstant(const Node& node) {
  return node.step == Step::kConstant && (node.numbers[0] == 0 || std::isnormal(node.numbers[0]));
}

Limit Complement(const Limit& limit) {
  Limit rest = {.axis = limit.axis};
  int64_t next = kFirst;
  for (const Interval& interval : limit.intervals) {
    if (interval.low > next) rest.intervals.push_back({next, interval.low - 1});
    if (interval.high == kAbsent) return rest;
    next = interval.high + 1;
  }
  rest.intervals.push_back({next, kAbsent});
  return rest;
}

}  // namespace

Limit Intersection(const Limit& a, const Limit& b) {
  Limit both = {.axis = a.axis, .conditions = a.conditions};
  both.conditions.insert(both.conditions.end(), b.conditions.begin(), b.conditions.end());
  auto x = a.intervals.begin();
  auto y = b.intervals.begin();
  while (x != a.intervals.end() && y != b.intervals.end()) {
    const Interval shared = {std::max(x->low, y->low), std::min(x->high, y->high)};
    if (shared.low <= shared.high) both.intervals.push_back(shared);
    ++(x->high < y->high ? x : y);
  }
  return both.intervals.empty() ? a : both;
}

Limit Axes::LimitOf(NodeId condition) {
  Limit limit = IntervalsOf(condition);
  limit.conditions = {condition};
  return limit;
}

Limit Axes::IntervalsOf(NodeId condition) {
  const Node& node = program_.node(condition);
  if (node.step == Step::kNot) return Complement(ExactLimitOf(node.args[0]));
  if (node.step != Step::kMember || (node.ranks.empty() && !node.with_missing)) {
    return ExactLimitOf(condition);
  }
  // Not exact: the greatest rank shares its position with missing cells.
  Limit limit = {.axis = node.column};
  for (size_t i = 0; i < node.ranks.size(); i += 2) {
    limit.intervals.push_back({node.ranks[i], node.ranks[i + 1]});
  }
  if (node.with_missing && (node.ranks.empty() || node.ranks.back() != kAbsent)) {
    limit.intervals.push_back({kAbsent, kAbsent});
  }
  return limit;
}

Limit Axes::ExactLimitOf(NodeId condition) {
  const Node& node = program_.node(condition);
  if (node.step == Step::kTextIn && !node.texts.empty()) {
    Limit limit = {.axis = node.column};
    for (const std::string& text : node.texts) {
      const int64_t position =
          text_positions_.try_emplace(text, text_positions_.size()).first->second;
      limit.intervals.push_back({position, position});
    }
    std::sort(limit.intervals.begin(), limit.intervals.end(),
              [](Interval a, Interval b) { return a.low < b.low; });
    return limit;
  }
  if (node.step == Step::kLess || node.step == Step::kEqual) {
    for (const int side : {1, 0}) {
      const Node& constant = program_.node(node.args[side]);
      if (!IsPlainConstant(constant)) continue;
      // The infinities lie beyond the finite ranks, and short of kAbsent.
      const int64_t rank = RankOfNumber(constant.numbers[0]);
      const Interval less =
          side == 1 ? Interval{kFirst, rank - 1} : Interval{rank + 1, kAbsent - 1};
      return {AxisOf(node.args[1 - side]),
              {node.step == Step::kLess ? less : Interval{rank, rank}}};
    }
  }
  return {AxisOf(condition), {Interval{1, 1}}};
}

int32_t Axes::AxisOf(NodeId node) const {
  return static_cast<int32_t>(program_.schema().fields.size()) + node;
}

}  // namespace privsq
