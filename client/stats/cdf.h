// The distribution function of an ordered value.
#pragma once

#include <string>
#include <vector>

#include "client/oracle/oracle.h"
#include "client/stats/results.h"

namespace privsq {

struct CdfRequest {
  std::string name;  // Of the result's first column.
  Expr value = 0;
  Expr filter = true;
  // Where to evaluate it. If neither is given: at every value if there are at most 4,096, or else
  // at about 100 round ones. Where the bounds are absent or very wide, the points are private
  // quantiles, which take part of the price.
  std::vector<Value> at;
  int64_t points = 0;  // The most points, which are evenly spaced if there are bounds.
};

// One table, with each point and "share": of the rows that pass the filter and have a value, the
// share at or below the point. The shares rise.
absl::StatusOr<Results> Cdf(Oracle& oracle, const CdfRequest& request, const AskOptions& options);

}  // namespace privsq
