// The distinct statistics of a request, and how accurate each should be beside the others.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "common/model/calls.h"
#include "common/model/program.h"
#include "server/plan/tails.h"

namespace privsq {

// Amounts are in steps of the tally's grid.
struct Wanted {
  explicit Wanted(Tally lowered);

  int64_t bound() const { return std::max(-low, high); }
  int64_t range() const { return high - low; }

  Tally tally;
  // What one row may add, zero included.
  int64_t low;
  int64_t high;
  // A request that allows an error of m rows allows this statistic a margin of m * target.
  double target = 1;
  // The scale of plain noise that meets that margin for m = 1, at the batch's `risk_each`.
  double scale = 1;
  // Equal for equal lists of keys, and 0 for none.
  int32_t keys_id = 0;
  // If not 0, what is measured is the sum less this much for each row of the table.
  double centre = 0;
};

struct Batch {
  // `failure` is the chance that noise may put some answer outside its margin.
  static absl::StatusOr<Batch> Create(const Dataset& dataset, const QueryRequest& request,
                                      double failure);

  // Conditions whose conjunction is `*filter`, in rising order.
  std::span<const NodeId> Conjuncts(const NodeId* filter) const;

  Program program;
  Tails tails;
  std::vector<Wanted> wanted;
  std::vector<int32_t> wanted_of;  // For each statistic of the request.
  double widest = 0;               // The largest range, in the statistics' own units.
  double risk = 0;
  double risk_each = 0;  // An equal part for each distinct statistic, which its cells share.
  size_t most_conjuncts = SIZE_MAX;  // A longer filter is not taken apart.
};

}  // namespace privsq
