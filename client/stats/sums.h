// Plain statistical queries, under the options of the other statistics.
#pragma once

#include <vector>

#include "client/oracle/oracle.h"
#include "client/stats/results.h"

namespace privsq {

// One table with one column, "value", and a row for each of `values`: its sum over the rows that
// pass `filter`, divided by all the table's rows if `as_shares`.
absl::StatusOr<Results> Sums(Oracle& oracle, const std::vector<Expr>& values, const Expr& filter,
                             bool as_shares, const AskOptions& options);

}  // namespace privsq
