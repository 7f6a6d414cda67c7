// The base of oracles on data that the caller already holds.
#pragma once

#include <string>
#include <vector>

#include "client/oracle/oracle.h"

namespace privsq {

// Accepts every Spend, answers exactly and charges nothing. Select returns the best candidates, and
// the first among equals.
class PublicOracle : public ExtendedOracle {
 public:
  // What a public oracle claims unless told otherwise. It only lets budgets be named.
  static constexpr Guarantee kNominalGuarantee = {.epsilon = 1000, .delta = 1e-9};

  const Dataset& dataset() const override { return dataset_; }

  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override;
  absl::StatusOr<SelectReply> Select(const SelectRequest& request) override;
  absl::StatusOr<OpenJobReply> OpenJob(const OpenJobRequest& request) override;
  absl::StatusOr<CloseJobReply> CloseJob(const std::string& job) override;

 protected:
  PublicOracle(std::string name, const Schema& schema, double rows, const Guarantee& guarantee);

  // For each statistic, its sum in each cell.
  virtual absl::StatusOr<std::vector<std::vector<double>>> Sums(
      const std::vector<Statistic>& statistics) const = 0;

  Receipt FreeReceipt() const;

 private:
  Dataset dataset_;
};

}  // namespace privsq
