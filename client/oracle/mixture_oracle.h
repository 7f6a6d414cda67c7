// An oracle on the half-and-half mixture of a private table and a public distribution.
#pragma once

#include <string>
#include <vector>

#include "client/oracle/derived_oracle.h"

namespace privsq {

// Its schema is the public half's, whose columns the private table must have too, and one more
// boolean column that tells the halves apart. It has twice the private table's rows. Each statistic
// asks one of the private oracle, and a share needs only twice its tolerance there.
class MixtureOracle final : public DerivedOracle {
 public:
  // `known` must answer exactly and for free, as TableOracle and ReleaseOracle do.
  MixtureOracle(Oracle& hidden, Oracle& known);

  // True on the private half.
  Expr is_private() const { return Col(source_); }

  const Dataset& dataset() const override { return dataset_; }
  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override;
  absl::StatusOr<SelectReply> Select(const SelectRequest& request) override;

 private:
  // The statistics as they read on one half.
  std::vector<Statistic> OnHalf(std::vector<Statistic> statistics, bool is_private) const;
  absl::StatusOr<std::vector<Answer>> KnownShares(const std::vector<Statistic>& statistics) const;

  Oracle& known_;
  std::string source_ = "private";
  Dataset dataset_;
};

}  // namespace privsq
