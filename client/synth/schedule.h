// How a run divides its budget and its work. It follows from the schema, the budget and a noisy
// count. Its constants were tuned on the Adult and NLTCS tables.
#pragma once

#include <cstdint>
#include <vector>

#include "client/synth/meter.h"
#include "client/synth/workload.h"

namespace privsq::synth {

// The share of the budget that counts the rows, before anything else is planned.
inline constexpr double kCountShare = 0.004;

// Every picked table gets at least this share of the mean.
inline constexpr double kLeastPickShare = 0.25;

struct Schedule {
  Schedule(const Workload& workload, const Prices& prices, double loss, double noisy_rows,
           int64_t memory_bytes);

  // The largest noise of any table that the run buys.
  double WorstNoise(const Prices& prices) const;

  double loss = 0;
  double rows = 0;  // Never less than the count's noise.

  int bins = 0;                 // For a column that needs them.
  std::vector<double> binning;  // The loss for each column.
  std::vector<double> one_way;

  int picks = 0;
  int rounds = 0;    // Each ends with a fit.
  int requests = 0;  // Selections in each round.
  double pick_loss = 0;
  double select_share = 0;  // Of a pick's loss.

  int candidates = 0;      // In each selection.
  double table_cells = 0;  // At most, in one measured table.
  double model_cells = 0;  // At most, in all cliques.
  double sample_rows = 0;  // Distinct ones, that stand for the model in a round.
  int64_t optimiser_bytes = 0;
};

// The least budget at which every table of a run is within `margin` rows, but for `failure`.
absl::StatusOr<Cost> CostOfMargin(const Workload& workload, const Prices& prices, double rows,
                                  int64_t memory_bytes, double margin, double failure);

}  // namespace privsq::synth
