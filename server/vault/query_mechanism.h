// Answers a batch of statistics. The claim and its proof are in query_mechanism.md.
#pragma once

#include "common/table/table.h"
#include "server/noise/random.h"
#include "server/plan/query_plan.h"

namespace privsq {

// Fails only if `random` does.
absl::StatusOr<QueryReply> RunQuery(const QueryPlan& plan, const Table& table, Random& random);

}  // namespace privsq
