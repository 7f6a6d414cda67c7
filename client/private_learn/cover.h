// Learning with public, unlabelled points from the same population as the table.
//
// Rules that label those points alike are nearly alike on the table too, so one of each kind covers
// the class. The exponential mechanism on that cover needs labels in proportion to the class's VC
// dimension, whatever the domain. This is the label-private learner, and since the points come from
// outside the table, it protects whole rows.
#pragma once

#include <string>
#include <vector>

#include "client/private_learn/method.h"
#include "common/table/table.h"

namespace privsq {

// The first of `hypotheses` for each distinct labelling of `points`.
absl::StatusOr<std::vector<Expr>> CoverOf(const std::vector<Expr>& hypotheses, const Table& points);

// The same for all points, or all thresholds, of a column that `points` has too.
absl::StatusOr<Method> CoveredPoint(const Field& field, const Examples& examples,
                                    const Table& points);
absl::StatusOr<Method> CoveredThreshold(const Field& field, const Examples& examples,
                                        const Table& points);

}  // namespace privsq
