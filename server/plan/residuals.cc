#include "server/plan/residuals.h"

#include <algorithm>
#include <cmath>
#include <bit>
#include <numbers>
#include <numeric>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/plan/calibrate.h"
#include "server/plan/tensor.h"

namespace privsq {
namespace {

using Keys = std::vector<NodeId>;

// A set of keys, in rising order. It has the block of the same index.
struct Subset {
  std::vector<TableAxis> axes;
  int64_t cells = 1;
  // The variance in a cell of the residual, for noise of variance 1 in the block.
  double variance = 1;
  // Its table is that of `parent` summed along `dropped`, or else the sums of `tally`.
  int32_t parent = -1;
  TableAxis dropped;
  int32_t tally = -1;
};

struct MemberTable {
  std::vector<int32_t> subsets;  // By a mask over its keys in rising order.
  std::vector<int> order;        // For each key as it was asked for, its place in that order.
};

class Residuals final : public Strategy {
 public:
  Residuals(const Batch& batch, std::span<const int32_t> members) : pure_(batch.tails.pure()) {
    members_.assign(members.begin(), members.end());
    // Tables with more keys come first, so that smaller ones are summed from them, not scanned.
    std::stable_sort(members_.begin(), members_.end(), [&](int32_t a, int32_t b) {
      return batch.wanted[a].tally.keys.size() > batch.wanted[b].tally.keys.size();
    });
    absl::flat_hash_map<Keys, int32_t> known;
    for (const int32_t member : members_) AddTable(batch.program, batch.wanted[member], known);
  }

  // Chooses the blocks' scales so that the table that is furthest from its target is as close as
  // can be. For any weights on the tables, the least weighted variance has a closed form, and the
  // best weights are those that make it largest. Returns a lower bound on the load at which every
  // table has the variance of plain noise at its `scale`.
  double Balance(const Batch& batch) {
    constexpr int kRounds = 60;
    std::vector<double> weights(tables_.size(), 1);
    double least_load = 0;
    for (int round = 0; round < kRounds; ++round) {
      const double load = ScaleFor(batch, weights);
      const double total = std::reduce(weights.begin(), weights.end());
      double mean = 0;
      double worst = 0;
      for (size_t table = 0; table < tables_.size(); ++table) {
        const double ratio = Variance(table) / Square(batch.wanted[members_[table]].scale);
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
    std::vector<std::vector<int64_t>> summed(subsets_.size());
    const auto table_of = [&](int32_t index) -> const std::vector<int64_t>& {
      return subsets_[index].parent < 0 ? sums[subsets_[index].tally] : summed[index];
    };
    auto out = measured.begin();
    for (int32_t index = 0; index < subsets_.size(); ++index) {
      const Subset& subset = subsets_[index];
      if (subset.parent >= 0) summed[index] = SumAlong(table_of(subset.parent), subset.dropped);
      std::vector<absl::int128> cells(table_of(index).begin(), table_of(index).end());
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
    std::vector<std::vector<double>> residuals(subsets_.size());
    for (size_t index = 0; index < subsets_.size(); ++index) {
      residuals[index] = Residual(subsets_[index], noisy.first(blocks_[index].size));
      noisy = noisy.subspan(blocks_[index].size);
    }
    std::vector<TableAxis> axes;
    for (size_t member = 0; member < members_.size(); ++member) {
      const MemberTable& table = tables_[member];
      const Subset& whole = subsets_[table.subsets.back()];
      std::vector<double>& cells = estimates[members_[member]];
      cells.assign(whole.cells, 0);
      for (unsigned mask = 0; mask < table.subsets.size(); ++mask) {
        const Subset& subset = subsets_[table.subsets[mask]];
        axes.clear();
        for (const int place : table.order) {
          const int own_place = std::popcount(mask & ((1U << place) - 1));
          axes.push_back({whole.axes[place].groups,
                          (mask >> place & 1) != 0 ? subset.axes[own_place].stride : 0});
        }
        AddSpread(residuals[table.subsets[mask]].data(), Dilution(subset, whole), axes, cells);
      }
    }
  }

  NoiseTerms NoiseOf(int member) const override {
    if (!pure_) return {{std::sqrt(Variance(member))}};
    const Subset& whole = subsets_[tables_[member].subsets.back()];
    NoiseTerms terms;
    for (const int32_t index : tables_[member].subsets) {
      const size_t first = terms.size();
      terms.push_back({blocks_[index].scale * Dilution(subsets_[index], whole)});
      for (const TableAxis& axis : subsets_[index].axes) {
        const auto k = static_cast<double>(axis.groups);
        for (size_t i = first, end = terms.size(); i < end; ++i) {
          if (k > 2) terms.push_back({terms[i].scale / (k * k), terms[i].count * (k - 1)});
          terms[i].scale *= k > 2 ? (k - 1) / (k * k) : 0.5;
        }
      }
    }
    return terms;
  }

 private:
  static double Square(double x) { return x * x; }
  // A residual is spread evenly over the axes that it lacks.
  static double Dilution(const Subset& subset, const Subset& whole) {
    return static_cast<double>(subset.cells) / static_cast<double>(whole.cells);
  }

  // Undoes Measure's steps, and takes out the part of the noise that has a mean along any axis.
  static std::vector<double> Residual(const Subset& subset, std::span<const double> noisy) {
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

  void AddTable(const Program& program, const Wanted& wanted,
                absl::flat_hash_map<Keys, int32_t>& known) {
    Keys asked = wanted.tally.keys;
    std::erase_if(asked, [&](NodeId key) { return program.node(key).groups == 1; });
    Keys sorted = asked;
    std::sort(sorted.begin(), sorted.end());
    MemberTable& table = tables_.emplace_back();
    for (const NodeId key : asked) {
      table.order.push_back(std::find(sorted.begin(), sorted.end(), key) - sorted.begin());
    }

    const unsigned all = (1U << sorted.size()) - 1;
    table.subsets.resize(all + 1);
    Keys keys;
    for (unsigned lacking = 0; lacking <= all; ++lacking) {
      const unsigned mask = all - lacking;
      keys.clear();
      for (size_t place = 0; place < sorted.size(); ++place) {
        if ((mask >> place & 1) != 0) keys.push_back(sorted[place]);
      }
      const auto [entry, is_new] = known.try_emplace(keys, subsets_.size());
      table.subsets[mask] = entry->second;
      if (!is_new) continue;
      Subset& subset = AddSubset(program, keys, wanted.bound());
      if (lacking == 0) {
        subset.tally = static_cast<int32_t>(tallies_.size());
        tallies_.emplace_back(wanted.tally).keys = keys;
      } else {
        const int place = std::countr_zero(lacking);  // The parent has all the keys before it.
        subset.parent = table.subsets[mask | 1U << place];
        subset.dropped = subsets_[subset.parent].axes[place];
      }
    }
  }

  Subset& AddSubset(const Program& program, const Keys& keys, int64_t bound) {
    Subset& subset = subsets_.emplace_back();
    Block& block = blocks_.emplace_back(Block{.bound = bound});
    subset.axes.resize(keys.size());
    for (size_t place = keys.size(); place-- > 0;) {
      const int64_t k = program.node(keys[place]).groups;
      subset.axes[place] = {k, subset.cells};
      subset.cells *= k;
      subset.variance *= k == 2 ? 0.25 : (1 - 1.0 / k) / Square(static_cast<double>(k));
      if (k == 2) continue;
      block.size *= k;
      block.spread *= static_cast<uint64_t>((pure_ ? 2 : k) * (k - 1));
    }
    return subset;
  }

  // In units of the variance of one draw of scale 1.
  double Variance(size_t table) const {
    double variance = 0;
    for (const int32_t index : tables_[table].subsets) {
      variance += subsets_[index].variance * Square(blocks_[index].scale * subsets_[index].cells);
    }
    return variance / Square(static_cast<double>(subsets_[tables_[table].subsets.back()].cells));
  }

  // Sets the scales that minimise the weighted variance for their load, and returns that load.
  double ScaleFor(const Batch& batch, const std::vector<double>& weights) {
    std::vector<double> demand(subsets_.size(), 0);
    for (size_t table = 0; table < tables_.size(); ++table) {
      const Wanted& wanted = batch.wanted[members_[table]];
      const double weight = weights[table] / Square(wanted.scale * wanted.tally.cells);
      for (const int32_t index : tables_[table].subsets) demand[index] += weight;
    }
    double load = 0;
    for (size_t index = 0; index < subsets_.size(); ++index) {
      Block& block = blocks_[index];
      const double norm =
          batch.tails.Raise(static_cast<double>(block.bound)) * static_cast<double>(block.spread);
      const double ratio = norm / (demand[index] * subsets_[index].variance *
                                   Square(static_cast<double>(subsets_[index].cells)));
      block.scale = pure_ ? std::cbrt(ratio) : std::sqrt(std::sqrt(ratio));
      load += norm / batch.tails.Raise(block.scale);
    }
    return load;
  }

  bool pure_;
  std::vector<Subset> subsets_;  // A parent comes before its children.
  std::vector<MemberTable> tables_;
};

}  // namespace

std::unique_ptr<Strategy> MakeResiduals(Batch& batch, std::span<const int32_t> members,
                                        double load_to_beat) {
  auto residuals = std::make_unique<Residuals>(batch, members);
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
