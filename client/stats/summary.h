// Everyday statistics, each with an interval:
//
//   Summary by_sex{.aggregates = {{"n", Aggregate::kCount}, {"age", Aggregate::kMean, Col("age")}},
//                  .keys = {{"sex", Col("sex")}}};
//   absl::StatusOr<Results> results = Summarize(oracle, {by_sex}, {Spend::Tolerance(0.01)});
#pragma once

#include <string>
#include <vector>

#include "client/oracle/oracle.h"
#include "client/stats/grouping.h"
#include "client/stats/results.h"

namespace privsq {

// Rows where `value` is missing are left out.
struct Aggregate {
  enum Kind : uint8_t {
    kCount,
    kSum,
    kMean,
    kVariance,  // Divides by n - 1, as kStandardDeviation does.
    kStandardDeviation,
    kPopulationVariance,
    kPopulationStandardDeviation,
    kPercentile,  // The least value that at least `rank` of the rows do not exceed.
    // The same, with an interval that also holds a point between two neighbouring rows' values.
    kInterpolatedPercentile,
  };

  std::string name;
  Kind kind = kCount;
  Expr value = 1;
  double rank = 0.5;
  Expr filter = true;

  bool is_percentile() const { return kind >= kPercentile; }
};

// One table: a row for each combination of the keys' groups, and a column for each key and then for
// each aggregate.
struct Summary {
  std::vector<Aggregate> aggregates;
  std::vector<GroupBy> keys;
  Expr filter = true;
};

// All intervals of all tables hold together at the spend's confidence. An oracle with only Query
// serves for everything but open columns and percentiles of values that have no bounds.
absl::StatusOr<Results> Summarize(Oracle& oracle, const std::vector<Summary>& summaries,
                                  const AskOptions& options);

// Whether a summary can group by an open column whose values its filter does not list.
bool CanFindCommonValues(Oracle& oracle);

// Why the schema does not allow `aggregate`, if it does not.
absl::Status CheckAggregate(const Schema& schema, const Aggregate& aggregate);

}  // namespace privsq
