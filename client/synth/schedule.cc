#include "client/synth/schedule.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "client/synth/binning.h"

namespace privsq::synth {
namespace {

constexpr int kMostRounds = 24;
constexpr int kRequestsARound = 4;
constexpr double kScanWork = 4e10;  // Rows times candidates, over a run.

// The rows for each unit of noise if all of `loss` bought one table. Laplace noise grows faster
// with the number of `tables`, and gets the figure of the Gaussian noise that would equal it.
double Signal(const Prices& prices, double loss, double rows, double tables) {
  return rows * std::sqrt(tables / 2) / prices.Noise(loss / tables);
}

}  // namespace

Schedule::Schedule(const Workload& workload, const Prices& prices, double total_loss,
                   double noisy_rows, int64_t memory_bytes)
    : loss(total_loss), rows(std::max({noisy_rows, prices.Noise(kCountShare * total_loss), 1.0})) {
  const auto columns = static_cast<double>(workload.fields().size());
  const double signal = Signal(prices, loss, rows, 4 * columns);
  bins = static_cast<int>(std::clamp(3 * std::sqrt(signal / std::sqrt(columns)), 8.0, 64.0));

  double freedom = 0, log_size = 0, roots = 0, binned = 0;
  for (const Field& field : workload.fields()) {
    const double size = Coding::Of(field, std::vector<Bin>(bins)).codes();
    freedom += size - 1;
    log_size += std::log(std::max(size, 2.0) / 2) / columns;
    one_way.push_back(std::sqrt(std::min(size, 1000.0)));
    roots += one_way.back();
    binned += NeedsBins(field) ? 1 : 0;
  }
  const double scarcity = std::max(1.0, std::pow(2000 / signal, 0.25));
  double one_way_share = std::clamp(0.01 * std::sqrt(freedom) * scarcity, 0.02, 0.45);
  const double binning_share = std::min(0.3, 0.1 * std::sqrt(binned / 3) * scarcity) *
                               std::clamp(std::sqrt(10'000 / signal), 0.3, 1.0);
  one_way_share *= 1 - binning_share;
  if (workload.width() == 1) one_way_share = 1 - kCountShare - binning_share;
  for (double& share : one_way) share *= loss * one_way_share / roots;
  for (const Field& field : workload.fields()) {
    binning.push_back(NeedsBins(field) ? loss * binning_share / binned : 0);
  }

  const auto memory = static_cast<double>(memory_bytes);
  optimiser_bytes = memory_bytes / 6;
  model_cells = std::min(std::clamp(100 * signal, 2e4, 1e6), memory / 200);
  if (workload.width() == 1) return;

  const double wanted = 4.5 * columns * std::exp(-0.4 * log_size) * std::pow(signal / 1000, 0.45);
  picks = static_cast<int>(std::lround(
      std::min({std::max({wanted, 2.0, columns / 2}), 8 * columns, columns * columns})));
  requests = picks < 16 ? 2 : kRequestsARound;
  rounds = std::clamp(picks / requests, 1, kMostRounds);
  requests = std::min(requests, picks);
  select_share = prices.pure ? 0.3 : 0.12;
  pick_loss = loss * (1 - kCountShare - binning_share - one_way_share) / picks;

  // More candidates give less error, and a short run has time for them.
  const double selections = rounds * requests, affordable = kScanWork / (rows * selections);
  candidates =
      static_cast<int>(std::clamp(affordable, 100.0, std::clamp(6e4 / selections, 600.0, 1500.0)));
  const double resolved = rows / prices.Noise(pick_loss);
  table_cells = std::min({3 * resolved + 8, memory / 400 / picks, memory / 40 / candidates});
  sample_rows = std::min(std::clamp(0.03 * resolved * resolved, 15e3, 1e5), memory / 60 / columns);
}

double Schedule::WorstNoise(const Prices& prices) const {
  double least = std::min(kCountShare * loss, std::ranges::min(one_way));
  for (const double column : binning) {
    if (column > 0) least = std::min(least, kLeastBinningShare * column);
  }
  if (picks > 0) least = std::min(least, kLeastPickShare * pick_loss * (1 - select_share));
  return prices.Noise(least);
}

absl::StatusOr<Cost> CostOfMargin(const Workload& workload, const Prices& prices, double rows,
                                  int64_t memory_bytes, double margin, double failure) {
  // The picks grow in steps, so the margin does not fall steadily with the price.
  for (double loss = 1e-7; loss < 1e6; loss *= 1.02) {
    const Schedule schedule(workload, prices, loss, rows, memory_bytes);
    const double cells = schedule.picks * schedule.table_cells +
                         static_cast<double>(workload.fields().size()) * 2 * kMaxCodes;
    if (schedule.WorstNoise(prices) * prices.Deviations(cells, failure) <= margin) {
      return Cost{.loss = static_cast<int64_t>(loss * kLossUnits)};
    }
  }
  return BadInput("no budget reaches this tolerance; ask for a larger one");
}

}  // namespace privsq::synth
