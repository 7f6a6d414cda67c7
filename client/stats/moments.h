// Counts, sums, means and variances, from sums of powers.
//
// A mean sums the distance from the middle of the value's range. So its error scales with the width
// of the range and not with its distance from zero, which matters for dates and years.
#pragma once

#include <span>
#include <vector>

#include "client/stats/interval.h"
#include "client/stats/summary.h"

namespace privsq {

class Moments {
 public:
  static absl::StatusOr<Moments> Create(const Schema& schema, const Aggregate& aggregate,
                                        const Expr& filter);

  // What to ask, by any keys.
  const std::vector<Statistic>& statistics() const { return statistics_; }

  // `answers` starts with those to statistics().
  Estimate Read(std::span<const Answer> answers, size_t cell, const Sampling& sampling) const;

 private:
  Estimate ReadSpread(std::span<const Answer> answers, size_t cell, const Sampling& sampling) const;

  Aggregate::Kind kind_ = Aggregate::kCount;
  Type type_ = Type::kInteger;
  Interval range_ = {1, 1};
  double centre_ = 0;
  double most_square_ = 0;  // Of the distance from the centre.
  double square_centre_ = 0;
  std::vector<Statistic> statistics_;
};

// `a && b`, without a part that is just `true`.
Expr Both(const Expr& a, const Expr& b);

}  // namespace privsq
