#include "server/vault/frequent_mechanism.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/functional/function_ref.h"
#include "server/noise/gaussian_tail.h"
#include "server/vault/key_column.h"
#include "server/vault/work_allowance.h"

namespace privsq {
namespace {

using ValueOfKey = absl::FunctionRef<Value(uint64_t key)>;

// The noisy count, if it reaches the threshold.
std::optional<int64_t> Shown(const FrequentPlan& plan, int64_t count, Random& random) {
  const int64_t exact = count << FrequentPlan::kShift;
  const std::optional<int64_t> noise =
      GaussianIfAtLeast(plan.sigma(), plan.threshold() - exact, random);
  return noise ? std::optional(exact + *noise) : std::nullopt;
}

// How many values occur is private, so this is for as many as could. Those near the threshold take
// a whole draw, and a place in the reply.
double CommonNanoseconds(const FrequentPlan& plan, double most_keys, int64_t capacity) {
  const int64_t near = (plan.threshold() - kFastTailSigmas * plan.sigma()) >> FrequentPlan::kShift;
  const int64_t most_near = capacity / std::max<int64_t>(near, 1);
  return 12 * most_keys +
         2 * kNanosecondsPerDraw * std::min(most_keys, static_cast<double>(most_near));
}

// In both of these, the keys of `counts` rise, and are in the order of their values.
void AddCommon(const FrequentPlan& plan, std::span<const KeyTotal> counts, ValueOfKey value_of,
               Random& random, FrequentReply& reply) {
  std::vector<std::pair<int64_t, uint64_t>> shown;  // Minus the noisy count, and the key.
  for (const auto& [key, count] : counts) {
    if (const std::optional<int64_t> noisy = Shown(plan, count, random))
      shown.emplace_back(-*noisy, key);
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
  if (Shown(plan, best.total - second, random) && !counts.empty()) {
    reply.values.push_back(value_of(best.key));
  }
}

}  // namespace

absl::StatusOr<FrequentReply> RunFrequent(const FrequentPlan& plan, const Table& table,
                                          Random& random) {
  FrequentReply reply = plan.Quote();
  const KeyColumn column(table, plan.program(), plan.source());
  const bool winner = plan.mode() == FrequentRequest::Mode::kWinner;
  const NoiseAllowance allowance =
      AllowWork(column.CountingNanoseconds() +
                (winner ? 0 : CommonNanoseconds(plan, column.most_keys(), table.capacity())));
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
