// Proof of payment: the only key to the vault.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "common/model/status.h"

namespace privsq {

// Which rows a payment is for.
struct Source {
  std::string dataset;
  int64_t version = 0;
  std::string view;  // The job whose view of them it is, or empty for the rows themselves.

  friend bool operator==(const Source&, const Source&) = default;
};

// A plan whose price is durably charged. Only the ledger makes one, and it can be used once.
template <typename Plan>
class Paid {
 public:
  // Gives up the plan, if it was paid for on `source` and has not been used.
  absl::StatusOr<std::unique_ptr<const Plan>> Redeem(const Source& source) && {
    std::unique_ptr<const Plan> plan = std::move(plan_);
    if (!plan || source != source_) return absl::InternalError("the plan has not been paid for");
    return plan;
  }

 private:
  friend class Ledger;
  Paid(Plan plan, Source source)
      : plan_(std::make_unique<const Plan>(std::move(plan))), source_(std::move(source)) {}

  std::unique_ptr<const Plan> plan_;
  Source source_;
};

}  // namespace privsq
