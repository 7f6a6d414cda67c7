// Spends a run's budget on tables of counts.
#pragma once

#include <vector>

#include "client/oracle/oracle.h"

namespace privsq::synth {

// What an amount of privacy loss buys on a dataset.
struct Prices {
  bool pure = false;
  double max_rows = 1;

  explicit Prices(const Dataset& dataset);

  // The standard deviation of each cell of one table.
  double Noise(double loss) const;
  // The score that raises a candidate's odds by a factor of e, in one pick.
  double ScorePerNat(double loss) const;
  // What the noise of any of `cells` cells exceeds with chance `failure`, in standard deviations.
  double Deviations(double cells, double failure) const;
};

struct NoisyCounts {
  std::vector<double> counts;
  double noise = 0;  // A standard deviation.
};

// Shifts `counts` down or up by one amount and clips them at 0, so that they add up to `total`.
std::vector<double> ClipToTotal(std::vector<double> counts, double total);

class Meter {
 public:
  Meter(Oracle& oracle, Cost budget) : oracle_(oracle), prices_(oracle.dataset()), left_(budget) {}

  Oracle& oracle() const { return oracle_; }
  const Prices& prices() const { return prices_; }
  double left() const { return left_.real_loss(); }

  // Sets `loss` aside, or all that is left if that is less.
  Spend Take(double loss);

  // Tables are bought one at a time. In a batch their noise could be correlated, and the fit takes
  // it to be independent.
  absl::StatusOr<NoisyCounts> Measure(std::vector<Key> keys, double loss);

 private:
  Oracle& oracle_;
  Prices prices_;
  Cost left_;
};

}  // namespace privsq::synth
