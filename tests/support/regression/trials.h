// Regressions on generated rows whose true coefficients are known.
#pragma once

#include <cstdint>

#include "client/learn/learn.h"

namespace privsq::testing {

// Features: two correlated normal numbers with loose bounds, a skewed amount, a flag and four
// regions. Labels: the number "score" and the boolean "passed".
Table RegressionTable(int64_t rows, uint64_t seed);

LearnRequest RegressionRequest(bool logistic, const Spend& spend);

// NaN for a name that the generator does not have.
double TrueCoefficient(const std::string& name);

struct Coverage {
  double share = 0;         // Of the intervals that held the truth.
  double median_width = 0;  // Of the interval for "x".
};

// Each trial draws new rows and new noise, and spends the whole of `guarantee`. Intervals are
// multiplied by `narrowing` before they are checked.
Coverage MeasureCoverage(bool logistic, int64_t rows, const Guarantee& guarantee, int trials,
                         double narrowing = 1);

}  // namespace privsq::testing
