// An oracle on a release: any analysis can run on it for free.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "client/oracle/table_oracle.h"
#include "client/release/release.h"

namespace privsq {

// Margins are 0: answers are exact for the release, which only approximates the private table.
// The calls that need rows, and not sums, run on one fixed sample.
class ReleaseOracle final : public PublicOracle {
 public:
  explicit ReleaseOracle(std::shared_ptr<const Release> release,
                         const Guarantee& guarantee = kNominalGuarantee);

  absl::StatusOr<SelectReply> Select(const SelectRequest& request) override;
  absl::StatusOr<QuantileReply> Quantile(const QuantileRequest& request) override;
  absl::StatusOr<FrequentReply> Frequent(const FrequentRequest& request) override;

 private:
  absl::StatusOr<std::vector<std::vector<double>>> Sums(
      const std::vector<Statistic>& statistics) const override;
  absl::Status DrawSample();

  std::shared_ptr<const Release> release_;
  std::optional<TableOracle> sample_;
};

}  // namespace privsq
