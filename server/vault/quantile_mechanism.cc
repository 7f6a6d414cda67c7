#include "server/vault/quantile_mechanism.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "common/scan/scan.h"
#include "server/noise/exponential.h"
#include "server/vault/prefix_point.h"
#include "server/vault/rank_cut.h"
#include "server/vault/window_rows.h"
#include "server/vault/work_allowance.h"

namespace privsq {
namespace {

// Ranks this close share a window: sorting the rows between them is faster than another pass.
constexpr double kNearRanks = 0.15;

struct Window {
  WindowRows::Extent extent;
  std::span<const Cut> cuts;
};

// Appends one group's values. Ranks rise, so sorting the positions can only bring them nearer.
void AppendValues(const ValueLine& line, std::vector<mpz_class> positions,
                  std::vector<Value>& values) {
  std::sort(positions.begin(), positions.end());
  for (const mpz_class& position : positions) values.push_back(line.ValueAt(position));
}

// Sets the positions of `cuts`, among those of all the plan's.
void DrawCuts(std::span<const Cut> cuts, absl::int128 rate, const ValueLine& line,
              const RankedRows& rows, Random& random, std::vector<mpz_class>& positions) {
  const auto earlier = [&](int32_t index) {
    return index == Cut::kEnd ? nullptr : &positions[index];
  };
  for (const Cut& cut : cuts) {
    positions[cut.index] =
        RankCut(line, rows, earlier(cut.lower), earlier(cut.upper), cut.share).Draw(rate, random);
  }
}

void AppendCuts(const QuantilePlan& plan, const ValueLine& line, const RankedRows& rows,
                Random& random, std::vector<Value>& values) {
  std::vector<mpz_class> positions(plan.cuts().size());
  DrawCuts(plan.cuts(), plan.rate(), line, rows, random, positions);
  AppendValues(line, std::move(positions), values);
}

double Points(const QuantilePlan& plan) {
  return static_cast<double>(plan.groups() * std::ssize(plan.cuts()));
}

// Empty if there are no keys.
std::vector<int32_t> GroupOfEachRow(const QuantilePlan& plan, const Table& table) {
  std::vector<int32_t> groups;
  for (const NodeId key : plan.keys()) {
    std::vector<int32_t> next = EvaluateGroup(table, plan.program(), key);
    const int32_t width = plan.program().node(key).groups;
    for (size_t row = 0; row < groups.size(); ++row) next[row] += groups[row] * width;
    groups = std::move(next);
  }
  return groups;
}

std::vector<Value> FromHistogram(const QuantilePlan& plan, const Table& table, Random& random) {
  const OrderedDomain& domain = plan.source().domain;
  const ValueLine line(domain, nullptr, plan.tie_bits());
  const std::vector<int64_t> cells =
      std::move(Scan(table, plan.program(), {&*plan.histogram(), 1})[0]);
  const NoiseAllowance allowance =
      AllowWork(5 * static_cast<double>(cells.size()) + Points(plan) * RankCut::Nanoseconds(line));

  // A group's cells follow the column's ranks, and may end with one for missing values.
  const size_t stride = cells.size() / plan.groups();
  std::vector<int64_t> counts(domain.last_key() + 1);
  std::vector<Value> values;
  for (int64_t group = 0; group < plan.groups(); ++group) {
    for (size_t i = 0; i < counts.size(); ++i) {
      const uint64_t key = domain.listed() ? domain.KeyOfRank(static_cast<int64_t>(i)) : i;
      counts[key] = cells[group * stride + i];
    }
    AppendCuts(plan, line, CountedRows(counts), random, values);
  }
  return values;
}

// Windows that hold all the cuts of a plan with one group.
std::vector<Window> WindowsFor(const QuantilePlan& plan, const ValueLine& line) {
  const std::vector<Cut>& cuts = plan.cuts();
  const double reach = RankCut::Reach(line, plan.rate());
  if (cuts.back().lower != Cut::kEnd || cuts.back().upper != Cut::kEnd) {
    // Nested cuts look at the rows of those above them, and inherit their errors.
    const auto [first, last] = std::ranges::minmax(cuts, {}, &Cut::rank);
    return {
        {{first.rank, last.rank, reach * static_cast<double>(std::bit_width(cuts.size()))}, cuts}};
  }
  std::vector<Window> windows;
  for (size_t first = 0, i = 0; i < cuts.size(); ++i) {
    if (i + 1 < cuts.size() && cuts[i + 1].rank - cuts[i].rank < kNearRanks) continue;
    windows.push_back({{cuts[first].rank, cuts[i].rank, reach}, {&cuts[first], i + 1 - first}});
    first = i + 1;
  }
  return windows;
}

// Empty if sorting all the rows is faster.
std::optional<std::vector<Value>> FromWindows(const QuantilePlan& plan, const KeyColumn& column,
                                              Random& random) {
  if (plan.prefix() || plan.groups() > 1) return std::nullopt;
  const ValueLine& line = column.line();
  const std::vector<Window> windows = WindowsFor(plan, line);
  double nanoseconds = 0;
  for (const Window& window : windows)
    nanoseconds += WindowRows::Nanoseconds(column, window.extent);
  if (nanoseconds > 0.8 * SortedGroups::Nanoseconds(column)) return std::nullopt;

  const NoiseAllowance allowance =
      AllowWork(nanoseconds + Points(plan) * RankCut::Nanoseconds(line));
  std::vector<mpz_class> positions(plan.cuts().size());
  for (const auto& [extent, cuts] : windows) {
    DrawCuts(cuts, plan.rate(), line, WindowRows(column, extent, random.Word()), random, positions);
  }
  std::vector<Value> values;
  AppendValues(line, std::move(positions), values);
  return values;
}

void AppendPrefixPoints(const QuantilePlan& plan, const ValueLine& line,
                        std::span<const uint64_t> sorted, Random& random,
                        std::vector<Value>& values) {
  const auto draw = [&](std::span<const int64_t> scores, absl::int128 rate) {
    return DrawByScore(scores, rate, random);
  };
  for (const Cut& cut : plan.cuts()) {
    const std::vector<KeyTotal> counts =
        plan.half_window() == 0 ? CountRuns(sorted)
                                : CountsAround(line, sorted, cut.share, plan.half_window());
    const std::optional<mpz_class> point = PrefixPoint(*plan.prefix(), line, counts, draw);
    values.push_back(point ? line.ValueAt(*point) : Value());
  }
}

double PrefixNanoseconds(const QuantilePlan& plan, const ValueLine& line, int64_t capacity) {
  const int64_t windows = 2 * plan.half_window() * plan.groups();
  const int64_t rows_each = windows == 0 ? capacity : std::min(windows, capacity);
  const auto rows = static_cast<double>(rows_each * std::ssize(plan.cuts()));
  return 150 * rows + Points(plan) * (40'000 + 25.0 * line.bits());
}

std::vector<Value> FromRows(const QuantilePlan& plan, const Table& table, Random& random) {
  const KeyColumn column(table, plan.program(), plan.source(), plan.tie_bits());
  if (auto values = FromWindows(plan, column, random)) return *std::move(values);
  const std::vector<int32_t> group_of_row = GroupOfEachRow(plan, table);
  const ValueLine& line = column.line();
  const NoiseAllowance allowance =
      AllowWork(SortedGroups::Nanoseconds(column) +
                (plan.prefix() ? PrefixNanoseconds(plan, line, table.capacity())
                               : Points(plan) * RankCut::Nanoseconds(line)));
  const SortedGroups groups(column, group_of_row, plan.groups());
  std::vector<Value> values;
  for (int64_t group = 0; group < plan.groups(); ++group) {
    if (plan.prefix()) {
      AppendPrefixPoints(plan, line, groups[group], random, values);
    } else {
      AppendCuts(plan, line, SortedRows(groups[group]), random, values);
    }
  }
  return values;
}

}  // namespace

absl::StatusOr<QuantileReply> RunQuantile(const QuantilePlan& plan, const Table& table,
                                          Random& random) {
  // Every route draws from the same law, and which is taken depends on public facts alone.
  QuantileReply reply = plan.Quote();
  reply.values = (plan.histogram() ? FromHistogram : FromRows)(plan, table, random);
  PRIVSQ_RETURN_IF_ERROR(random.status());
  return reply;
}

}  // namespace privsq
