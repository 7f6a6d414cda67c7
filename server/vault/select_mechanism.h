// Picks candidates by the exponential mechanism.
//
// Neighbours: add or remove one person, with at most k = max_rows rows.
// Claim: plan.cost(), as rho-zCDP or, on a pure dataset, as epsilon-DP.
// Proof: each pick is one draw (server/plan/choice_price.h) among public candidates, less the
// earlier picks. One row moves a sum by at most its grid's ends, and moves a gap, or a total of
// gaps over disjoint cells, by at most the same size either way. That bounds the range in general.
// It is only the size of the row's own value, times the spread of the weights, in two cases:
//   - all candidates sum one value, over any sets of rows: each moves by that value or not at all;
//   - all are cells of one statistic: only one of them moves.
// Value candidates are the first case. Ranges add over a person's rows. SelectPlan checks the range
// on the very integers that are used here.
#pragma once

#include "common/table/table.h"
#include "server/noise/random.h"
#include "server/plan/select_plan.h"

namespace privsq {

// Fails only if `random` does.
absl::StatusOr<SelectReply> RunSelect(const SelectPlan& plan, const Table& table, Random& random);

}  // namespace privsq
