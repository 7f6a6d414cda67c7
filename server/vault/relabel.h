// Lists the distinct ways in which a family of concepts labels some rows, and draws one.
// The claim and its proof are in relabel.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "server/noise/exponential.h"
#include "server/plan/view_plan.h"
#include "server/vault/key_column.h"

namespace privsq {

// A family of concepts, and the keys that occur in its column. A key's total is its rows that are
// labelled true less those labelled false.
struct Family {
  Shape shape = Shape::kAtMost;
  std::span<const KeyTotal> totals;
};

// True on the keys totals[first] up to totals[end] of one family, or if `outside`, on the others.
struct Labelling {
  size_t family = 0;
  size_t first = 0;
  size_t end = 0;
  bool outside = false;
};

// Each family's each distinct labelling has the log-weight `rate` times the total of the keys that
// it makes true. A family of intervals must be the only one.
Labelling DrawLabelling(std::span<const Family> families, LogWeight rate, Random& random);

// An ample time for that, for each key of a family.
double LabellingNanoseconds(Shape shape);

}  // namespace privsq
