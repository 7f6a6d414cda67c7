// The only way that a learner or a release algorithm reaches data.
#pragma once

#include <string>

#include "common/model/calls.h"
#include "common/model/dataset.h"

namespace privsq {

class ExtendedOracle;

// The statistical-query oracle.
class Oracle {
 public:
  virtual ~Oracle() = default;

  // The public facts about the table behind this oracle.
  virtual const Dataset& dataset() const = 0;

  virtual absl::StatusOr<QueryReply> Query(const QueryRequest& request) = 0;

  // This oracle's other calls, or null if it has only Query.
  virtual ExtendedOracle* extended() { return nullptr; }
};

// Adds the calls that private learning needs, and that choose among many statistics cheaply.
class ExtendedOracle : public Oracle {
 public:
  ExtendedOracle* extended() override { return this; }

  virtual absl::StatusOr<SelectReply> Select(const SelectRequest& request) = 0;
  virtual absl::StatusOr<QuantileReply> Quantile(const QuantileRequest& request) = 0;
  virtual absl::StatusOr<FrequentReply> Frequent(const FrequentRequest& request) = 0;

  // Algorithms use these through `Job`.
  virtual absl::StatusOr<OpenJobReply> OpenJob(const OpenJobRequest& request) = 0;
  virtual absl::StatusOr<CloseJobReply> CloseJob(const std::string& job) = 0;
};

}  // namespace privsq
