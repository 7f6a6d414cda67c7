// Counts of the rows at or below each of some thresholds: the raw material of percentiles and of
// distribution functions. The planner gives such a batch correlated noise.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "client/stats/interval.h"
#include "common/model/program.h"

namespace privsq {

// The values that an ordered expression can take.
struct Scale {
  ExprType type;
  Value least;  // Missing where there is no bound.
  Value greatest;
  std::vector<Value> levels;  // Rising, of a listed column.

  static absl::StatusOr<Scale> Of(const Schema& schema, const Expr& value);

  bool bounded() const { return type.type != Type::kString && std::isfinite(type.high - type.low); }
  // Whether Thresholds(most) lists every value.
  bool ListsAll(size_t most) const;
  // Every value, or else at most `most` round ones. The last is the greatest. Needs bounds.
  std::vector<Value> Thresholds(size_t most) const;
};

// One group's counts, made to rise. The last is of all its rows that have a value.
struct PrefixCounts {
  std::vector<double> values;
  std::vector<Interval> intervals;
};

class Prefixes {
 public:
  // The counts are of `thresholds`, which rise, and then of all rows unless `to_the_end` says that
  // no value is past the last. An `exact` oracle is asked for a histogram, which it answers faster.
  Prefixes(const Expr& value, const Expr& filter, const std::vector<Value>& thresholds,
           bool to_the_end, bool exact);

  // What to ask. Any keys go before those that are there.
  const std::vector<Statistic>& statistics() const { return statistics_; }

  // `answers` starts with those to statistics().
  PrefixCounts Read(std::span<const Answer> answers, size_t group, size_t groups) const;

 private:
  std::vector<Statistic> statistics_;
  size_t size_ = 0;
  bool histogram_ = false;
};

}  // namespace privsq
