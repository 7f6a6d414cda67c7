// Any number of percentiles of one value, with intervals in the value's own units.
//
// A value with few possibilities is read from prefix counts, which go in the command's one Query.
// Any other takes a Quantile call, which also asks for ranks on either side of those wanted: a rank
// that is further off than the call's margin bounds the true percentile.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "client/stats/prefixes.h"
#include "client/stats/purchase.h"
#include "client/stats/summary.h"

namespace privsq {

class Percentiles {
 public:
  static absl::StatusOr<Percentiles> Create(Oracle& oracle, const Expr& value, const Expr& filter,
                                            double groups);

  bool IsOf(const Expr& value, const Expr& filter) const;
  void Want(double rank) { wanted_.push_back(rank); }

  // What to put in the Query. Any keys go before those that are there.
  std::vector<Statistic> statistics() const;
  bool needs_call() const { return !prefixes_; }

  // These two are for when a call is needed. `counts` answers statistics().
  void Plan(Purchase& purchase, const std::vector<Key>& keys, const Spend& spend, double weight);
  absl::Status Buy(Purchase& purchase, const std::vector<Key>& keys, const Answer& counts,
                   const Sampling& sampling);

  // `answers` starts with those to statistics().
  Estimate Read(const Aggregate& aggregate, std::span<const Answer> answers, size_t group,
                size_t groups, const Sampling& sampling) const;

 private:
  std::vector<double> RanksWith(const std::vector<double>& distances) const;
  Estimate ReadPrefixes(const PrefixCounts& counts, double rank, double slack,
                        const Sampling& sampling) const;
  Estimate ReadCall(const Answer& counts, size_t group, double rank, double slack,
                    const Sampling& sampling) const;

  Expr value_ = 0;
  Expr filter_ = true;
  Scale scale_;
  std::vector<double> wanted_;

  std::vector<Value> thresholds_;
  bool lists_all_ = false;
  std::optional<Prefixes> prefixes_;

  int call_ = -1;
  bool fixed_ranks_ = false;
  std::vector<double> ranks_;
  QuantileReply reply_;
};

}  // namespace privsq
