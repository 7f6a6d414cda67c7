// The price, noise and threshold of a Frequent. Sees public facts only.
#pragma once

#include <cstdint>

#include "common/model/calls.h"
#include "common/model/program.h"
#include "server/plan/ordered_domain.h"

namespace privsq {

class FrequentPlan {
 public:
  // Counts are multiplied by 2^kShift before noise is added, so that a whole scale wastes nothing.
  static constexpr int kShift = 24;

  static absl::StatusOr<FrequentPlan> Create(const Dataset& dataset,
                                             const FrequentRequest& request);

  Cost cost() const { return quote_.receipt.cost; }
  FrequentReply Quote() const { return quote_; }

  const Program& program() const { return program_; }
  const ValueSource& source() const { return source_; }
  FrequentRequest::Mode mode() const { return mode_; }
  int32_t limit() const { return limit_; }
  // Both times 2^kShift.
  int64_t sigma() const { return sigma_; }
  int64_t threshold() const { return threshold_; }

 private:
  explicit FrequentPlan(const Schema& schema) : program_(schema) {}

  Program program_;
  ValueSource source_;
  FrequentRequest::Mode mode_ = FrequentRequest::Mode::kCommon;
  int32_t limit_ = 0;
  int64_t sigma_ = 1;
  int64_t threshold_ = 0;
  FrequentReply quote_;
};

}  // namespace privsq
