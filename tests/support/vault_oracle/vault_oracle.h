// The server's real plans and mechanisms in this process, with no network, ledger or cap: for tests
// and benchmarks that run a learner many times. Link privsq_vault_oracle.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "client/oracle/oracle.h"
#include "server/vault/view_mechanism.h"
#include "tests/support/seeded_random.h"

namespace privsq::testing {

// One job may be open at a time. Calls in it are held to its budget.
class VaultOracle final : public ExtendedOracle {
 public:
  // The dataset's size is the table's own, as if it had been bought with very little noise.
  VaultOracle(Table table, const Guarantee& guarantee, uint64_t seed = 1);

  const Dataset& dataset() const override { return dataset_; }
  Cost spent() const { return spent_; }

  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override;
  absl::StatusOr<SelectReply> Select(const SelectRequest& request) override;
  absl::StatusOr<QuantileReply> Quantile(const QuantileRequest& request) override;
  absl::StatusOr<FrequentReply> Frequent(const FrequentRequest& request) override;
  absl::StatusOr<OpenJobReply> OpenJob(const OpenJobRequest& request) override;
  absl::StatusOr<CloseJobReply> CloseJob(const std::string& job) override;

 private:
  template <typename Plan, typename Reply, typename Request>
  absl::StatusOr<Reply> Answer(absl::StatusOr<Reply> (*run)(const Plan&, const Table&, Random&),
                               const Request& request);

  Table table_;
  Dataset dataset_;
  SeededRandom random_;
  Cost spent_;
  Cost spent_before_job_;
  Cost left_in_job_;
  std::optional<View> view_;
};

}  // namespace privsq::testing
