// Tables of one sum over different keys, measured as residuals (Xiao, He, Zhang and Kifer, An
// optimal and scalable matrix mechanism for noisy marginals under convex loss functions, 2023).
//
// Every subset of a table's keys has a residual: the table over that subset, less its mean along
// each axis. A table is the sum of its residuals, so tables that share keys share measurements,
// and agree with each other.
//
// Sensitivity: in integers, an axis of k groups turns x into k * x - sum(x), and an axis of two
// into the one number x[0] - x[1]. A row of value 1 is a unit vector on each axis. That becomes
// k - 1 once and -1 in k - 1 places, with squared norm k (k - 1) and L1 norm 2 (k - 1), or else a
// single 1 or -1. The row moves the residual by the outer product, so the norms multiply.
#pragma once

#include <memory>
#include <span>

#include "server/plan/strategy.h"

namespace privsq {

// `members` differ only in their keys, and none has a key twice. Null if the load would surely be
// more than `load_to_beat`.
std::unique_ptr<Strategy> MakeResiduals(Batch& batch, std::span<const int32_t> members,
                                        double load_to_beat);

}  // namespace privsq
