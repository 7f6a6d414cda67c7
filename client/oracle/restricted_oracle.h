// An oracle on the rows that pass a condition, such as those with one label.
#pragma once

#include "client/oracle/derived_oracle.h"

namespace privsq {

// Shares and tolerances refer to the chosen rows. So if those are a share p of the table, a
// tolerance asks the parent for about p times as much.
class RestrictedOracle final : public DerivedOracle {
 public:
  // `share` is the parent's answer for the share of its rows where `condition` is true.
  RestrictedOracle(Oracle& parent, Expr condition, const Answer& share);

  const Dataset& dataset() const override { return dataset_; }

  // If the share is not known well enough for a tolerance, the request measures it again.
  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override;
  absl::StatusOr<SelectReply> Select(const SelectRequest& request) override;

 private:
  void SetShare(const Answer& share);
  // The spend with its accuracy times `factor` and the share's lower bound.
  absl::StatusOr<Spend> Tightened(Spend spend, double factor) const;

  Expr condition_;
  double share_ = 0;
  double share_margin_ = 0;
  Dataset dataset_;
};

}  // namespace privsq
