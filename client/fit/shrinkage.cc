#include "client/fit/shrinkage.h"

#include <algorithm>
#include <cmath>

namespace privsq {

std::vector<double> ShrinkageFactors(const std::vector<double>& readings,
                                     const std::vector<double>& spreads, double doubt) {
  constexpr int kSteps = 7;  // On each side of 1, in steps of half the doubt.
  std::vector<double> variances;
  std::vector<double> evidence;
  for (int step = -kSteps; step <= kSteps; ++step) {
    variances.push_back(std::exp(step * doubt));
    double loss = 0.25 * step * step;
    for (size_t i = 0; i < readings.size(); ++i) {
      const double total = 1 + variances.back() * std::max(spreads[i], 0.0);
      loss += readings[i] * readings[i] / total + std::log(total);
    }
    evidence.push_back(-loss / 2);
  }
  const double best = *std::max_element(evidence.begin(), evidence.end());
  std::vector<double> factors(readings.size());
  double weights = 0;
  for (size_t scale = 0; scale < variances.size(); ++scale) {
    const double weight = std::exp(evidence[scale] - best);
    weights += weight;
    for (size_t i = 0; i < readings.size(); ++i) {
      const double signal = variances[scale] * std::max(spreads[i], 0.0);
      factors[i] += weight * signal / (1 + signal);
    }
  }
  for (double& factor : factors) factor /= weights;
  return factors;
}

}  // namespace privsq
