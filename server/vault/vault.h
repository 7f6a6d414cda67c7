// The only holder of private rows. Nothing leaves it but what a paid mechanism releases.
#pragma once

#include <filesystem>
#include <memory>

#include "common/model/calls.h"
#include "common/table/table.h"
#include "server/ledger/paid.h"

namespace privsq {

class FrequentPlan;
class QuantilePlan;
class QueryPlan;
class Random;
class SelectPlan;
class SizePlan;
class ViewPlan;

// Immutable, so any number of requests may use one at once.
class Vault {
 public:
  struct OpenedView {
    std::shared_ptr<const Vault> vault;
    Dataset dataset;
    Cost budget;
  };

  static absl::StatusOr<Vault> Open(const std::filesystem::path& table, Source source);

  const Source& source() const { return source_; }
  const Schema& schema() const { return table_.schema(); }
  // The same rows, with scans that take the time of `capacity` rows.
  Vault Padded(int64_t capacity) const { return {table_.Padded(capacity), source_}; }

  // Each refuses a payment that is used up or was made for other rows.
  absl::StatusOr<NoisySize> Release(Paid<SizePlan> paid, Random& random) const;
  absl::StatusOr<QueryReply> Release(Paid<QueryPlan> paid, Random& random) const;
  absl::StatusOr<SelectReply> Release(Paid<SelectPlan> paid, Random& random) const;
  absl::StatusOr<QuantileReply> Release(Paid<QuantilePlan> paid, Random& random) const;
  absl::StatusOr<FrequentReply> Release(Paid<FrequentPlan> paid, Random& random) const;
  // Only `job` can pay for calls on the view.
  absl::StatusOr<OpenedView> OpenView(Paid<ViewPlan> paid, const std::string& job,
                                      Random& random) const;

 private:
  Vault(Table table, Source source) : table_(std::move(table)), source_(std::move(source)) {}

  template <typename Plan, typename Result>
  absl::StatusOr<Result> Run(absl::StatusOr<Result> (*mechanism)(const Plan&, const Table&,
                                                                 Random&),
                             Paid<Plan> paid, Random& random) const;

  Table table_;
  Source source_;
};

}  // namespace privsq
