// A summary of every column, for one price.
#pragma once

#include <string>
#include <vector>

#include "client/oracle/oracle.h"
#include "client/stats/results.h"

namespace privsq {

// Two tables, on `columns` or else on all. The first has a row for each column: "column", "type",
// "count" and "missing", and where they apply "mean", "stddev", "p25", "median" and "p75". The
// second has a row for each value of a listed or boolean column, and for each common value of an
// open one: "column", "value" and "count".
absl::StatusOr<Results> Describe(Oracle& oracle, const std::vector<std::string>& columns,
                                 const Expr& filter, const AskOptions& options);

}  // namespace privsq
