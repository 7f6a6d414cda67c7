#include "server/plan/residuals.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "server/plan/calibrate.h"

namespace privsq {
namespace {

using Subset = Lattice::Subset;

double Square(double x) { return x * x; }

// Undoes Measure's steps, and takes out the part of the noise that has a mean along any axis.
std::vector<double> Residual(const Subset& subset, std::span<const double> noisy) {
  std::vector<double> cells(noisy.begin(), noisy.end());
  double gain = 1;
  for (auto axis = subset.axes.rbegin(); axis != subset.axes.rend(); ++axis) {
    if (axis->groups == 2) {
      cells = MirrorAlong(cells, axis->stride);
      gain *= 2;
    } else {
      SubtractMeanAlong(cells, *axis);
      gain *= Square(static_cast<double>(axis->groups));
    }
  }
  for (double& cell : cells) cell /= gain;
  return cells;
}

// Has a block for each subset, and a tally for each that has no parent.
class Residuals final : public Strategy {
 public:
  Residuals(const Batch& batch, std::shared_ptr<const Lattice> lattice)
      : pure_(batch.tails.pure()), lattice_(std::move(lattice)) {
    for (const Lattice::Table& table : lattice_->tables) members_.push_back(table.member);
    const Wanted& any = batch.wanted[members_[0]];
    for (const Subset& subset : lattice_->subsets) {
      if (subset.parent < 0) {
        tallies_.push_back(
            {any.tally.filter, any.tally.value, any.tally.grid, subset.keys, subset.cells});
      }
      Block& block = blocks_.emplace_back(Block{.bound = any.bound()});
      double& variance = unit_variances_.emplace_back(1);
      for (const TableAxis& axis : subset.axes) {
        const int64_t k = axis.groups;
        if (k == 2) continue;
        variance *= 1 - 1.0 / k;
        block.size *= k;
        block.spread *= static_cast<uint64_t>((pure_ ? 2 : k) * (k - 1));
      }
    }
  }

  // Chooses the blocks' scales so that the table that is furthest from its target is as close as
  // can be. For any weights on the tables, the least weighted variance has a closed form, and the
  // best weights are those that make it largest. Returns a lower bound on the load at which every
  // table has the variance of plain noise at its `scale`.
  double Balance(const Batch& batch) {
    constexpr int kRounds = 60;
    std::vector<double> weights(members_.size(), 1);
    std::vector<double> variances(blocks_.size());
    double least_load = 0;
    for (int round = 0; round < kRounds; ++round) {
      const double load = ScaleFor(batch, weights);
      for (size_t index = 0; index < blocks_.size(); ++index) variances[index] = VarianceOf(index);
      const double total = std::reduce(weights.begin(), weights.end());
      double mean = 0;
      double worst = 0;
      for (size_t table = 0; table < members_.size(); ++table) {
        const double ratio = lattice_->Variance(lattice_->tables[table], variances) /
                             Square(batch.wanted[members_[table]].scale);
        weights[table] = weights[table] / total * ratio;
        mean += weights[table];
        // A table that others happen to cover must not lose its say for good.
        weights[table] = std::max(weights[table], 1e-12 * ratio);
        worst = std::max(worst, ratio);
      }
      least_load = load * batch.tails.Raise(std::sqrt(mean));
      if (worst < 1.001 * mean) break;
    }
    return least_load;
  }

  absl::string_view name() const override { return "residuals"; }

  void Measure(Sums sums, std::span<absl::int128> measured) const override {
    std::vector<std::vector<int64_t>> summed(blocks_.size());
    std::vector<const std::vector<int64_t>*> tables;
    auto scanned = sums.begin();
    auto out = measured.begin();
    for (const Subset& subset : lattice_->subsets) {
      std::vector<int64_t>& own = summed[tables.size()];
      if (subset.parent >= 0) own = SumAlong(*tables[subset.parent], subset.dropped);
      tables.push_back(subset.parent >= 0 ? &own : &*scanned++);
      std::vector<absl::int128> cells(tables.back()->begin(), tables.back()->end());
      // Dropping an axis leaves the strides of later ones as they were.
      for (const TableAxis& axis : subset.axes) {
        if (axis.groups == 2) {
          cells = DifferenceAlong(cells, axis.stride);
        } else {
          SubtractMeanAlong(cells, axis);
        }
      }
      out = std::copy(cells.begin(), cells.end(), out);
    }
  }

  void Estimate(std::span<const double> noisy, Estimates& estimates) const override {
    std::vector<std::vector<double>> residuals(blocks_.size());
    for (size_t index = 0; index < blocks_.size(); ++index) {
      residuals[index] = Residual(lattice_->subsets[index], noisy.first(blocks_[index].size));
      noisy = noisy.subspan(blocks_[index].size);
    }
    lattice_->Rebuild(residuals, estimates);
  }

  NoiseTerms NoiseOf(int member) const override {
    const Lattice::Table& table = lattice_->tables[member];
    const auto cells = static_cast<double>(lattice_->Whole(table).cells);
    NoiseTerms terms;
    for (const int32_t index : table.subsets) {
      const size_t first = terms.size();
      terms.push_back({(pure_ ? blocks_[index].scale : std::sqrt(VarianceOf(index))) / cells});
      // Along a wide axis, a cell weighs one draw by 1 - 1/k and the others by 1/k.
      for (const TableAxis& axis : lattice_->subsets[index].axes) {
        const auto k = static_cast<double>(axis.groups);
        for (size_t i = first, end = terms.size(); pure_ && k > 2 && i < end; ++i) {
          terms.push_back({terms[i].scale / k, terms[i].count * (k - 1)});
          terms[i].scale *= 1 - 1 / k;
        }
      }
    }
    return terms;
  }

 private:
  // As Lattice::Variance takes it, in units of the variance of a draw of scale 1.
  double VarianceOf(size_t subset) const {
    return unit_variances_[subset] * Square(blocks_[subset].scale);
  }

  // Sets the scales that minimise the weighted variance for their load, and returns that load.
  double ScaleFor(const Batch& batch, const std::vector<double>& weights) {
    std::vector<double> demand(blocks_.size(), 0);
    for (size_t table = 0; table < members_.size(); ++table) {
      const Wanted& wanted = batch.wanted[members_[table]];
      const double weight = weights[table] / Square(wanted.scale * wanted.tally.cells);
      for (const int32_t index : lattice_->tables[table].subsets) demand[index] += weight;
    }
    double load = 0;
    for (size_t index = 0; index < blocks_.size(); ++index) {
      Block& block = blocks_[index];
      const double norm =
          batch.tails.Raise(static_cast<double>(block.bound)) * static_cast<double>(block.spread);
      const double ratio = norm / (demand[index] * unit_variances_[index]);
      block.scale = pure_ ? std::cbrt(ratio) : std::sqrt(std::sqrt(ratio));
      load += norm / batch.tails.Raise(block.scale);
    }
    return load;
  }

  bool pure_;
  std::shared_ptr<const Lattice> lattice_;
  std::vector<double> unit_variances_;  // VarianceOf each subset, at a scale of 1.
};

}  // namespace

std::unique_ptr<Strategy> MakeResiduals(Batch& batch, std::shared_ptr<const Lattice> lattice,
                                        double load_to_beat) {
  auto residuals = std::make_unique<Residuals>(batch, std::move(lattice));
  double least_load = residuals->Balance(batch);
  if (batch.tails.pure()) {
    // At best, a sum of Laplace draws has the tails of a normal variable.
    const double risk = batch.risk_each / batch.wanted[residuals->members()[0]].tally.cells;
    least_load *= std::numbers::sqrt2 * NormalQuantile(risk) / batch.tails.Quantile(risk);
  }
  if (least_load > load_to_beat) return nullptr;
  return residuals;
}

}  // namespace privsq
