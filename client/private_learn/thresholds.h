// Learners for thresholds: the rules `column <= z` and `column > z`.
#pragma once

#include <string>

#include "client/private_learn/method.h"

namespace privsq {

// The exponential mechanism among all thresholds. Rows grow with the column's number of bits.
Method ExponentialThreshold(const std::string& column, const Examples& examples);

// The reduction to an interior point, which the prefix method solves, so that rows hardly grow with
// the domain. If a share p of the labels are true, the threshold has the rank p or 1 - p. A point
// inside the window of rows around that rank mislabels at most half of the window.
Method PrefixThreshold(const std::string& column, const Examples& examples);

}  // namespace privsq
