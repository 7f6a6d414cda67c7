// The statistical-query barrier as an experiment on generated rows: learning a hidden parity takes
// exponentially many queries, but only a few more rows than there are bits.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/oracle/progress.h"

namespace privsq {

struct BarrierRequest {
  int most_bits = 14;
  int trials = 15;
  double tolerance = 0.1;
  uint64_t seed = 1;
  Progress progress;
};

// Medians over the trials.
struct BarrierPoint {
  int bits = 0;
  int64_t one_at_a_time = 0;  // Queries, each of which tests one parity.
  int64_t in_groups = 0;   // Queries, each of which tests as many as the tolerance can tell apart.
  double lower_bound = 0;  // Queries that any learner needs, to find the parity half the time.
  int64_t rows = 0;        // That Gaussian elimination reads.
};

// A point for each even number of bits from 4 on. Fails if a learner returns a wrong parity.
absl::StatusOr<std::vector<BarrierPoint>> RunBarrier(const BarrierRequest& request);

// An SVG file.
std::string BarrierPlot(const std::vector<BarrierPoint>& points);

}  // namespace privsq
