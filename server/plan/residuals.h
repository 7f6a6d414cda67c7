// Strategies for a lattice of tables. Both give tables that agree with each other.
#pragma once

#include <memory>

#include "server/plan/lattice.h"

namespace privsq {

// Measures each residual once (Xiao, He, Zhang and Kifer, An optimal and scalable matrix mechanism
// for noisy marginals under convex loss functions, 2023). Null if the load would surely be more
// than `load_to_beat`.
//
// Sensitivity: in integers, an axis of k groups turns x into k * x - sum(x), and an axis of two
// into the one number x[0] - x[1]. A row of value 1 is a unit vector on each axis. That becomes
// k - 1 once and -1 in k - 1 places, with squared norm k (k - 1) and L1 norm 2 (k - 1), or else a
// single 1 or -1. The row moves the residual by the outer product, so the norms multiply.
std::unique_ptr<Strategy> MakeResiduals(Batch& batch, std::shared_ptr<const Lattice> lattice,
                                        double load_to_beat);

// For Laplace noise, under which the residuals of wide keys are dear. Measures each table as it is,
// and finds the residuals from them by least squares.
//
// Sensitivity: a row is in one cell of each table.
std::unique_ptr<Strategy> MakeReconciled(const Batch& batch,
                                         std::shared_ptr<const Lattice> lattice);

}  // namespace privsq
