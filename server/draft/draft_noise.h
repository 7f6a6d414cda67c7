// The only way from a ColumnTally's exact counts to a draft.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/model/budget.h"
#include "server/draft/bins.h"
#include "server/draft/tally.h"
#include "server/noise/random.h"

namespace privsq {

struct NoisyCounts {
  std::vector<double> counts;
  NoiseLevels noise;
};

struct NoisyValues {
  std::vector<Value> values;  // By falling count.
  std::vector<double> counts;
};

// Both calls take counts of which one person changes at most one, by at most 1.
class DraftNoise {
 public:
  DraftNoise(const Guarantee& guarantee, Random& random) : guarantee_(guarantee), random_(random) {}
  virtual ~DraftNoise() = default;

  // Discrete Gaussian noise for `loss`, or on a pure dataset discrete Laplace noise.
  virtual absl::StatusOr<NoisyCounts> Counts(std::span<const int64_t> counts, int64_t loss);
  // Frequent's common values. None if `cost` has no delta.
  virtual absl::StatusOr<NoisyValues> Common(ValueCounts counts, Cost cost);

 private:
  Guarantee guarantee_;
  Random& random_;
};

}  // namespace privsq
