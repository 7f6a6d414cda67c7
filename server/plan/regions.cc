#include "server/plan/regions.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <functional>
#include <queue>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace privsq {
namespace {

// Intersections are not shared between filters, so only small ones are worth their memory.
constexpr size_t kMostIntersected = 8;
// In all covers. Many covers may each unite the same long lists.
constexpr size_t kMostCovered = 1 << 23;

bool ByAxis(const Limit* a, const Limit* b) { return a->axis < b->axis; }

// An interval, and the index of what it belongs to.
struct Owned {
  Interval interval;
  int32_t owner;

  friend bool operator<(const Owned& a, const Owned& b) {
    return std::pair(a.interval.low, a.owner) < std::pair(b.interval.low, b.owner);
  }
};

}  // namespace

Regions::Regions(const Batch& batch, std::span<const NodeId> filters) : limits_of_(filters.size()) {
  Axes axes(batch.program);
  std::vector<const Limit*> limit_of_node(batch.program.nodes().size(), nullptr);
  for (size_t item = 0; item < filters.size(); ++item) {
    absl::InlinedVector<const Limit*, 4> all;
    for (const NodeId conjunct : batch.Conjuncts(&filters[item])) {
      const Limit*& limit = limit_of_node[conjunct];
      if (limit == nullptr) limit = &limits_.emplace_back(axes.LimitOf(conjunct));
      all.push_back(limit);
    }
    std::sort(all.begin(), all.end(), ByAxis);
    auto& limits = limits_of_[item];
    for (const Limit* limit : all) {
      if (limits.empty() || limits.back()->axis != limit->axis) {
        limits.push_back(limit);
      } else if (limits.back()->intervals.size() + limit->intervals.size() <= kMostIntersected) {
        limits.back() = &limits_.emplace_back(Intersection(*limits.back(), *limit));
      }
    }
  }
  NumberAxesByUse();
}

void Regions::NumberAxesByUse() {
  int32_t axes = 0;
  for (const Limit& limit : limits_) axes = std::max(axes, limit.axis + 1);
  std::vector<int32_t> uses(axes, 0);
  std::vector<int32_t> order;
  for (const auto& limits : limits_of_) {
    for (const Limit* limit : limits) {
      if (uses[limit->axis]++ == 0) order.push_back(limit->axis);
    }
  }
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return uses[a] > uses[b]; });
  std::vector<int32_t> numbers(axes);
  for (int32_t number = 0; number < order.size(); ++number) numbers[order[number]] = number;
  for (Limit& limit : limits_) limit.axis = numbers[limit.axis];
  for (auto& limits : limits_of_) std::sort(limits.begin(), limits.end(), ByAxis);
}

const Limit* Regions::Find(int32_t item, int32_t axis) const {
  const auto& limits = limits_of_[item];
  const auto found = std::partition_point(limits.begin(), limits.end(),
                                          [&](const Limit* limit) { return limit->axis < axis; });
  return found != limits.end() && (*found)->axis == axis ? *found : nullptr;
}

std::vector<int32_t> Regions::CommonAxes(const Items& items) const {
  std::vector<int32_t> common;
  for (const Limit* limit : limits_of_[items[0]]) {
    if (std::all_of(items.begin() + 1, items.end(),
                    [&](int32_t item) { return Find(item, limit->axis) != nullptr; })) {
      common.push_back(limit->axis);
    }
  }
  return common;
}

int32_t Regions::FirstOtherAxis(int32_t item, const std::vector<int32_t>& common) const {
  const auto& limits = limits_of_[item];
  for (size_t i = 0; i < limits.size(); ++i) {
    if (i == common.size() || limits[i]->axis != common[i]) return limits[i]->axis;
  }
  return -1;
}

std::vector<Regions::Items> Regions::Separate(const Items& items, int32_t axis) {
  // Many filters share a limit, so the work is done on the distinct ones.
  absl::flat_hash_map<const Limit*, int32_t> index_of;
  std::vector<int32_t> owners;
  owners.reserve(items.size());
  std::vector<Owned> intervals;
  for (const int32_t item : items) {
    const auto [entry, is_new] = index_of.try_emplace(Find(item, axis), index_of.size());
    owners.push_back(entry->second);
    if (!is_new) continue;
    for (const Interval& interval : entry->first->intervals) {
      intervals.push_back({interval, entry->second});
    }
  }
  work_ += items.size() + intervals.size();
  if (index_of.size() == 1) return {};

  std::sort(intervals.begin(), intervals.end());
  boost::disjoint_sets_with_storage<> joined(index_of.size());
  Owned reach = intervals[0];  // The interval so far that ends last.
  for (const Owned& next : intervals) {
    if (next.interval.low <= reach.interval.high) joined.union_set(reach.owner, next.owner);
    if (next.interval.high > reach.interval.high) reach = next;
  }

  std::vector<Items> sets;
  std::vector<int32_t> set_of_root(index_of.size(), -1);
  for (size_t i = 0; i < items.size(); ++i) {
    int32_t& set = set_of_root[joined.find_set(owners[i])];
    if (set < 0) {
      set = static_cast<int32_t>(sets.size());
      sets.emplace_back();
    }
    sets[set].push_back(items[i]);
  }
  if (sets.size() == 1) sets.clear();
  return sets;
}

std::optional<NodeId> Regions::Cover(const Items& items, Program& program) {
  std::vector<NodeId> all;
  for (const int32_t axis : CommonAxes(items)) {
    absl::flat_hash_set<const Limit*> seen;
    std::vector<NodeId> any;
    size_t intervals = 0;
    for (const int32_t item : items) {
      const Limit* limit = Find(item, axis);
      if (!seen.insert(limit).second) continue;
      intervals += limit->intervals.size();
      any.push_back(program.And({limit->conditions.begin(), limit->conditions.end()}));
    }
    if (any.size() > 1 && (covered_intervals_ += intervals) > kMostCovered) return std::nullopt;
    all.push_back(program.Or(std::move(any)));
  }
  return program.And(std::move(all));
}

std::vector<Regions::Items> Regions::Layers(const Items& items, int32_t axis) const {
  std::vector<Owned> hulls;
  for (const int32_t item : items) {
    const auto& intervals = Find(item, axis)->intervals;
    hulls.push_back({{intervals.front().low, intervals.back().high}, item});
  }
  std::sort(hulls.begin(), hulls.end());

  std::vector<Items> layers;
  using End = std::pair<int64_t, size_t>;  // Where a layer ends, and its index.
  std::priority_queue<End, std::vector<End>, std::greater<>> ends;
  for (const Owned& hull : hulls) {
    size_t layer = layers.size();
    if (!ends.empty() && ends.top().first < hull.interval.low) {
      layer = ends.top().second;
      ends.pop();
    } else {
      layers.emplace_back();
    }
    layers[layer].push_back(hull.owner);
    ends.emplace(hull.interval.high, layer);
  }
  return layers;
}

}  // namespace privsq
