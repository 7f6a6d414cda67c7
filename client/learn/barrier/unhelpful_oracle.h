// A legal statistical-query oracle that says as little as it may about a hidden parity.
#pragma once

#include <cstdint>
#include <memory>

#include "client/oracle/table_oracle.h"

namespace privsq {

// The rows are every string of bits x0, x1, ..., each once, and `label` is the parity of a secret
// subset of them. Whenever its tolerance allows, it answers as if the labels were coin flips, and
// otherwise it tells the truth. Every answer is within the tolerance, and nothing is charged.
class UnhelpfulOracle final : public Oracle {
 public:
  static constexpr int kMostBits = 20;

  // Bit i of `secret` says whether x<i> is in the subset.
  static absl::StatusOr<std::unique_ptr<UnhelpfulOracle>> Create(int bits, uint32_t secret);

  // True where an odd number of the bits in `subset` are set.
  Expr ParityOf(uint32_t subset) const;

  const Dataset& dataset() const override { return truth_.dataset(); }
  // Takes only a tolerance.
  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override;

 private:
  UnhelpfulOracle(Table truth, Table flipped);

  TableOracle truth_;
  TableOracle flipped_;  // Coin flips are the mean of the two.
  std::vector<Expr> bits_;
};

}  // namespace privsq
