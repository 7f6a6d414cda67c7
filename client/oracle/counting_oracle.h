// An oracle that has only Query, and counts what is asked of it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "client/oracle/oracle.h"

namespace privsq {

// It hides the other calls of `parent`, so an algorithm runs in the plain statistical-query model.
class CountingOracle final : public Oracle {
 public:
  explicit CountingOracle(Oracle& parent) : parent_(parent) {}

  const Dataset& dataset() const override { return parent_.dataset(); }

  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override {
    PRIVSQ_ASSIGN_OR_RETURN(QueryReply reply, parent_.Query(request));
    if (request.options.validate_only) return reply;
    ++requests_;
    for (const Answer& answer : reply.answers)
      queries_ += static_cast<int64_t>(answer.values.size());
    least_tolerance_ = std::min(least_tolerance_, reply.receipt.tolerance);
    return reply;
  }

  // Quotes are not counted.
  int64_t requests() const { return requests_; }
  int64_t queries() const { return queries_; }  // Each cell of a statistic is one.
  double least_tolerance() const { return least_tolerance_; }

 private:
  Oracle& parent_;
  int64_t requests_ = 0;
  int64_t queries_ = 0;
  double least_tolerance_ = 1;
};

}  // namespace privsq
