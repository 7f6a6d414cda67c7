// Learners for points: the rules `column = z`.
#pragma once

#include <string>

#include "client/private_learn/method.h"

namespace privsq {

// The exponential mechanism among all the column's values. Rows grow with their number of bits.
Method ProperPoint(const std::string& column, const Examples& examples);

// The exponential mechanism among random hash rules. Rows do not grow with the domain, and the
// budget may be pure, but the rule accepts a few other values too and does not name the point.
Method ImproperPoint(const std::string& column, const Examples& examples);

// A_dist: the commonest value among the true labels, if it clearly leads. Rows do not grow with the
// domain. If none leads, the rule is false everywhere, which errs only on the few true labels.
Method StablePoint(const std::string& column, const Examples& examples);

}  // namespace privsq
