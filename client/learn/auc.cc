#include "client/learn/auc.h"

#include <algorithm>
#include <cmath>

namespace privsq {
namespace {

// The z that a standard normal exceeds in size with chance `failure`.
double NormalBound(double failure) {
  double low = 0;
  double high = 40;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::sqrt(2)) > failure ? low : high) = middle;
  }
  return high;
}

}  // namespace

Figure AucOf(const Answer& histogram, double failure, bool scores_tie) {
  const std::vector<double>& cells = histogram.values;
  const size_t bins = cells.size() / 2;
  double negatives = 0;
  double positives = 0;
  for (size_t bin = 0; bin < bins; ++bin) {
    negatives += cells[2 * bin];
    positives += cells[2 * bin + 1];
  }
  const double noise = NormalBound(failure) * histogram.noise_scale;
  const double total_noise = noise * std::sqrt(bins);
  if (std::min(negatives, positives) <= total_noise) return {0.5, 0, 1};

  // For a row of each label in each bin, the chance that a row of the other label is on the right
  // side of it.
  std::vector<double> wins(cells.size());
  double area = 0;
  double ties = 0;
  double lower_negatives = 0;
  double lower_positives = 0;
  for (size_t bin = 0; bin < bins; ++bin) {
    const double negative = cells[2 * bin] / negatives;
    const double positive = cells[2 * bin + 1] / positives;
    wins[2 * bin] = 1 - lower_positives - positive / 2;
    wins[2 * bin + 1] = lower_negatives + negative / 2;
    area += positive * wins[2 * bin + 1];
    ties += positive * negative;
    lower_negatives += negative;
    lower_positives += positive;
  }
  // Dividing by the least that each total may be keeps the approximation safe for a rare label.
  double sensitivity = 0;
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    sensitivity +=
        std::pow((wins[cell] - area) / ((cell % 2 == 1 ? positives : negatives) - total_noise), 2);
  }
  const double margin = noise * std::sqrt(sensitivity) + (scores_tie ? 0 : std::max(ties, 0.0) / 2);
  area = std::clamp(area, 0.0, 1.0);
  return {area, std::max(area - margin, 0.0), std::min(area + margin, 1.0)};
}

}  // namespace privsq
