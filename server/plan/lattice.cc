#include "server/plan/lattice.h"

#include <algorithm>
#include <bit>

#include "absl/container/flat_hash_map.h"

namespace privsq {
namespace {

using Keys = std::vector<NodeId>;

Lattice::Subset SubsetOf(const Program& program, const Keys& keys) {
  Lattice::Subset subset = {.keys = keys, .axes = std::vector<TableAxis>(keys.size())};
  for (size_t place = keys.size(); place-- > 0;) {
    subset.axes[place] = {program.node(keys[place]).groups, subset.cells};
    subset.cells *= subset.axes[place].groups;
  }
  return subset;
}

void AddTable(const Batch& batch, int32_t member, absl::flat_hash_map<Keys, int32_t>& known,
              Lattice& lattice) {
  Keys asked = batch.wanted[member].tally.keys;
  std::erase_if(asked, [&](NodeId key) { return batch.program.node(key).groups == 1; });
  Keys sorted = asked;
  std::sort(sorted.begin(), sorted.end());
  Lattice::Table& table = lattice.tables.emplace_back(Lattice::Table{member});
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
    const auto [entry, is_new] = known.try_emplace(keys, lattice.subsets.size());
    table.subsets[mask] = entry->second;
    if (!is_new) continue;
    Lattice::Subset& subset = lattice.subsets.emplace_back(SubsetOf(batch.program, keys));
    if (lacking == 0) continue;
    const int place = std::countr_zero(lacking);  // The parent has all the keys before it.
    subset.parent = table.subsets[mask | 1U << place];
    subset.dropped = lattice.subsets[subset.parent].axes[place];
  }
}

}  // namespace

Lattice::Lattice(const Batch& batch, std::span<const int32_t> members) {
  // Tables with more keys come first, so that smaller ones have a parent.
  std::vector<int32_t> sorted(members.begin(), members.end());
  std::stable_sort(sorted.begin(), sorted.end(), [&](int32_t a, int32_t b) {
    return batch.wanted[a].tally.keys.size() > batch.wanted[b].tally.keys.size();
  });
  absl::flat_hash_map<Keys, int32_t> known;
  for (const int32_t member : sorted) AddTable(batch, member, known, *this);
}

double Lattice::Variance(const Table& table, const std::vector<double>& of_subsets) const {
  double sum = 0;
  for (const int32_t subset : table.subsets) sum += of_subsets[subset];
  const auto cells = static_cast<double>(Whole(table).cells);
  return sum / (cells * cells);
}

void Lattice::Rebuild(const std::vector<std::vector<double>>& residuals,
                      Estimates& estimates) const {
  std::vector<TableAxis> axes;
  for (const Table& table : tables) {
    const Subset& whole = Whole(table);
    std::vector<double>& cells = estimates[table.member];
    cells.assign(whole.cells, 0);
    for (unsigned mask = 0; mask < table.subsets.size(); ++mask) {
      const Subset& subset = subsets[table.subsets[mask]];
      axes.clear();
      for (const int place : table.order) {
        const int own_place = std::popcount(mask & ((1U << place) - 1));
        axes.push_back({whole.axes[place].groups,
                        (mask >> place & 1) != 0 ? subset.axes[own_place].stride : 0});
      }
      AddSpread(residuals[table.subsets[mask]].data(),
                static_cast<double>(subset.cells) / static_cast<double>(whole.cells), axes, cells);
    }
  }
}

}  // namespace privsq
