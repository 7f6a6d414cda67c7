#include "client/stats/percentiles.h"

#include <algorithm>

#include "client/stats/formula.h"
#include "client/stats/moments.h"

namespace privsq {
namespace {

constexpr size_t kMostPrefixes = 1024;
constexpr size_t kMostExactPrefixes = 1 << 15;
constexpr double kMostPrefixCells = 1 << 20;

// Groups of different sizes need bounding ranks at different distances, and each adds to the price.
constexpr size_t kMostDistances = 3;

// The margin of a call may grow a little with the ranks that are chosen from it.
constexpr double kHeadroom = 1.05;

// At most kMostDistances of `needs`, which rise, such that each has one not far above it.
std::vector<double> Covering(const std::vector<double>& needs) {
  for (double ratio = 1.3;; ratio *= 1.2) {
    std::vector<double> chosen;
    for (auto need = needs.begin(); need != needs.end();) {
      need = std::upper_bound(need, needs.end(), *need * ratio);
      chosen.push_back(need[-1]);
    }
    if (chosen.size() <= kMostDistances) return chosen;
  }
}

}  // namespace

absl::StatusOr<Percentiles> Percentiles::Create(Oracle& oracle, const Expr& value,
                                                const Expr& filter, double groups) {
  Percentiles set;
  set.value_ = value;
  set.filter_ = filter;
  PRIVSQ_ASSIGN_OR_RETURN(set.scale_, Scale::Of(oracle.dataset().schema, value));
  const bool exact = IsExact(oracle);
  const auto most = static_cast<size_t>(std::clamp<double>(
      kMostPrefixCells / groups, 16, exact ? kMostExactPrefixes : kMostPrefixes));
  set.lists_all_ = set.scale_.ListsAll(most);
  if (!set.lists_all_ && set.scale_.levels.empty() && oracle.extended() != nullptr) return set;
  if (!set.scale_.bounded()) {
    return BadInput("the schema does not bound ", ToString(value, 80),
                    ", and its percentiles need an oracle that has more than Query");
  }
  set.thresholds_ = set.scale_.Thresholds(most);
  set.prefixes_.emplace(value, filter, set.thresholds_, /*to_the_end=*/true, exact);
  return set;
}

bool Percentiles::IsOf(const Expr& value, const Expr& filter) const {
  return SameExpr(value, value_) && SameExpr(filter, filter_);
}

std::vector<Statistic> Percentiles::statistics() const {
  if (prefixes_) return prefixes_->statistics();
  return {{1, Both(filter_, !IsNull(value_))}};
}

// Wanted ranks bound each other, so a rank is added only where none is nearly as good.
std::vector<double> Percentiles::RanksWith(const std::vector<double>& distances) const {
  std::vector<double> ranks = wanted_;
  for (const double distance : distances) {
    for (const double wanted : wanted_) {
      for (const double step : {-distance, distance}) {
        const auto serves = [&](double rank) {
          return (rank - wanted) / step >= 1 && (rank - wanted) / step <= 2;
        };
        const double rank = wanted + step;
        if (rank >= 0 && rank <= 1 && std::ranges::none_of(ranks, serves)) ranks.push_back(rank);
      }
    }
  }
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return ranks;
}

void Percentiles::Plan(Purchase& purchase, const std::vector<Key>& keys, const Spend& spend,
                       double weight) {
  // At a tolerance the ranks decide the price, so they are fixed now, for a group that is the whole
  // table and for smaller ones. A budget's price is known, so its ranks wait for the groups' sizes.
  fixed_ranks_ = !spend.is_budget() && purchase.noisy();
  std::vector<double> distances;
  if (fixed_ranks_) {
    const double whole = kHeadroom * spend.amount / std::max(1 - 2 * spend.amount, 0.01);
    const bool all_rows = keys.empty() && !scale_.type.nullable && SameExpr(filter_, true);
    distances = {whole, 4 * whole, 16 * whole};
    if (all_rows && !purchase.population()) distances.resize(1);
    if (!keys.empty()) distances = {2 * whole, 6 * whole, 18 * whole};
  }
  ranks_ = RanksWith(distances);
  call_ = purchase.Plan(QuantileRequest{value_, filter_, keys, ranks_}, weight);
}

absl::Status Percentiles::Buy(Purchase& purchase, const std::vector<Key>& keys,
                              const Answer& counts, const Sampling& sampling) {
  auto& request = purchase.request<QuantileRequest>(call_);
  request.keys = keys;
  double allowed = -1;
  for (int attempt = 0; attempt < 4 && !fixed_ranks_; ++attempt) {
    PRIVSQ_ASSIGN_OR_RETURN(const double margin, purchase.QuoteQuantile(call_));
    if (margin <= allowed) break;
    allowed = margin * kHeadroom;
    std::vector<double> needs;
    for (const double count : counts.values) {
      const double rows = count - counts.margin;
      const double need = (allowed + 1.5) / rows + sampling.Rank(0.5, rows).high - 0.5;
      if (rows > 0 && need < 0.5) needs.push_back(need);
    }
    std::ranges::sort(needs);
    request.ranks = ranks_ = RanksWith(Covering(needs));
  }
  PRIVSQ_ASSIGN_OR_RETURN(reply_, purchase.BuyQuantile(call_));
  return absl::OkStatus();
}

Estimate Percentiles::Read(const Aggregate& aggregate, std::span<const Answer> answers,
                           size_t group, size_t groups, const Sampling& sampling) const {
  const double slack = aggregate.kind == Aggregate::kInterpolatedPercentile ? 1 : 0;
  return prefixes_ ? ReadPrefixes(prefixes_->Read(answers, group, groups), aggregate.rank, slack,
                                  sampling)
                   : ReadCall(answers[0], group, aggregate.rank, slack, sampling);
}

// The percentile is the first value whose count reaches the target, and is not zero.
Estimate Percentiles::ReadPrefixes(const PrefixCounts& counts, double rank, double slack,
                                   const Sampling& sampling) const {
  const Interval rows = counts.intervals.back();
  if (rows.high == 0 && counts.values.back() == 0) return {};
  const Interval targets = sampling.Rank(rank, rows.low) * rows + Interval{-slack, slack};
  const auto first_to_reach = [&](double target, auto count_at) {
    size_t i = 0;
    while (i + 1 < thresholds_.size() && (count_at(i) < target || count_at(i) <= 0)) ++i;
    return i;
  };
  const size_t best =
      first_to_reach(rank * counts.values.back(), [&](size_t i) { return counts.values[i]; });
  size_t low = first_to_reach(targets.low, [&](size_t i) { return counts.intervals[i].high; });
  const size_t high =
      first_to_reach(targets.high, [&](size_t i) { return counts.intervals[i].low; });
  low = targets.low < 0 && sampling.on() ? 0 : std::min(low, best);
  return {thresholds_[best],
          lists_all_ ? thresholds_[low]
          : low == 0 ? scale_.least
                     : thresholds_[low - 1],
          thresholds_[std::max(high, best)]};
}

// The value returned for rank r has at most r n + margin rows below it, and at least r n - margin
// at or below it.
Estimate Percentiles::ReadCall(const Answer& counts, size_t group, double rank, double slack,
                               const Sampling& sampling) const {
  if (counts.margin == 0 && counts.values[group] == 0) return {};
  const Value* values = &reply_.values[group * ranks_.size()];
  const Value& best = values[std::ranges::lower_bound(ranks_, rank) - ranks_.begin()];
  const double margin = reply_.margin + slack;
  if (margin == 0 && !sampling.on()) return {best, best, best};

  const double rows = std::max(counts.values[group] - counts.margin, 0.0);
  const Interval target = sampling.Rank(rank, rows);
  Estimate estimate{best, scale_.least, scale_.greatest};
  for (size_t i = 0, j = ranks_.size() - 1; i < ranks_.size(); ++i, --j) {
    if ((target.low - ranks_[i]) * rows > margin && !IsMissing(values[i])) estimate.low = values[i];
    if ((ranks_[j] - target.high) * rows > margin && !IsMissing(values[j])) {
      estimate.high = values[j];
    }
  }
  if (IsMissing(best)) return estimate;
  if (!IsMissing(estimate.low) && SqlOrder(best, estimate.low) < 0) estimate.low = best;
  if (SqlOrder(best, estimate.high) > 0) estimate.high = best;
  return estimate;
}

}  // namespace privsq
