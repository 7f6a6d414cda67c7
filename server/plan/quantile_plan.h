// The method and price of a Quantile. Sees public facts only.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/numeric/int128.h"
#include "common/model/calls.h"
#include "common/model/program.h"
#include "server/plan/cut_schedule.h"
#include "server/plan/ordered_domain.h"
#include "server/plan/prefix_plan.h"

namespace privsq {

class QuantilePlan {
 public:
  static absl::StatusOr<QuantilePlan> Create(const Dataset& dataset,
                                             const QuantileRequest& request);

  Cost cost() const { return quote_.receipt.cost; }
  QuantileReply Quote() const { return quote_; }

  const Program& program() const { return program_; }
  const ValueSource& source() const { return source_; }
  const std::vector<NodeId>& keys() const { return keys_; }
  int64_t groups() const { return groups_; }
  // For a small domain: the count of each group and value, with the values fastest.
  const std::optional<Tally>& histogram() const { return histogram_; }

  // Each comes after those that it names. An interior point is one cut at a half.
  const std::vector<Cut>& cuts() const { return cuts_; }
  // The rows that tie at a value may be cut into 2^tie_bits equal parts.
  int tie_bits() const { return tie_bits_; }
  absl::int128 rate() const { return rate_; }  // For each row.

  // Set for the prefix method, which reads `half_window` rows either side of a cut, or all if 0.
  const std::optional<PrefixPlan>& prefix() const { return prefix_; }
  int64_t half_window() const { return half_window_; }

 private:
  explicit QuantilePlan(const Schema& schema) : program_(schema) {}

  absl::Status PlanRows(const QuantileRequest& request);
  absl::Status PlanDraws(const Dataset& dataset, const QuantileRequest& request);
  void PlanHistogram(const QuantileRequest& request);

  Program program_;
  ValueSource source_;
  std::vector<NodeId> keys_;
  int64_t groups_ = 1;
  std::optional<Tally> histogram_;
  std::vector<Cut> cuts_;
  int tie_bits_ = 0;
  absl::int128 rate_ = 0;
  std::optional<PrefixPlan> prefix_;
  int64_t half_window_ = 0;
  QuantileReply quote_;
};

}  // namespace privsq
