#include "server/plan/prefix_plan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "server/plan/choice_price.h"

namespace privsq {
namespace {

// How many prefixes can occur at `level` among `rows` rows.
double Prefixes(const PrefixPlan& plan, size_t level, double rows) {
  return level == 0 ? std::min(rows, std::ldexp(1, std::min(plan.levels[0].bits, 64)))
                    : plan.levels[level - 1].bits + 1;
}

// The rows that suffice in a group of at most `rows`, if each step may fail with probability
// exp(-surprise).
double RowsThatSuffice(const PrefixPlan& plan, double rows, double surprise) {
  double depth = 0;  // That the point of the level in hand must exceed.
  for (size_t i = 0; i < plan.levels.size(); ++i) {
    const double sharpness = Sharpness(plan.levels[i].rate);
    const double under_prefix = 2 * (depth + (std::log(2) + surprise) / sharpness);
    depth = std::max(static_cast<double>(plan.levels[i].refusal_score) + surprise / sharpness,
                     under_prefix + (std::log(Prefixes(plan, i, rows)) + surprise) / sharpness);
  }
  const double lengths = plan.levels.back().bits + 1;
  return 2 * (depth + (std::log(lengths) + surprise) / Sharpness(plan.last_rate));
}

}  // namespace

PrefixPlan PrefixPlan::Create(const Dataset& dataset, const Task& task, const Cost& price,
                              double failure) {
  const auto k = static_cast<double>(dataset.max_rows);
  const double range = task.windowed ? 2 * k : k;
  Draws draws;
  draws.Add(range, (2 * task.levels + 1) * task.points);
  const absl::int128 rate = draws.RateFor(dataset.guarantee, price.loss);

  PrefixPlan plan;
  plan.last_rate = task.levels == 1 ? rate : rate >> task.levels;
  plan.rows_needed = std::numeric_limits<double>::infinity();
  // Any smaller rate would need more rows than a table can hold.
  if (Sharpness(plan.last_rate) < 0x1p-40) return plan;

  const double delta = price.real_delta() / static_cast<double>(task.levels * task.points);
  for (int i = 0, bits = task.bits; i < task.levels; ++i) {
    // How many prefixes can occur in only one of two neighbours, and how often.
    const double strays = i == 0 ? k : k * Prefixes(plan, i, 0);
    const double stray_rows = i == 0 ? k : std::ldexp(range, i - 1);
    const double lead = std::max(std::log(strays / delta), 0.0) / Sharpness(rate >> i);
    // The last factor covers the rounding of the doubles.
    const auto score = static_cast<int64_t>(stray_rows + std::ceil(lead * (1 + 1e-9)));
    plan.levels.push_back({.bits = bits, .rate = rate >> i, .refusal_score = score});
    bits = static_cast<int>(std::bit_width(static_cast<unsigned>(bits)));
  }

  const double steps = static_cast<double>((3 * task.levels + 1) * task.points * task.groups);
  // The need grows only as the log of the rows, so from above this falls quickly to its fixed
  // point.
  double rows = 0x1p64;
  for (int round = 0; round < 6; ++round) {
    rows = std::ceil(RowsThatSuffice(plan, rows, std::log(steps / failure))) + 1;
  }
  plan.rows_needed = rows;
  return plan;
}

}  // namespace privsq
