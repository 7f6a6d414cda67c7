// Conditions. The planner's discounts for disjoint filters rest on these rewrites, so each is an
// identity of two-valued logic or of sets of ranks, and none uses a number's range.

#include <algorithm>

#include "common/model/graph.h"

namespace privsq {
namespace {

void AppendRanges(const Node& member, std::vector<RankRange>& ranges) {
  for (size_t i = 0; i < member.ranks.size(); i += 2)
    ranges.push_back({member.ranks[i], member.ranks[i + 1]});
}

// Appends the ranks that `member` leaves out.
void AppendGaps(const Node& member, std::vector<RankRange>& ranges) {
  absl::int128 next = INT64_MIN;
  for (size_t i = 0; i < member.ranks.size(); i += 2) {
    ranges.push_back({next, absl::int128(member.ranks[i]) - 1});
    next = absl::int128(member.ranks[i + 1]) + 1;
  }
  ranges.push_back({next, INT64_MAX});
}

}  // namespace

NodeId Graph::Member(int32_t column, std::vector<RankRange> ranges, bool with_missing) {
  const Field& field = schema_.fields[column];
  Node node{
      .step = Step::kMember, .with_missing = with_missing && !field.required, .column = column};
  const int64_t lowest = field.lowest_rank();
  const int64_t highest = field.highest_rank();
  AddWork(ranges.size());
  std::sort(ranges.begin(), ranges.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
  for (const RankRange& range : ranges) {
    const absl::int128 first = std::max<absl::int128>(range.first, lowest);
    const absl::int128 last = std::min<absl::int128>(range.last, highest);
    if (first > last) continue;
    if (!node.ranks.empty() && first - 1 <= node.ranks.back()) {
      node.ranks.back() = std::max(node.ranks.back(), static_cast<int64_t>(last));
    } else {
      node.ranks.insert(node.ranks.end(),
                        {static_cast<int64_t>(first), static_cast<int64_t>(last)});
    }
  }
  if (node.ranks.empty() && !node.with_missing) return kFalseNode;
  const bool all_ranks =
      node.ranks.size() == 2 && node.ranks[0] == lowest && node.ranks[1] == highest;
  if (all_ranks && (node.with_missing || field.required)) return kTrueNode;
  return Intern(std::move(node));
}

NodeId Graph::Not(NodeId condition) {
  if (condition <= kTrueNode) return kTrueNode - condition;
  const Node& node = nodes_[condition];
  if (node.step == Step::kNot) return node.args[0];
  if (node.step != Step::kMember || schema_.fields[node.column].open()) {
    return Intern({.step = Step::kNot, .args = {condition}});
  }
  std::vector<RankRange> gaps;
  AppendGaps(node, gaps);
  return Member(node.column, std::move(gaps), !node.with_missing);
}

// Joins distinct tests of one column. An intersection is the complement of the complements' union.
NodeId Graph::MergeMembers(Step step, const std::vector<NodeId>& members) {
  const bool intersect = step == Step::kAnd;
  std::vector<RankRange> ranges;
  bool with_missing = false;
  for (const NodeId id : members) {
    (intersect ? AppendGaps : AppendRanges)(nodes_[id], ranges);
    with_missing |= nodes_[id].with_missing != intersect;
  }
  const NodeId joined = Member(nodes_[members[0]].column, std::move(ranges), with_missing);
  return intersect ? Not(joined) : joined;
}

NodeId Graph::Connect(Step step, std::vector<NodeId> conditions) {
  const NodeId neutral = step == Step::kAnd ? kTrueNode : kFalseNode;
  const NodeId decisive = kTrueNode - neutral;
  std::erase(conditions, neutral);
  if (conditions.size() < 2) return conditions.empty() ? neutral : conditions[0];

  std::sort(conditions.begin(), conditions.end());
  conditions.erase(std::unique(conditions.begin(), conditions.end()), conditions.end());
  for (size_t i = conditions.size(); i-- > 0;) {
    const Node& node = nodes_[conditions[i]];
    if (node.step != step) continue;
    AddWork(node.args.size());
    if (!CheckSize().ok()) break;  // Still true to its meaning, and the request will be refused.
    conditions[i] = node.args[0];
    conditions.insert(conditions.end(), node.args.begin() + 1, node.args.end());
  }

  // Brings the tests of each column together, and merges them.
  const auto column_of = [this](NodeId id) {
    return nodes_[id].step == Step::kMember ? nodes_[id].column : -1;
  };
  std::sort(conditions.begin(), conditions.end(), [&](NodeId a, NodeId b) {
    return std::pair(column_of(a), a) < std::pair(column_of(b), b);
  });
  conditions.erase(std::unique(conditions.begin(), conditions.end()), conditions.end());
  size_t kept = 0;
  for (size_t first = 0, end = 0; first < conditions.size(); first = end) {
    const int32_t column = column_of(conditions[first]);
    end = first + 1;
    while (column >= 0 && end < conditions.size() && column_of(conditions[end]) == column) ++end;
    const NodeId id =
        end - first == 1
            ? conditions[first]
            : MergeMembers(step, {conditions.begin() + first, conditions.begin() + end});
    if (id == decisive) return decisive;
    if (id != neutral) conditions[kept++] = id;
  }
  conditions.resize(kept);

  std::sort(conditions.begin(), conditions.end());
  for (const NodeId id : conditions) {
    const Node& node = nodes_[id];
    if (node.step == Step::kNot &&
        std::binary_search(conditions.begin(), conditions.end(), node.args[0])) {
      return decisive;
    }
  }
  if (conditions.size() < 2) return conditions.empty() ? neutral : conditions[0];
  return Intern({.step = step, .args = std::move(conditions)});
}

NodeId Graph::Xor(const std::vector<NodeId>& conditions) {
  std::vector<NodeId> sorted = conditions;
  std::sort(sorted.begin(), sorted.end());
  std::vector<NodeId> odd;
  bool flipped = false;
  for (const NodeId id : sorted) {
    if (id <= kTrueNode) {
      flipped ^= id == kTrueNode;
    } else if (!odd.empty() && odd.back() == id) {
      odd.pop_back();
    } else {
      odd.push_back(id);
    }
  }
  NodeId result = odd.empty() ? kFalseNode : odd[0];
  if (odd.size() > 1) result = Intern({.step = Step::kXor, .args = std::move(odd)});
  return flipped ? Not(result) : result;
}

NodeId Graph::Choose(NodeId condition, NodeId then, NodeId otherwise) {
  if (then == otherwise) return then;
  if (then == kTrueNode) return Or({condition, otherwise});
  if (otherwise == kFalseNode) return And({condition, then});
  const NodeId first = And({condition, then});
  return Or({first, And({Not(condition), otherwise})});
}

NodeId Graph::Less(NodeId x, NodeId y) {
  if (nodes_[x].step == Step::kConstant && nodes_[y].step == Step::kConstant) {
    return nodes_[x].numbers[0] < nodes_[y].numbers[0] ? kTrueNode : kFalseNode;
  }
  return Intern({.step = Step::kLess, .args = {x, y}});
}

NodeId Graph::Equal(NodeId x, NodeId y) {
  if (nodes_[x].step == Step::kConstant && nodes_[y].step == Step::kConstant) {
    return x == y ? kTrueNode : kFalseNode;
  }
  const std::optional<NodeId> first = AsCondition(x);
  const std::optional<NodeId> second = AsCondition(y);
  if (first && second) return Not(Xor({*first, *second}));
  return Intern({.step = Step::kEqual, .args = {std::min(x, y), std::max(x, y)}});
}

}  // namespace privsq
