#include <algorithm>
#include <limits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "server/plan/families.h"
#include "server/plan/residuals.h"

namespace privsq {
namespace {

// A table is rebuilt from one residual for each subset of its keys. These bound that work, for one
// table and for a request. Tables past them get plain noise.
constexpr size_t kMostKeys = 10;
constexpr int64_t kMostWork = int64_t{1} << 28;
constexpr int64_t kWorkOfResidual = 256;          // Besides one for each cell.
constexpr int64_t kWorkOfLaplaceResidual = 8192;  // Its margins take longer.

bool HasKeyTwice(std::vector<NodeId> keys) {
  std::sort(keys.begin(), keys.end());
  return std::adjacent_find(keys.begin(), keys.end()) != keys.end();
}

// Under Gaussian noise nothing linear beats residuals.
Family FamilyOf(Batch& batch, const std::vector<int32_t>& members) {
  const auto lattice = std::make_shared<const Lattice>(batch, members);
  Family family = {.filter = batch.wanted[members[0]].tally.filter,
                   .load = std::numeric_limits<double>::infinity()};
  const auto consider = [&](std::unique_ptr<Strategy> strategy) {
    if (strategy == nullptr) return;
    const double load = strategy->Fit(batch);
    if (load < family.load) family = {std::move(strategy), family.filter, load};
  };
  if (batch.tails.pure()) consider(MakeReconciled(batch, lattice));
  consider(MakeResiduals(batch, lattice, family.load));
  return family;
}

}  // namespace

std::vector<std::vector<int32_t>> FindTableSets(const Batch& batch) {
  std::vector<std::vector<int32_t>> sets;
  absl::flat_hash_map<std::pair<NodeId, NodeId>, int32_t> set_of;
  // A statistic with no keys can only join a set that one with keys has begun.
  for (const bool keyed : {true, false}) {
    for (int32_t member = 0; member < batch.wanted.size(); ++member) {
      const Tally& tally = batch.wanted[member].tally;
      if (tally.keys.empty() == keyed || tally.keys.size() > kMostKeys) continue;
      if (keyed ? HasKeyTwice(tally.keys) : !set_of.contains({tally.filter, tally.value})) continue;
      const auto [entry, is_new] = set_of.try_emplace({tally.filter, tally.value}, sets.size());
      if (is_new) sets.emplace_back();
      std::vector<int32_t>& set = sets[entry->second];
      if (is_new || batch.wanted[set[0]].tally.grid == tally.grid) set.push_back(member);
    }
  }
  std::erase_if(sets, [](const std::vector<int32_t>& set) { return set.size() < 2; });
  return sets;
}

std::vector<Family> MakeTableFamilies(Batch& batch, const std::vector<std::vector<int32_t>>& sets,
                                      std::vector<bool>& taken) {
  std::vector<Family> families;
  int64_t work_left = kMostWork;
  const int64_t overhead = batch.tails.pure() ? kWorkOfLaplaceResidual : kWorkOfResidual;
  for (const std::vector<int32_t>& set : sets) {
    std::vector<int32_t> members;

    for (const int32_t member : set) {
      const Tally& tally = batch.wanted[member].tally;
      const int64_t work = (tally.cells + overhead) << tally.keys.size();
      if (taken[member] || work > work_left) continue;
      work_left -= work;
      members.push_back(member);
    }
    if (members.size() < 2) continue;
    for (const int32_t member : members) taken[member] = true;
    families.push_back(FamilyOf(batch, members));
  }
  return families;
}

}  // namespace privsq
