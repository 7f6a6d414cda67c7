// Proves from their form that filters share no row. Privacy rests on this.
//
// Each conjunct of a filter limits its rows to some intervals of one axis (axes.h). Filters whose
// intervals on one axis do not meet are disjoint.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "server/plan/axes.h"
#include "server/plan/batch.h"

namespace privsq {

class Regions {
 public:
  using Items = std::vector<int32_t>;  // Indices into `filters`.

  Regions(const Batch& batch, std::span<const NodeId> filters);

  // The axes that all of `items` limit, in rising order. Axes that more filters limit come first.
  std::vector<int32_t> CommonAxes(const Items& items) const;
  // The first axis that `item` limits but for those `common` ones, or -1.
  int32_t FirstOtherAxis(int32_t item, const std::vector<int32_t>& common) const;

  // As many sets as possible such that no row passes filters of two sets. None if that is
  // only one. `axis` is common.
  std::vector<Items> Separate(const Items& items, int32_t axis);
  // Few sets such that no row passes two filters of one set. `axis` is common.
  std::vector<Items> Layers(const Items& items, int32_t axis) const;

  // A condition that holds wherever one of `items` does, and that is much quicker to scan than
  // their disjunction. It is disjoint from every set that they were separated from, because on each
  // common axis it allows only what one of them allows. Empty once covers have taken too much work.
  std::optional<NodeId> Cover(const Items& items, Program& program);

  // How many filters and intervals Separate has looked at.
  size_t work() const { return work_; }

 private:
  const Limit* Find(int32_t item, int32_t axis) const;
  void NumberAxesByUse();

  size_t work_ = 0;
  size_t covered_intervals_ = 0;
  std::deque<Limit> limits_;
  std::vector<absl::InlinedVector<const Limit*, 4>> limits_of_;  // For each item, by rising axis.
};

}  // namespace privsq
