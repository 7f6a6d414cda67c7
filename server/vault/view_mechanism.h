// Samples the rows, and labels the sample by a privately chosen concept that is never revealed.
//
// Neighbours: add or remove one row. ViewPlan refuses datasets with several rows a person.
// Claim: the view's size and the replies to all calls on it together cost plan.cost(), provided
// that those calls are priced for `dataset` and cost no more than `budget` in all.
// Proof: relabel.md.
#pragma once

#include "common/table/table.h"
#include "server/noise/random.h"
#include "server/plan/view_plan.h"

namespace privsq {

struct View {
  Table table;  // As private as the table that it came from.
  Dataset dataset;
  Cost budget;  // A pure epsilon: what is left for calls, now that the size is bought.
};

// Fails only if `random` does.
absl::StatusOr<View> RunView(const ViewPlan& plan, const Table& table, Random& random);

}  // namespace privsq
