#include "server/vault/frequent_mechanism.h"

#include <algorithm>
#include <cmath>

#include "absl/functional/function_ref.h"
#include "server/noise/samplers.h"
#include "server/vault/key_column.h"
#include "server/vault/work_allowance.h"

namespace privsq {
namespace {

using ValueOfKey = absl::FunctionRef<Value(uint64_t key)>;

absl::int128 Noisy(const FrequentPlan& plan, int64_t count, Random& random) {
  return (absl::int128(count) << FrequentPlan::kShift) + DiscreteGaussian({plan.sigma()}, random);
}

// In both of these, the keys of `counts` rise, and are in the order of their values.
void AddCommon(const FrequentPlan& plan, std::span<const KeyTotal> counts, ValueOfKey value_of,
               Random& random, FrequentReply& reply) {
  std::vector<std::pair<absl::int128, uint64_t>> shown;  // Minus the noisy count, and the key.
  for (const auto& [key, count] : counts) {
    const absl::int128 noisy = Noisy(plan, count, random);
    if (noisy >= plan.threshold()) shown.emplace_back(-noisy, key);
  }
  const auto end = shown.begin() + std::min<int64_t>(plan.limit(), std::ssize(shown));
  std::partial_sort(shown.begin(), end, shown.end());
  for (auto it = shown.begin(); it != end; ++it) {
    reply.values.push_back(value_of(it->second));
    reply.counts.push_back(std::ldexp(static_cast<double>(-it->first), -FrequentPlan::kShift));
  }
}

void AddWinner(const FrequentPlan& plan, std::span<const KeyTotal> counts, ValueOfKey value_of,
               Random& random, FrequentReply& reply) {
  KeyTotal best;
  int64_t second = 0;
  for (const KeyTotal& count : counts) {
    second = std::max(second, std::min(count.total, best.total));
    if (count.total > best.total) best = count;
  }
  if (Noisy(plan, best.total - second, random) >= plan.threshold() && !counts.empty()) {
    reply.values.push_back(value_of(best.key));
  }
}

}  // namespace

absl::StatusOr<FrequentReply> RunFrequent(const FrequentPlan& plan, const Table& table,
                                          Random& random) {
  FrequentReply reply = plan.Quote();
  const KeyColumn column(table, plan.program(), plan.source());
  const bool winner = plan.mode() == FrequentRequest::Mode::kWinner;
  // How many values occur is private, so the allowance is for as many as could.
  const double draws = winner ? 1 : column.most_keys();
  const NoiseAllowance allowance =
      AllowWork(column.TotallingNanoseconds() + draws * kNanosecondsPerDraw);
  const auto value_of = [&](uint64_t key) { return column.line().ValueOfKey(key); };
  (winner ? AddWinner : AddCommon)(plan, column.Counts(), value_of, random, reply);
  PRIVSQ_RETURN_IF_ERROR(random.status());
  return reply;
}

absl::StatusOr<FrequentReply> ReleaseCommon(const FrequentPlan& plan,
                                            std::vector<std::pair<Value, int64_t>> counts,
                                            Random& random) {
  std::sort(counts.begin(), counts.end());
  std::vector<KeyTotal> keyed;
  keyed.reserve(counts.size());
  for (const auto& [value, count] : counts) keyed.push_back({keyed.size(), count});
  FrequentReply reply = plan.Quote();
  AddCommon(plan, keyed, [&](uint64_t key) { return counts[key].first; }, random, reply);
  PRIVSQ_RETURN_IF_ERROR(random.status());
  return reply;
}

}  // namespace privsq
