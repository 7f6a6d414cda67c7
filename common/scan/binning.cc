#include "common/scan/binning.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace privsq::scan {

void Binning::Append(uint64_t start, int32_t group) {
  if (!starts.empty() && starts.back() == start) {
    starts.pop_back();
    groups.pop_back();
  }
  if (!groups.empty() && groups.back() == group) return;
  starts.push_back(start);
  groups.push_back(group);
}

std::vector<int32_t> Binning::GroupsOf(std::span<const uint64_t> codes) const {
  std::vector<int32_t> result;
  result.reserve(codes.size() + 1);
  size_t run = 0;
  for (const uint64_t code : codes) {
    while (run + 1 < starts.size() && starts[run + 1] <= code) ++run;
    result.push_back(groups[run]);
  }
  return result;
}

Binning BinningOf(const Node& node, const Column& column) {
  const bool member = node.step == Step::kMember;
  Binning binning{.column = node.column, .size = member ? 2 : node.groups};
  binning.Append(0, member ? 0 : node.map[0]);
  const auto cut = [&](int64_t rank, int32_t group) {
    const uint64_t code = rank < column.lowest ? 0 : column.CodeOf(rank);
    if (code <= column.span) binning.Append(code, group);
  };
  if (member) {
    for (size_t i = 0; i < node.ranks.size(); i += 2) {
      cut(node.ranks[i], 1);
      if (node.ranks[i + 1] < INT64_MAX) cut(node.ranks[i + 1] + 1, 0);
    }
  } else {
    for (size_t bin = 1; bin + 1 < node.map.size(); ++bin) {
      cut(node.step == Step::kColumnBin ? node.ranks[bin - 1] : column.lowest + bin, node.map[bin]);
    }
  }
  const int32_t missing_group = member ? int32_t{node.with_missing} : node.map.back();
  binning.missing_group = column.nullable ? missing_group : binning.groups[0];
  return binning;
}

Binning Refine(std::span<const Binning* const> keys) {
  std::vector<uint64_t> starts;
  for (const Binning* key : keys)
    starts.insert(starts.end(), key->starts.begin(), key->starts.end());
  if (keys.size() > 1) {
    std::ranges::sort(starts);
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  }

  // Each key splits the classes so far. The last entry stands for missing cells.
  std::vector<int32_t> classes(starts.size() + 1);
  absl::flat_hash_map<std::pair<int32_t, int32_t>, int32_t> split;
  split.reserve(classes.size());
  for (const Binning* key : keys) {
    std::vector<int32_t> groups = key->GroupsOf(starts);
    groups.push_back(key->missing_group);
    split.clear();
    for (size_t i = 0; i < classes.size(); ++i) {
      classes[i] = split.try_emplace({classes[i], groups[i]}, split.size()).first->second;
    }
  }

  Binning refined{.column = keys[0]->column,
                  .missing_group = classes.back(),
                  .size = static_cast<int32_t>(split.size())};
  for (size_t i = 0; i < starts.size(); ++i) refined.Append(starts[i], classes[i]);
  return refined;
}

std::vector<int32_t> Coarsening(const Binning& fine, const Binning& coarse) {
  const std::vector<int32_t> groups = coarse.GroupsOf(fine.starts);
  std::vector<int32_t> map(fine.size);
  map[fine.missing_group] = coarse.missing_group;
  for (size_t run = 0; run < groups.size(); ++run) map[fine.groups[run]] = groups[run];
  return map;
}

}  // namespace privsq::scan
