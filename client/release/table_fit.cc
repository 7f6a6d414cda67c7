#include "client/release/table_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "client/release/dense_release.h"

namespace privsq {
namespace {

// Stands for no noise at all, in rows.
constexpr double kLeastNoise = 0.01;
// A sweep costs about this much for each table of a large domain.
constexpr double kSettlingWork = 2e11;

double Precision(double noise) { return 1 / std::pow(std::max(noise, kLeastNoise), 2); }

}  // namespace

TableFit::TableFit(const DenseDomain& domain, const NoisySize& size)
    : domain_(domain),
      distribution_(std::make_shared<DenseDistribution>(domain.shape())),
      weighted_rows_(size.rows * Precision(size.scale)),
      rows_precision_(Precision(size.scale)) {}

double TableFit::rows() const { return std::max(1.0, weighted_rows_ / rows_precision_); }

absl::StatusOr<std::vector<Answer>> TableFit::Measure(Oracle& oracle,
                                                      const std::vector<AxisSet>& sets,
                                                      const Aim& aim) {
  QueryRequest request{.spend = aim.ToSpend()};
  for (const AxisSet set : sets) request.statistics.push_back(domain_.CountBy(set));
  PRIVSQ_ASSIGN_OR_RETURN(QueryReply reply, oracle.Query(request));
  for (size_t i = 0; i < sets.size(); ++i) {
    const std::vector<double>& counts = reply.answers[i].values;
    const double precision = Precision(reply.answers[i].noise_scale);
    NoisyTable& table = tables_[sets[i]];
    table.counts.resize(counts.size());
    table.precision += precision;
    for (size_t cell = 0; cell < counts.size(); ++cell) {
      table.counts[cell] += (counts[cell] - table.counts[cell]) * precision / table.precision;
    }
    // The tables of one request may share their noise, so together they count as one.
    const double weight = precision / static_cast<double>(counts.size() * sets.size());
    weighted_rows_ += weight * std::accumulate(counts.begin(), counts.end(), 0.0);
    rows_precision_ += weight;
  }
  return std::move(reply.answers);
}

void TableFit::Sweep(double rate) {
  std::vector<AxisSet> sets;
  for (const auto& [set, table] : tables_) sets.push_back(set);
  std::shuffle(sets.begin(), sets.end(), order_);
  const double total = rows();
  distribution_->Reweight(
      sets, [&](size_t index, std::span<const double> marginal, std::span<double> logs) {
        const NoisyTable& table = tables_.at(sets[index]);
        // Adding the noise's scale to both sides keeps a cell of pure noise from moving far.
        const double cushion = 3 / std::sqrt(table.precision);
        for (size_t cell = 0; cell < logs.size(); ++cell) {
          const double wanted = std::max(table.counts[cell] + cushion, cushion / 4);
          logs[cell] = rate * std::log(wanted / (marginal[cell] * total + cushion));
        }
      });
}

absl::Status TableFit::Settle(const Progress& progress) {
  const double work = static_cast<double>(domain_.cells()) * static_cast<double>(tables_.size());
  const int sweeps = static_cast<int>(std::clamp(kSettlingWork / work, 8.0, 30.0));
  // The more tables overlap, the smaller the last steps.
  const double last_rate = std::min(0.3, 2.0 * domain_.shape().size() / tables_.size());
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    PRIVSQ_RETURN_IF_ERROR(Report(progress, 1, "fitting"));
    Sweep(std::pow(last_rate, std::max(0.0, 1.5 * sweep / (sweeps - 1) - 0.5)));
  }
  return absl::OkStatus();
}

std::vector<std::vector<double>> TableFit::Counts(const std::vector<AxisSet>& sets) const {
  std::vector<std::vector<double>> tables = distribution_->Marginals(sets);
  for (std::vector<double>& table : tables) {
    for (double& share : table) share *= rows();
  }
  return tables;
}

double TableFit::ErrorOn(const std::vector<AxisSet>& sets, const std::vector<Answer>& answers,
                         const Dataset& dataset, double failure) const {
  const double least_rows = RowsAtLeast(dataset, failure);
  if (least_rows <= 0) return 1;
  const double size_error = dataset.SizeError(failure);
  const std::vector<std::vector<double>> guess = distribution_->Marginals(sets);
  double error = 0;
  for (size_t i = 0; i < sets.size(); ++i) {
    for (size_t cell = 0; cell < guess[i].size(); ++cell) {
      error =
          std::max(error, std::abs(answers[i].values[cell] - guess[i][cell] * dataset.size.rows) +
                              answers[i].margin + guess[i][cell] * size_error);
    }
  }
  return std::min(error / least_rows, 1.0);
}

std::shared_ptr<const Release> TableFit::Finish() && {
  return std::make_shared<const DenseRelease>(domain_, std::move(distribution_), rows());
}

}  // namespace privsq
