#include "server/plan/cut_schedule.h"

#include <algorithm>
#include <cmath>

namespace privsq {
namespace {

uint64_t ToShare(double share) { return std::llrint(std::ldexp(share, Cut::kShareBits)); }
double ShareOf(const Cut& cut) {
  return std::ldexp(static_cast<double>(cut.share), -Cut::kShareBits);
}

// Exact in doubles: it has at most 33 + 17 bits.
double RangeOf(const Cut& cut, int64_t max_rows) {
  return 2 * std::max(ShareOf(cut), 1 - ShareOf(cut)) * static_cast<double>(max_rows);
}

}  // namespace

CutSchedule CutSchedule::Separate(std::span<const double> ranks, int64_t max_rows) {
  CutSchedule schedule;
  for (int32_t i = 0; i < std::ssize(ranks); ++i) {
    schedule.cuts.push_back({.index = i, .share = ToShare(ranks[i]), .rank = ranks[i]});
    schedule.draws.Add(RangeOf(schedule.cuts.back(), max_rows));
  }
  return schedule;
}

CutSchedule CutSchedule::Nested(std::span<const double> ranks, int64_t max_rows) {
  CutSchedule schedule{.nested = true};
  const auto count = static_cast<int32_t>(ranks.size());
  std::vector<double> growth(count);
  // Each part holds the ranks strictly between its two ends.
  std::vector<std::pair<int32_t, int32_t>> parts = {{-1, count}};
  while (!parts.empty()) {
    std::vector<std::pair<int32_t, int32_t>> halves;
    double widest = 0;
    for (const auto& [lower, upper] : parts) {
      const bool first = lower < 0;
      const bool last = upper == count;
      const int32_t middle = (lower + upper) / 2;
      const double from = first ? 0 : ranks[lower];
      const double to = last ? 1 : ranks[upper];
      const double share = (ranks[middle] - from) / (to - from);
      schedule.cuts.push_back({middle, first ? Cut::kEnd : lower, last ? Cut::kEnd : upper,
                               ToShare(share), ranks[middle]});
      widest = std::max(widest, RangeOf(schedule.cuts.back(), max_rows));
      growth[middle] =
          1 + (first ? 0 : (1 - share) * growth[lower]) + (last ? 0 : share * growth[upper]);
      schedule.growth = std::max(schedule.growth, growth[middle]);
      if (middle - lower > 1) halves.emplace_back(lower, middle);
      if (upper - middle > 1) halves.emplace_back(middle, upper);
    }
    schedule.draws.Add(widest);
    parts = std::move(halves);
  }
  return schedule;
}

}  // namespace privsq
