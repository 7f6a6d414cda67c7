#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "server/plan/residuals.h"

namespace privsq {
namespace {

class Reconciled final : public Strategy {
 public:
  Reconciled(const Batch& batch, std::shared_ptr<const Lattice> lattice)
      : lattice_(std::move(lattice)) {
    for (const Lattice::Table& table : lattice_->tables) {
      const Wanted& wanted = batch.wanted[table.member];
      members_.push_back(table.member);
      tallies_.emplace_back(wanted.tally).keys = lattice_->Whole(table).keys;
      blocks_.push_back(
          {.size = wanted.tally.cells, .bound = wanted.bound(), .scale = wanted.scale});
    }
    Balance(batch);
  }

  absl::string_view name() const override { return "tables made to agree"; }

  void Measure(Sums sums, std::span<absl::int128> measured) const override {
    auto out = measured.begin();
    for (const std::vector<int64_t>& cells : sums) out = std::copy(cells.begin(), cells.end(), out);
  }

  // Each residual is the mean of what the tables say of it, weighted by their precision.
  void Estimate(std::span<const double> noisy, Estimates& estimates) const override {
    const std::vector<double> precisions = Precisions();
    std::vector<std::vector<double>> residuals(precisions.size());
    for (size_t index = 0; index < blocks_.size(); ++index) {
      const std::vector<int32_t>& subsets = lattice_->tables[index].subsets;
      std::vector<std::vector<double>> summed(subsets.size());
      summed.back().assign(noisy.begin(), noisy.begin() + blocks_[index].size);
      noisy = noisy.subspan(blocks_[index].size);
      for (auto mask = static_cast<unsigned>(subsets.size()); mask-- > 0;) {
        const int place = std::countr_one(mask);
        if (const unsigned parent = mask | 1U << place; parent < subsets.size()) {
          summed[mask] = SumAlong(summed[parent], lattice_->subsets[subsets[parent]].axes[place]);
        }
        std::vector<double>& mean = residuals[subsets[mask]];
        mean.resize(summed[mask].size());
        AddSpread(summed[mask].data(), Precision(index) / precisions[subsets[mask]], {{{1, 1}}},
                  mean);
      }
    }
    for (size_t index = 0; index < residuals.size(); ++index) {
      const Lattice::Subset& subset = lattice_->subsets[index];
      for (const TableAxis& axis : subset.axes) SubtractMeanAlong(residuals[index], axis);
      for (double& cell : residuals[index]) cell /= static_cast<double>(subset.cells);
    }
    lattice_->Rebuild(residuals, estimates);
  }

  // In units of each draw's scale, least squares is an orthogonal projection with the squared gains
  // on its diagonal. So no entry of it is more than the product of two gains.
  NoiseTerms NoiseOf(int member) const override {
    return {{.scale = gains_[member] * largest_gain_ * blocks_[member].scale,
             .count = 1 / (largest_gain_ * largest_gain_),
             .stands_for_narrower = true}};
  }

 private:
  // Of the total of a table's cells.
  double Precision(size_t table) const {
    const Block& block = blocks_[table];
    return 1 / (block.scale * block.scale * static_cast<double>(block.size));
  }

  // For each subset, the sum of that over the tables that have it.
  std::vector<double> Precisions() const {
    std::vector<double> precisions(lattice_->subsets.size(), 0);
    for (size_t table = 0; table < blocks_.size(); ++table) {
      for (const int32_t subset : lattice_->tables[table].subsets) {
        precisions[subset] += Precision(table);
      }
    }
    return precisions;
  }

  void SetGains() {
    std::vector<double> variances = Precisions();
    for (size_t index = 0; index < variances.size(); ++index) {
      double freedom = 1;
      for (const TableAxis& axis : lattice_->subsets[index].axes) freedom *= axis.groups - 1;
      variances[index] = freedom / variances[index];
    }
    gains_.clear();
    for (const Lattice::Table& table : lattice_->tables) {
      gains_.push_back(std::sqrt(lattice_->Variance(table, variances)) /
                       blocks_[gains_.size()].scale);
    }
  }

  // Tables that gain more from the others take more noise, for as long as that lowers the load.
  void Balance(const Batch& batch) {
    constexpr int kRounds = 12;
    auto best_blocks = blocks_;
    double best_load = std::numeric_limits<double>::infinity();
    for (int round = 0; round < kRounds; ++round) {
      SetGains();
      const auto before = blocks_;
      double load = 0;
      double worst = 0;
      for (size_t table = 0; table < blocks_.size(); ++table) {
        double& scale = blocks_[table].scale;
        const double excess = gains_[table] * scale / batch.wanted[members_[table]].scale;
        load += 1 / scale;
        worst = std::max(worst, excess);
        scale /= excess;
      }
      if (load * worst >= best_load) break;
      best_load = load * worst;
      best_blocks = before;
    }
    blocks_ = best_blocks;
    SetGains();
    largest_gain_ = std::min(*std::max_element(gains_.begin(), gains_.end()), 1.0);
  }

  std::shared_ptr<const Lattice> lattice_;
  std::vector<double> gains_;  // A table's deviation afterwards, over that of its own noise.
  double largest_gain_ = 1;
};

}  // namespace

std::unique_ptr<Strategy> MakeReconciled(const Batch& batch,
                                         std::shared_ptr<const Lattice> lattice) {
  return std::make_unique<Reconciled>(batch, std::move(lattice));
}

}  // namespace privsq
