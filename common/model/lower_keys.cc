// Keys: levels, bins and lists, and the maps that merge their groups.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/model/limits.h"
#include "common/model/lowering.h"

namespace privsq {
namespace {

bool Before(const Value& a, const Value& b) { return CompareValues(a, b) < 0; }

// From `start` up, values are in `group`, until the next cut.
struct Cut {
  absl::int128 start;
  int32_t group;
};

// Bins on ranks from `lowest` to `highest`, where what lies below all cuts is in `first_group`. The
// cuts do not fall, but may tie or lie outside.
void CutRanks(const std::vector<Cut>& cuts, int64_t lowest, int64_t highest, int32_t first_group,
              Node& node) {
  node.map = {first_group};
  for (const Cut& cut : cuts) {
    if (cut.start > highest) break;
    if (cut.start > (node.ranks.empty() ? lowest : node.ranks.back())) {
      node.ranks.push_back(static_cast<int64_t>(cut.start));
      node.map.push_back(cut.group);
    }
    node.map.back() = cut.group;
  }
}

// A group node that cuts an ordered column's ranks, or the ranks of a computed double.
Node ByCuts(const Schema& schema, const Lowered& source, const std::vector<Cut>& cuts,
            int32_t first_group) {
  const Field any_double{.type = Type::kNumber};
  const Field& field = source.column >= 0 ? schema.fields[source.column] : any_double;
  Node node{.step = Step::kColumnBin, .column = source.column};
  CutRanks(cuts, field.lowest_rank(), field.highest_rank(), first_group, node);
  if (source.column < 0) {
    node.step = Step::kNumberBin;
    node.args = {source.number, source.missing};
    for (const int64_t rank : std::exchange(node.ranks, {}))
      node.numbers.push_back(NumberOfRank(rank));
  }
  return node;
}

std::vector<Value> BinLabels(const std::vector<Value>& edges) {
  if (edges.empty()) return {std::string("all")};
  std::vector<Value> labels = {"< " + ToString(edges[0])};
  for (size_t i = 1; i < edges.size(); ++i) {
    labels.emplace_back(absl::StrCat("[", ToString(edges[i - 1]), ", ", ToString(edges[i]), ")"));
  }
  labels.emplace_back(">= " + ToString(edges.back()));
  return labels;
}

absl::Status Merge(const std::vector<int64_t>& merged, Node& group, std::vector<Value>* labels) {
  const auto [low, high] = std::minmax_element(merged.begin(), merged.end());
  if (merged.size() != group.groups || *low < 0 || *high >= limits::kLevels) {
    return BadInput(
        "a key's map must send each of its ", group.groups,
        " groups (one is for missing values, if there can be any) to a group from 0 to ",
        limits::kLevels - 1);
  }
  for (int32_t& entry : group.map) entry = static_cast<int32_t>(merged[entry]);
  group.groups = static_cast<int32_t>(*high + 1);
  if (labels != nullptr) {
    std::vector<Value> firsts(group.groups);
    for (size_t i = merged.size(); i-- > 0;) firsts[merged[i]] = (*labels)[i];
    *labels = std::move(firsts);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<NodeId> Lowering::LowerKey(const Key& key, std::vector<Value>* labels) {
  if (labels != nullptr) keys_.erase(&key.expr().node());
  return Remember(keys_, key.expr(), [&] { return MakeKey(key.expr().node(), labels); });
}

absl::StatusOr<NodeId> Lowering::MakeKey(const ExprNode& node, std::vector<Value>* labels) {
  PRIVSQ_ASSIGN_OR_RETURN(const Lowered source, Lower(node.args[0]));
  const auto refuse = [&](const absl::Status& status) {
    return Within(absl::StrCat("cannot group by ", ToString(node.args[0], 200)), status);
  };
  if (!source.type) return refuse(BadInput("it is always missing"));
  std::vector<Value> values;
  for (const Value& value : node.values) {
    absl::StatusOr<Value> comparable = Comparable(value, source);
    if (!comparable.ok()) return refuse(comparable.status());
    values.push_back(*std::move(comparable));
  }

  absl::StatusOr<Node> group = node.op == Op::kLevels ? LevelsOf(source, labels)
                               : node.op == Op::kBins ? BinsOf(source, values)
                                                      : ListOf(source, values);
  if (!group.ok()) return refuse(group.status());
  if (node.op != Op::kLevels) group->groups = static_cast<int32_t>(values.size() + 1);
  if (labels != nullptr && node.op == Op::kBins) *labels = BinLabels(values);
  if (labels != nullptr && node.op == Op::kListed) {
    *labels = std::move(values);
    labels->emplace_back(std::string("(other)"));
  }

  const bool nullable = source.missing != kFalseNode;
  group->map.push_back(nullable ? group->groups++ : 0);
  if (labels != nullptr && nullable) labels->emplace_back();
  if (!node.integers.empty()) {
    if (const absl::Status merged = Merge(node.integers, *group, labels); !merged.ok())
      return refuse(merged);
  }
  return graph_.Intern(*std::move(group));
}

Node Lowering::ByLevel(const Lowered& source) const {
  if (source.column >= 0) return {.step = Step::kColumnLevel, .column = source.column};
  return {.step = Step::kNumberLevel, .args = {source.number, source.missing}, .numbers = {0}};
}

absl::StatusOr<Node> Lowering::LevelsOf(const Lowered& source, std::vector<Value>* labels) {
  Node node = ByLevel(source);
  absl::int128 count = 0;
  int64_t first = 0;
  if (source.levels != nullptr) {
    count = source.levels->size();
  } else if (source.type == Type::kString) {
    return BadInput(
        "it has no public list of values; list the groups, or find the common ones with Frequent");
  } else if (source.column >= 0 ? source.type == Type::kNumber : !graph_[source.number].whole) {
    return BadInput("it is not a whole number; put it into bins, such as FLOOR(x / 10)");
  } else if (source.column >= 0) {
    first = field(source.column).lowest_rank();
    count = absl::int128(field(source.column).highest_rank()) - first + 1;
  } else {
    const bool condition = source.type == Type::kBoolean;
    const double low = condition ? 0 : graph_[source.number].low;
    const double high = condition ? 1 : graph_[source.number].high;
    const bool date = source.type == Type::kDate;
    const bool in_range =
        low >= (date ? Date::kFirst : -0x1p53) && high <= (date ? Date::kLast : 0x1p53);
    first = in_range ? static_cast<int64_t>(low) : 0;
    count = in_range ? static_cast<int64_t>(high) - first + 1 : INT64_MAX;
    node.numbers = {static_cast<double>(first)};
  }
  if (count > limits::kLevels) {
    return BadInput("the schema allows it more than ", limits::kLevels,
                    " values; put it into bins");
  }
  node.groups = static_cast<int32_t>(count);
  node.map.resize(node.groups);
  std::iota(node.map.begin(), node.map.end(), 0);

  if (labels != nullptr && source.levels != nullptr) {
    *labels = *source.levels;
  } else if (labels != nullptr) {
    const Field plain{.type = source.type == Type::kNumber ? Type::kInteger : *source.type};
    for (const int32_t level : node.map) labels->push_back(plain.ValueOfRank(first + level));
  }
  return node;
}

absl::StatusOr<Node> Lowering::BinsOf(const Lowered& source, const std::vector<Value>& edges) {
  if (source.type == Type::kString) return BadInput("strings cannot be put into bins");
  if (std::adjacent_find(edges.begin(), edges.end(), std::not_fn(Before)) != edges.end()) {
    return BadInput("the edges of bins must rise");
  }
  if (source.levels != nullptr) {
    Node node = ByLevel(source);
    for (const Value& level : *source.levels) {
      node.map.push_back(static_cast<int32_t>(
          std::upper_bound(edges.begin(), edges.end(), level, Before) - edges.begin()));
    }
    return node;
  }
  std::vector<Cut> cuts;
  for (const Value& edge : edges) {
    RankRange equal{RankOfNumber(*AsNumber(edge))};
    if (source.column >= 0) {
      PRIVSQ_ASSIGN_OR_RETURN(equal, RanksEqualTo(source.column, edge));
    }
    cuts.push_back({equal.first, static_cast<int32_t>(cuts.size() + 1)});
  }
  return ByCuts(graph_.schema(), source, cuts, 0);
}

absl::StatusOr<Node> Lowering::ListOf(const Lowered& source, const std::vector<Value>& values) {
  const auto other = static_cast<int32_t>(values.size());
  std::map<Value, int32_t, decltype(&Before)> groups(&Before);
  for (const Value& value : values) {
    if (!groups.emplace(value, groups.size()).second)
      return BadInput(ToString(Expr(value), 200), " is listed twice");
  }
  if (source.levels != nullptr) {
    Node node = ByLevel(source);
    for (const Value& level : *source.levels) {
      const auto found = groups.find(level);
      node.map.push_back(found == groups.end() ? other : found->second);
    }
    return node;
  }
  if (source.type == Type::kString) {
    Node node{.step = Step::kTextLevel, .column = source.column};
    for (const auto& [value, group] : groups) {
      node.texts.push_back(std::get<std::string>(value));
      node.map.push_back(group);
    }
    node.map.push_back(other);
    return node;
  }
  std::vector<Cut> cuts;
  for (const auto& [value, group] : groups) {
    const int64_t rank = RankOfNumber(*AsNumber(value));
    RankRange equal{rank, rank};
    if (source.column >= 0) {
      PRIVSQ_ASSIGN_OR_RETURN(equal, RanksEqualTo(source.column, value));
    }
    cuts.push_back({equal.first, group});
    cuts.push_back({equal.last + 1, other});
  }
  return ByCuts(graph_.schema(), source, cuts, other);
}

}  // namespace privsq
