// An oracle on a public or synthetic table: for rehearsing an analysis for free.
#pragma once

#include <vector>

#include "client/oracle/public_oracle.h"
#include "common/table/table.h"

namespace privsq {

class TableOracle final : public PublicOracle {
 public:
  explicit TableOracle(Table table, const Guarantee& guarantee = kNominalGuarantee);

  const Table& table() const { return table_; }

  // Among `values`, only those that some row holds are candidates, so there may be fewer picks.
  absl::StatusOr<SelectReply> Select(const SelectRequest& request) override;
  // A group with no rows yields a missing value. An interior point is the median.
  absl::StatusOr<QuantileReply> Quantile(const QuantileRequest& request) override;
  // There is no winner if the commonest values tie.
  absl::StatusOr<FrequentReply> Frequent(const FrequentRequest& request) override;

 private:
  absl::StatusOr<std::vector<std::vector<double>>> Sums(
      const std::vector<Statistic>& statistics) const override;

  Table table_;
};

}  // namespace privsq
