#include "server/plan/batch.h"

#include <cmath>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace privsq {
namespace {

void MergeDuplicates(std::vector<Tally> tallies, Batch& batch) {
  absl::flat_hash_map<std::vector<NodeId>, int32_t> keys_ids;
  // A value's node decides its grid.
  absl::flat_hash_map<std::tuple<NodeId, NodeId, int32_t>, int32_t> seen(tallies.size());
  batch.wanted.reserve(tallies.size() + 1);
  batch.wanted_of.reserve(tallies.size());
  for (Tally& tally : tallies) {
    const int32_t keys_id =
        tally.keys.empty() ? 0
                           : keys_ids.try_emplace(tally.keys, keys_ids.size() + 1).first->second;
    const auto next = static_cast<int32_t>(batch.wanted.size());
    int32_t& index = seen.try_emplace({tally.filter, tally.value, keys_id}, next).first->second;
    if (index != next && batch.wanted[index].tally.grid != tally.grid) index = next;
    if (index == next) batch.wanted.emplace_back(std::move(tally)).keys_id = keys_id;
    batch.wanted_of.push_back(index);
  }
}

double OwnRange(const Wanted& wanted) {
  return static_cast<double>(wanted.range()) * wanted.tally.grid.unit;
}

// A mean is a centred sum over a count. At one tolerance the count would take four fifths of a
// budget, since the sum's range is twice its bound. This slack gives the two equal parts.
std::vector<double> SlackOfDenominators(const std::vector<Wanted>& all) {
  absl::flat_hash_map<std::pair<NodeId, int32_t>, double> slack_of_rows;
  for (const Wanted& wanted : all) {
    if (wanted.range() == wanted.bound()) continue;
    double& slack = slack_of_rows[{wanted.tally.filter, wanted.keys_id}];
    slack = std::max(slack, static_cast<double>(wanted.range()) / wanted.bound());
  }
  std::vector<double> slacks(all.size(), 1);
  for (size_t i = 0; i < all.size(); ++i) {
    const auto sum = slack_of_rows.find({all[i].tally.filter, all[i].keys_id});
    if (all[i].tally.value == kOneNode && sum != slack_of_rows.end()) slacks[i] = sum->second;
  }
  return slacks;
}

}  // namespace

Wanted::Wanted(Tally lowered)
    : tally(std::move(lowered)),
      low(std::min<int64_t>(tally.grid.low, 0)),
      // A value that is always 0 is priced like any other.
      high(std::max<int64_t>(tally.grid.high, low == 0 ? 1 : 0)) {}

absl::StatusOr<Batch> Batch::Create(const Dataset& dataset, const QueryRequest& request,
                                    double failure) {
  if (request.statistics.empty()) return BadInput("the query has no statistics");
  Batch batch = {.program = Program(dataset.schema), .tails = Tails(dataset.guarantee.pure())};
  PRIVSQ_ASSIGN_OR_RETURN(std::vector<Tally> tallies,
                          batch.program.AddStatistics(request.statistics));
  MergeDuplicates(std::move(tallies), batch);

  size_t conjuncts = 0;
  for (const Wanted& wanted : batch.wanted) {
    batch.widest = std::max(batch.widest, OwnRange(wanted));
    conjuncts += batch.Conjuncts(&wanted.tally.filter).size();
  }
  // Statistics may share one long filter, so a short request can have very many.
  constexpr size_t kMostConjuncts = 1 << 23;
  if (conjuncts > kMostConjuncts) batch.most_conjuncts = kMostConjuncts / batch.wanted.size();

  batch.risk = batch.tails.RiskOf(failure);
  batch.risk_each = batch.risk / static_cast<double>(batch.wanted.size());
  const std::vector<double> slacks = request.spend.is_budget()
                                         ? SlackOfDenominators(batch.wanted)
                                         : std::vector<double>(batch.wanted.size(), 1);
  for (size_t i = 0; i < batch.wanted.size(); ++i) {
    Wanted& wanted = batch.wanted[i];
    // One margin for all is looser on narrow values. Past this, the slack saves nothing.
    constexpr double kLoosest = 1 << 20;
    const double looseness = request.spend.kind == Spend::Kind::kMargin
                                 ? std::min(batch.widest / OwnRange(wanted), kLoosest)
                                 : slacks[i];
    wanted.target = static_cast<double>(wanted.range()) * looseness;
    wanted.scale = wanted.target / batch.tails.Quantile(batch.risk_each / wanted.tally.cells);
  }
  return batch;
}

std::span<const NodeId> Batch::Conjuncts(const NodeId* filter) const {
  const Node& node = program.node(*filter);
  if (node.step == Step::kAnd && node.args.size() <= most_conjuncts) return node.args;
  return {filter, *filter == kTrueNode ? 0U : 1U};
}

}  // namespace privsq
