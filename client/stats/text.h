// Results in words and figures for people.
#pragma once

#include <string>

#include "client/stats/results.h"

namespace privsq {

// The value, with no more digits than its interval supports. Missing values are "null".
std::string ValueText(const Estimate& estimate);

// "1426 to 2078", rounded outwards. Empty if the value is exact.
std::string IntervalText(const Estimate& estimate);

// "3.1%", with enough digits to tell a small share from none and a large one from all.
std::string PercentText(double share);

}  // namespace privsq
