#include "client/stats/cdf.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "client/stats/formula.h"
#include "client/stats/prefixes.h"
#include "client/stats/purchase.h"

namespace privsq {
namespace {

constexpr int64_t kMostPoints = 4096;
constexpr int64_t kRoundPoints = 128;
constexpr int64_t kQuantilePoints = 31;
constexpr double kLooseRange = 1e7;  // Even steps across more than this may miss all the rows.
constexpr double kQuantileWeight = 0.4;

std::vector<Value> Rising(std::vector<Value> points) {
  std::erase_if(points, IsMissing);
  std::ranges::sort(points, [](const Value& a, const Value& b) { return SqlOrder(a, b) < 0; });
  const auto same = [](const Value& a, const Value& b) { return SqlOrder(a, b) == 0; };
  points.erase(std::ranges::unique(points, same).begin(), points.end());
  return points;
}

// Distinct values to price the counts with, before the real points are known.
std::vector<Value> StandIns(const Scale& scale, int64_t count) {
  const double first =
      AsNumber(scale.least).value_or(AsNumber(scale.greatest).value_or(0) - count - 1);
  const double step = std::max(1.0, std::abs(first) * 0x1p-40);
  std::vector<Value> points;
  for (int64_t i = 0; i < count; ++i) {
    points.push_back(scale.type.type == Type::kString
                         ? Value(absl::StrFormat("%04d", i))
                         : ValueOfType(first + i * step, scale.type.type));
  }
  return points;
}

// `whole_table` says that the counts are already shares of all the rows that matter.
ResultColumn Shares(const PrefixCounts& counts, size_t points, bool whole_table, NoisySize size,
                    const Sampling& sampling) {
  constexpr Interval kShares{0, 1};
  const double total = whole_table ? 1 : counts.values.back();
  const Interval totals = whole_table ? Interval::Point(1) : counts.intervals.back();
  const double rows = whole_table ? size.rows - 10 * size.scale : totals.low;
  ResultColumn shares{.name = "share", .noisy = true};
  for (size_t i = 0; i < points; ++i) {
    const bool all = i + 1 == counts.values.size();
    const Interval share =
        all ? Interval::Point(1)
            : sampling.Mean((counts.intervals[i] / totals).Within(kShares), kShares, rows);
    const double guess = total > 0 ? counts.values[i] / total : (i + 1.0) / counts.values.size();
    shares.Add(EstimateOfType(share.Clamp(guess), share, Type::kNumber));
  }
  return shares;
}

}  // namespace

absl::StatusOr<Results> Cdf(Oracle& oracle, const CdfRequest& request, const AskOptions& options) {
  if (options.spend.kind == Spend::Kind::kMargin) {
    return BadInput("a margin applies only to counts and sums; give a tolerance instead");
  }
  if (request.points < 0 || request.points == 1 || request.points > kMostPoints ||
      request.at.size() > kMostPoints) {
    return BadInput("a distribution function has from 2 to ", kMostPoints, " points");
  }
  PRIVSQ_ASSIGN_OR_RETURN(const Scale scale, Scale::Of(oracle.dataset().schema, request.value));
  const bool loose = request.points == 0 && scale.levels.empty() &&
                     scale.type.high - scale.type.low > kLooseRange && oracle.extended() != nullptr;
  const bool by_quantiles = request.at.empty() && (!scale.bounded() || loose);
  const bool to_the_end = request.at.empty() && !by_quantiles;

  Purchase purchase(oracle, options);
  std::vector<Value> points = Rising(request.at);
  int guide = -1;
  if (by_quantiles) {
    if (oracle.extended() == nullptr) {
      return BadInput("the schema does not bound ", ToString(request.value, 80),
                      "; name the points");
    }
    const int64_t count = request.points > 0 ? request.points : kQuantilePoints;
    QuantileRequest quantiles{request.value, request.filter};
    for (int64_t i = 1; i <= count; ++i) quantiles.ranks.push_back(i / (count + 1.0));
    guide = purchase.PlanGuide(std::move(quantiles), kQuantileWeight, 1 / (count + 1.0));
    points = StandIns(scale, count);
  } else if (to_the_end) {
    points = scale.Thresholds(request.points > 0            ? request.points
                              : scale.ListsAll(kMostPoints) ? kMostPoints
                                                            : kRoundPoints);
  }
  const auto prefixes_at = [&] {
    return Prefixes(request.value, request.filter, points, to_the_end,
                    IsExact(oracle) && to_the_end);
  };
  Prefixes prefixes = prefixes_at();
  // Shares of the whole table come with their own margins, so the tolerance bounds each directly.
  const bool whole_table = !scale.type.nullable && SameExpr(request.filter, true);
  const int call =
      purchase.Plan(QueryRequest{.statistics = prefixes.statistics(), .as_shares = whole_table},
                    1 - kQuantileWeight);
  PRIVSQ_RETURN_IF_ERROR(purchase.Settle());
  if (options.quote) {
    return Results{.receipt = purchase.receipt(),
                   .at_most = by_quantiles && !options.spend.is_budget()};
  }

  if (by_quantiles) {
    PRIVSQ_ASSIGN_OR_RETURN(QuantileReply quantiles, purchase.BuyQuantile(guide));
    points = Rising(std::move(quantiles.values));
    prefixes = prefixes_at();
    purchase.request<QueryRequest>(call).statistics = prefixes.statistics();
  }
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply reply, purchase.BuyQuery(call));
  ResultColumn shares = Shares(prefixes.Read(reply.answers, 0, 1), points.size(), whole_table,
                               reply.receipt.size, purchase.SamplingFor(points.size()));
  ResultTable table{
      {{.name = request.name == shares.name ? "value" : request.name, .values = std::move(points)},
       std::move(shares)}};
  return Results{.tables = {std::move(table)}, .receipt = purchase.receipt()};
}

}  // namespace privsq
