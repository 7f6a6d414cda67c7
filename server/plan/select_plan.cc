#include "server/plan/select_plan.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/model/limits.h"
#include "server/plan/choice_price.h"
#include "server/plan/size_plan.h"

namespace privsq {
namespace {

using Score = Candidates::Score;

constexpr int64_t kMaxPickWork = int64_t{1} << 30;  // Picks times candidates.
// A reference is rounded to about this many bits of the largest value of a row.
constexpr int kReferenceBits = 16;
// An offset this many rows' worth behind the largest is as good as any lower one.
constexpr double kHopelessRows = 0x1p36;
constexpr char kStrategy[] = "exponential mechanism";

// What a row can add to a cell, in steps, with zero included. Never just zero.
struct Reach {
  explicit Reach(const Grid& grid)
      : low(std::min<int64_t>(grid.low, 0)), high(std::max<int64_t>(grid.high, low == 0 ? 1 : 0)) {}
  int64_t size() const { return std::max(-low, high); }

  int64_t low;
  int64_t high;
};

// The range of the scores for one row, where a step of tally i is worth `worth(i)`. The proof is in
// server/vault/select_mechanism.h.
template <typename Number, typename Worth>
Number RowRange(const std::vector<Candidates>& candidates, const std::vector<Tally>& tallies,
                Worth worth) {
  Number fall = 0, rise = 0, lightest = 0, heaviest = 0;
  bool one_value = true;
  for (size_t i = 0; i < tallies.size(); ++i) {
    const Reach reach(tallies[i].grid);
    const bool plain = candidates[i].score == Score::kCell;
    const Number step = worth(i);
    const Number a = step * Number(plain ? reach.low : -reach.size());
    const Number b = step * Number(plain ? reach.high : reach.size());
    fall = std::min({fall, a, b});
    rise = std::max({rise, a, b});
    lightest = std::min(lightest, step);
    heaviest = std::max(heaviest, step);
    one_value &=
        plain && tallies[i].value == tallies[0].value && tallies[i].grid == tallies[0].grid;
  }
  if (!one_value && tallies.size() > 1) return rise - fall;
  return (heaviest - lightest) * Number(Reach(tallies[0].grid).size());
}

absl::StatusOr<SelectPlan::Scorer> ScorerOf(const Candidates& candidates, const Tally& tally) {
  if (candidates.score < Score::kCell || candidates.score > Score::kTableGap) {
    return BadInput("unknown kind of score");
  }
  if (!std::isfinite(candidates.weight) || !std::isfinite(candidates.offset)) {
    return BadInput("a weight and an offset must be finite numbers");
  }
  SelectPlan::Scorer scorer{.score = candidates.score};
  if (scorer.score == Score::kCell && candidates.reference.empty()) return scorer;
  if (std::ssize(candidates.reference) != tally.cells) {
    return BadInput("the reference has ", candidates.reference.size(), " cells, and should have ",
                    tally.cells);
  }

  const uint64_t size = Reach(tally.grid).size();
  scorer.shift = std::max(0, kReferenceBits - static_cast<int>(std::bit_width(size)));
  const double scale = std::ldexp(1, scorer.shift) / tally.grid.unit;
  const double most = static_cast<double>(size << scorer.shift) * limits::kRows;
  double in_score = 0;
  scorer.reference.reserve(tally.cells);
  for (const double cell : candidates.reference) {
    in_score = (scorer.score == Score::kTableGap ? in_score : 0) + std::abs(cell * scale);
    if (!(in_score <= most)) {
      return BadInput("the reference must be finite, and no larger than a sum over ", limits::kRows,
                      " rows could be");
    }
    scorer.reference.push_back(std::llrint(cell * scale));
  }
  return scorer;
}

// How far rounding each row to the grid can move the difference of two sums.
double GridError(const Dataset& dataset, const Grid& grid) {
  return grid.exact ? 0 : grid.unit * static_cast<double>(PaddedCapacity(dataset));
}

}  // namespace

absl::StatusOr<SelectPlan> SelectPlan::Create(const Dataset& dataset,
                                              const SelectRequest& request) {
  if (request.candidates.empty() != request.values.has_value()) {
    return BadInput("a selection needs either a list of candidates or a column's values");
  }
  SelectPlan plan(dataset.schema);
  plan.picks_ = request.picks;
  PRIVSQ_RETURN_IF_ERROR(request.values ? plan.PlanValues(dataset, request)
                                        : plan.PlanListed(dataset, request));
  plan.quote_.receipt.strategy = kStrategy;
  return plan;
}

absl::Status SelectPlan::PlanListed(const Dataset& dataset, const SelectRequest& request) {
  const std::vector<Candidates>& list = request.candidates;
  std::vector<Statistic> statistics;
  statistics.reserve(list.size());
  for (const Candidates& candidates : list) statistics.push_back(candidates.statistic);
  PRIVSQ_ASSIGN_OR_RETURN(tallies_, program_.AddStatistics(statistics));

  double widest = 0;
  double rounding = 0;
  double top_offset = list[0].offset;
  scorers_.reserve(list.size());
  for (size_t i = 0; i < list.size(); ++i) {
    const Tally& tally = tallies_[i];
    absl::StatusOr<Scorer> scorer = ScorerOf(list[i], tally);
    if (!scorer.ok()) return Within(absl::StrCat("candidates ", i + 1), scorer.status());
    const double weight = std::abs(list[i].weight);
    const int64_t rounded_cells = std::min<int64_t>(
        std::ssize(scorer->reference), list[i].score == Score::kTableGap ? tally.cells : 1);
    const double reference_error = std::ldexp(tally.grid.unit * rounded_cells, -scorer->shift);
    const Reach reach(tally.grid);
    widest = std::max(widest, weight * tally.grid.unit * (reach.high - reach.low));
    rounding = std::max(rounding, weight * (GridError(dataset, tally.grid) + reference_error));
    top_offset = std::max(top_offset, list[i].offset);
    candidates_ += list[i].score == Score::kTableGap ? 1 : tally.cells;
    scorers_.push_back(*std::move(scorer));
  }
  if (const int64_t most = std::min(candidates_, kMaxPickWork / candidates_);
      picks_ < 1 || picks_ > most) {
    return BadInput("among ", candidates_, " candidates, picks must be from 1 to ", most);
  }

  const auto worth = [&](size_t i) { return list[i].weight * tallies_[i].grid.unit; };
  const double range = RowRange<double>(list, tallies_, worth);
  if (!std::isnormal(range) || !std::isnormal(widest)) {
    return BadInput("the weights must not all be zero, nor so large that a score overflows");
  }
  // A score of `range` counts as 1 here.
  Draws draws;
  draws.Add(static_cast<double>(dataset.max_rows), picks_);
  const auto margin = [&](const Cost& price, double failure) {
    const double sharpness = Sharpness(draws.RateFor(dataset.guarantee, price.loss));
    return range * std::log(static_cast<double>(candidates_) * picks_ / failure) / sharpness +
           rounding;
  };
  PRIVSQ_ASSIGN_OR_RETURN(const Settlement settled,
                          Settle(dataset, request.spend, {.row_range = widest, .margin = margin}));
  quote_ = {.margin = settled.margin, .receipt = settled.receipt};
  const absl::int128 rate = draws.RateFor(dataset.guarantee, cost().loss);
  PRIVSQ_RETURN_IF_ERROR(CheckRate(rate));

  // Shrunk by more than doubles can err. Privacy rests on the exact check below.
  const double safe_rate = static_cast<double>(rate) * (1 - 0x1p-40);
  for (size_t i = 0; i < list.size(); ++i) {
    Scorer& scorer = scorers_[i];
    scorer.multiplier = absl::int128(std::ldexp(worth(i) / range * safe_rate, -scorer.shift));
    const double behind = std::min((top_offset - list[i].offset) / range, kHopelessRows);
    scorer.offset = -absl::int128(behind * safe_rate);
  }
  const auto exact_worth = [&](size_t i) {
    return scorers_[i].multiplier * (int64_t{1} << scorers_[i].shift);
  };
  if (RowRange<absl::int128>(list, tallies_, exact_worth) > rate) {
    return BadInput("the weights are too small to work with; scale them up");
  }
  return absl::OkStatus();
}

absl::Status SelectPlan::PlanValues(const Dataset& dataset, const SelectRequest& request) {
  using Rows = ValueCandidates::Rows;
  const ValueCandidates& values = *request.values;
  if (values.rows < Rows::kEqual || values.rows > Rows::kEitherSide) {
    return BadInput("unknown kind of value candidates");
  }
  if (!values.statistic.keys.empty()) {
    return BadInput("the statistic that scores a column's values must have no keys");
  }
  if (picks_ != 1) {
    return BadInput("a column's values allow one pick; for several, list them or use Frequent");
  }
  PRIVSQ_ASSIGN_OR_RETURN(const Tally tally, program_.AddStatistic(values.statistic));
  PRIVSQ_ASSIGN_OR_RETURN(ValueSource source,
                          ValueSource::Create(program_, Col(values.column), tally.filter));

  const Reach reach(tally.grid);
  Draws draws;
  draws.Add(static_cast<double>(dataset.max_rows * reach.size()));
  const double sides = values.rows == Rows::kEitherSide ? 2 : 1;
  const auto margin = [&](const Cost& price, double failure) {
    const double sharpness = Sharpness(draws.RateFor(dataset.guarantee, price.loss));
    return tally.grid.unit * (source.domain.LogSize() + std::log(sides / failure)) / sharpness +
           GridError(dataset, tally.grid);
  };
  const Offer offer{.row_range = tally.grid.unit * (reach.high - reach.low), .margin = margin};
  PRIVSQ_ASSIGN_OR_RETURN(const Settlement settled, Settle(dataset, request.spend, offer));
  quote_ = {.margin = settled.margin, .receipt = settled.receipt};
  tallies_ = {tally};
  values_ = Values{std::move(source), values.rows, draws.RateFor(dataset.guarantee, cost().loss)};
  return CheckRate(values_->rate);
}

}  // namespace privsq
