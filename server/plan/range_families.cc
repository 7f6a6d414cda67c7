#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "common/model/limits.h"
#include "server/plan/centred.h"
#include "server/plan/families.h"
#include "server/plan/spans.h"

namespace privsq {
namespace {

constexpr size_t kFewestMembers = 4;

// A statistic, and the test of one range of one column in its filter.
struct Ranged {
  int32_t member = 0;
  NodeId test = kTrueNode;  // True for the whole column, missing cells included.
};

// Hashes only propose families, so they need not resist anyone, but they must be the same in every
// run: a quote must equal the charge.
uint64_t Mix(uint64_t x) {
  x = (x + 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 31)) * 0x94d049bb133111ebU;
  return x ^ (x >> 29);
}

// Subtracting Mix(conjunct) gives the hash of the statistic without that conjunct.
uint64_t HashOf(const Batch& batch, const Wanted& wanted) {
  uint64_t hash = Mix(Mix(wanted.tally.value) + wanted.keys_id);
  for (const NodeId conjunct : batch.Conjuncts(&wanted.tally.filter)) hash += Mix(conjunct);
  return hash;
}

std::vector<NodeId> OtherConjuncts(const Batch& batch, Ranged ranged) {
  const auto all = batch.Conjuncts(&batch.wanted[ranged.member].tally.filter);
  std::vector<NodeId> others(all.begin(), all.end());
  std::erase(others, ranged.test);
  return others;
}

// Lists of statistics that seem to differ only in one range, longest first.
std::vector<std::vector<Ranged>> Propose(const Batch& batch) {
  std::vector<std::pair<Ranged, int32_t>> entries;
  std::vector<int32_t> sizes;
  absl::flat_hash_map<uint64_t, int32_t> list_of(batch.wanted.size());
  for (int32_t member = 0; member < batch.wanted.size(); ++member) {
    const Wanted& wanted = batch.wanted[member];
    if (wanted.tally.keys.size() >= limits::kKeys) continue;
    const uint64_t hash = HashOf(batch, wanted);
    for (const NodeId test : batch.Conjuncts(&wanted.tally.filter)) {
      const Node& node = batch.program.node(test);
      if (node.step != Step::kMember || node.ranks.size() != 2 || node.with_missing) continue;
      if (!batch.program.schema().fields[node.column].ordered()) continue;
      const auto [list, is_new] =
          list_of.try_emplace(Mix(hash - Mix(test)) + node.column, sizes.size());
      if (is_new) sizes.push_back(0);
      ++sizes[list->second];
      entries.push_back({{member, test}, list->second});
    }
  }
  std::vector<std::vector<Ranged>> lists(sizes.size());
  for (const auto& [ranged, list] : entries) {
    if (sizes[list] >= kFewestMembers) lists[list].push_back(ranged);
  }
  std::erase_if(lists, [](const std::vector<Ranged>& list) { return list.empty(); });
  std::stable_sort(lists.begin(), lists.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  return lists;
}

// The coarsest bins of a column that make up some ranges.
struct Binning {
  std::vector<int64_t> cuts;       // The first rank of each bin but the first.
  std::vector<Spans::Span> spans;  // Missing cells are a bin after the others.
  bool reversed = false;           // The spans count the bins from the highest.
};

Binning BinsFor(const Program& program, const Field& field, const std::vector<Ranged>& list) {
  Binning binning;
  std::vector<int64_t>& cuts = binning.cuts;
  int64_t balance = 0;
  for (const Ranged& ranged : list) {
    if (ranged.test == kTrueNode) continue;
    const std::vector<int64_t>& ends = program.node(ranged.test).ranks;
    if (ends[0] > field.lowest_rank()) cuts.push_back(ends[0]), ++balance;
    if (ends[1] < field.highest_rank()) cuts.push_back(ends[1] + 1), --balance;
  }
  binning.reversed = balance > 0;  // Turns suffixes into prefixes, which are cheaper than ranges.
  std::sort(cuts.begin(), cuts.end());
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

  const auto bins = static_cast<int32_t>(cuts.size() + 1);
  const auto bin_of = [&](int64_t rank) {
    return static_cast<int32_t>(std::upper_bound(cuts.begin(), cuts.end(), rank) - cuts.begin());
  };
  for (const Ranged& ranged : list) {
    Spans::Span span = {0, field.required ? bins : bins + 1};
    if (ranged.test != kTrueNode) {
      const std::vector<int64_t>& ends = program.node(ranged.test).ranks;
      span = {bin_of(ends[0]), bin_of(ends[1]) + 1};
      if (binning.reversed) span = {bins - span.end, bins - span.first};
    }
    binning.spans.push_back(span);
  }
  return binning;
}

// The most spans that share a bin.
int32_t Depth(const Binning& binning) {
  std::vector<int32_t> changes(binning.cuts.size() + 3, 0);
  for (const Spans::Span span : binning.spans) ++changes[span.first], --changes[span.end];
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return *std::max_element(changes.begin(), changes.end());
}

// Adds the histogram's key to the program. Bins at either end that no span has are left out.
Spans SpansOf(Batch& batch, int32_t column, const std::vector<Ranged>& list, Binning binning) {
  Spans spans = {.histogram = batch.wanted[list[0].member].tally, .spans = binning.spans};
  Spans::Span used = binning.spans[0];
  for (const Spans::Span span : binning.spans) {
    used = {std::min(used.first, span.first), std::max(used.end, span.end)};
  }
  spans.bins = used.end - used.first;
  for (Spans::Span& span : spans.spans) span = {span.first - used.first, span.end - used.first};
  for (const Ranged& ranged : list) spans.members.push_back(ranged.member);

  const auto bins = static_cast<int32_t>(binning.cuts.size() + 1);
  Node key = {.step = Step::kColumnBin, .column = column, .groups = spans.bins + 1};
  for (int32_t bin = 0; bin <= bins; ++bin) {
    const int32_t place = binning.reversed && bin < bins ? bins - 1 - bin : bin;
    key.map.push_back(place >= used.first && place < used.end ? place - used.first : spans.bins);
  }
  key.ranks = std::move(binning.cuts);
  spans.histogram.filter = batch.program.And(OtherConjuncts(batch, list[0]));
  spans.histogram.cells *= key.groups;
  spans.histogram.keys.push_back(batch.program.Intern(std::move(key)));
  return spans;
}

// Empty if the statistics would cost less in layers of disjoint ranges, or centred along with a
// batch full of their like.
std::optional<Family> FamilyOf(Batch& batch, const std::vector<Ranged>& list) {
  const int32_t column = batch.program.node(list[0].test).column;
  Binning binning = BinsFor(batch.program, batch.program.schema().fields[column], list);
  if (binning.cuts.size() + 3 > limits::kLevels) return std::nullopt;

  const double direct = DirectLoad(batch, list[0].member);
  const auto statistics = static_cast<double>(batch.wanted.size());
  Centring centring = Centring::Of(batch, list[0].member);
  centring.load *= statistics;
  const double load_to_beat =
      std::min(direct * Depth(binning),
               centring.LoadWithRows(batch.tails) / statistics * static_cast<double>(list.size()));
  constexpr double kLeastLoad = 1.6;  // Of any few overlapping ranges, beside one statistic's.
  if (load_to_beat <= kLeastLoad * direct) return std::nullopt;

  const Spans spans = SpansOf(batch, column, list, std::move(binning));
  Family family = {batch.tails.pure() ? MakeTree(batch, spans) : MakeSquareRoot(batch, spans),
                   spans.histogram.filter};
  family.load = family.strategy->Fit(batch);
  if (family.load >= load_to_beat) return std::nullopt;
  return family;
}

// Keeps those that really do differ from the first in the range alone.
void Verify(const Batch& batch, std::vector<Ranged>& list) {
  const Wanted& first = batch.wanted[list[0].member];
  const std::vector<NodeId> others = OtherConjuncts(batch, list[0]);
  const int32_t column = batch.program.node(list[0].test).column;
  std::erase_if(list, [&](Ranged ranged) {
    const Wanted& wanted = batch.wanted[ranged.member];
    return wanted.tally.value != first.tally.value || wanted.tally.grid != first.tally.grid ||
           wanted.keys_id != first.keys_id || OtherConjuncts(batch, ranged) != others ||
           (ranged.test != kTrueNode && batch.program.node(ranged.test).column != column);
  });
}

}  // namespace

std::vector<Family> FindRangeFamilies(Batch& batch, const std::vector<bool>& reserved,
                                      std::vector<bool>& taken) {
  std::vector<Family> families;
  if (batch.wanted.size() < kFewestMembers) return families;
  std::vector<std::vector<Ranged>> lists = Propose(batch);
  if (lists.empty()) return families;

  absl::flat_hash_map<uint64_t, int32_t> member_of(batch.wanted.size());
  for (int32_t member = 0; member < batch.wanted.size(); ++member) {
    if (!reserved[member]) member_of.emplace(HashOf(batch, batch.wanted[member]), member);
  }
  for (std::vector<Ranged>& list : lists) {
    const auto whole =
        member_of.find(HashOf(batch, batch.wanted[list[0].member]) - Mix(list[0].test));
    if (whole != member_of.end()) list.push_back({whole->second});
    std::erase_if(list, [&](Ranged ranged) { return taken[ranged.member]; });
    if (list.size() < kFewestMembers) continue;
    Verify(batch, list);
    std::optional<Family> family = FamilyOf(batch, list);
    if (!family) continue;
    for (const Ranged& ranged : list) taken[ranged.member] = true;
    families.push_back(*std::move(family));
  }
  return families;
}

}  // namespace privsq
