// Reads a condition as a limit on where its rows lie. Privacy rests on this.
//
// An *axis* gives every row a position among the 64-bit integers: its rank in a column, the number
// of its text, the rank of a computed number, or whether some condition holds. Missing cells and
// NaN lie at the greatest integer.
#pragma once

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "common/model/program.h"

namespace privsq {

struct Interval {
  int64_t low;
  int64_t high;  // Included.
};

// Holds the position of every row where all of `conditions` are true, and perhaps others.
struct Limit {
  int32_t axis = 0;
  absl::InlinedVector<Interval, 1> intervals;  // Rising, and never none.
  absl::InlinedVector<NodeId, 2> conditions;
};

// For two limits on one axis.
Limit Intersection(const Limit& a, const Limit& b);

class Axes {
 public:
  explicit Axes(const Program& program) : program_(program) {}

  Limit LimitOf(NodeId condition);

 private:
  Limit IntervalsOf(NodeId condition);
  // Holds no other positions, so its complement is the limit of the opposite condition.
  Limit ExactLimitOf(NodeId condition);
  int32_t AxisOf(NodeId node) const;

  const Program& program_;
  absl::flat_hash_map<std::string, int64_t> text_positions_;
};

}  // namespace privsq
