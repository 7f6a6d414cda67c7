#include "server/vault/select_mechanism.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/scan/scan.h"
#include "server/noise/exponential.h"
#include "server/vault/value_choice.h"
#include "server/vault/work_allowance.h"

namespace privsq {
namespace {

using Score = Candidates::Score;

void AppendWeights(const SelectPlan::Scorer& scorer, std::span<const int64_t> sums,
                   std::vector<LogWeight>& weights) {
  const int64_t scale = int64_t{1} << scorer.shift;
  absl::int128 total_gap = 0;
  for (size_t cell = 0; cell < sums.size(); ++cell) {
    const int64_t sum = sums[cell] * scale;
    const int64_t reference = scorer.reference.empty() ? 0 : scorer.reference[cell];
    const uint64_t gap = static_cast<uint64_t>(std::max(sum, reference)) -
                         static_cast<uint64_t>(std::min(sum, reference));
    if (scorer.score == Score::kTableGap) {
      total_gap += gap;
    } else {
      const absl::int128 score = scorer.score == Score::kCell ? absl::int128(sum) - reference : gap;
      weights.push_back(scorer.offset + scorer.multiplier * score);
    }
  }
  if (scorer.score == Score::kTableGap) {
    weights.push_back(scorer.offset + scorer.multiplier * total_gap);
  }
}

double ListedNanoseconds(const SelectPlan& plan) {
  double cells = 0;
  for (const Tally& tally : plan.tallies()) cells += static_cast<double>(tally.cells) + 10;
  const auto candidates = static_cast<double>(plan.candidates());
  return 3 * cells + 35 * candidates + plan.picks() * (3 * candidates + 3000);
}

std::vector<Pick> PickListed(const SelectPlan& plan, const Table& table, Random& random) {
  const std::vector<std::vector<int64_t>> sums = Scan(table, plan.program(), plan.tallies());
  const NoiseAllowance allowance = AllowWork(ListedNanoseconds(plan));
  std::vector<LogWeight> weights;
  weights.reserve(plan.candidates());
  std::vector<size_t> starts;
  for (size_t i = 0; i < sums.size(); ++i) {
    starts.push_back(weights.size());
    AppendWeights(plan.scorers()[i], sums[i], weights);
  }
  std::vector<Pick> picks;
  for (const size_t drawn : DrawByWeight(weights, plan.picks(), random)) {
    const auto start = std::ranges::upper_bound(starts, drawn) - 1;
    picks.push_back({.index = static_cast<int32_t>(start - starts.begin()),
                     .cell = static_cast<int64_t>(drawn - *start)});
  }
  return picks;
}

Pick PickValue(const SelectPlan& plan, const Table& table, Random& random) {
  const SelectPlan::Values& values = *plan.values();
  const Tally& tally = plan.tallies()[0];
  const KeyColumn column(table, plan.program(), values.source);
  const std::vector<double> numbers = EvaluateNumber(table, plan.program(), tally.value);
  const NoiseAllowance allowance =
      AllowWork(8 * static_cast<double>(table.capacity()) + column.TotallingNanoseconds() +
                DrawValueNanoseconds(column.line(), column.most_keys()));

  const auto low = static_cast<double>(tally.grid.low);
  const auto high = static_cast<double>(tally.grid.high);
  std::vector<int32_t> steps(numbers.size());
  for (size_t row = 0; row < steps.size(); ++row) {
    const double exact = std::isnan(numbers[row]) ? 0 : numbers[row] / tally.grid.unit;
    steps[row] = static_cast<int32_t>(std::lrint(std::clamp(exact, low, high)));
  }
  return DrawValue(column.line(), column.Totals(steps), values.rows, values.rate, random);
}

}  // namespace

absl::StatusOr<SelectReply> RunSelect(const SelectPlan& plan, const Table& table, Random& random) {
  SelectReply reply = plan.Quote();
  reply.picks =
      plan.values() ? std::vector{PickValue(plan, table, random)} : PickListed(plan, table, random);
  PRIVSQ_RETURN_IF_ERROR(random.status());
  return reply;
}

}  // namespace privsq
