#include <algorithm>
#include <cmath>

#include "client/learn/barrier/barrier.h"
#include "client/learn/svg.h"

namespace privsq {

std::string BarrierPlot(const std::vector<BarrierPoint>& points) {
  constexpr double kLeft = 70, kRight = 470, kTop = 40, kBottom = 330;
  double most = 10;
  for (const BarrierPoint& point : points)
    most = std::max(most, static_cast<double>(point.one_at_a_time));
  const int decades = static_cast<int>(std::ceil(std::log10(most)));
  const auto x = [&](int bits) {
    return std::lerp(kLeft, kRight,
                     (bits - points.front().bits) /
                         std::max(1.0, 1.0 * points.back().bits - points.front().bits));
  };
  const auto y = [&](double count) {
    return std::lerp(kBottom, kTop, std::log10(std::max(count, 1.0)) / decades);
  };

  Svg svg(720, 380);
  svg.Text(kLeft, 16, "The work to find a hidden parity, on generated rows (medians)");
  for (int64_t decade = 0, count = 1; decade <= decades; ++decade, count *= 10) {
    const double height = y(static_cast<double>(count));
    svg.Line({{kLeft, height}, {kRight, height}}, "#ddd");
    svg.Text(kLeft - 8, height, absl::StrCat(count), "end", "#666");
  }
  for (const BarrierPoint& point : points)
    svg.Text(x(point.bits), kBottom + 14, absl::StrCat(point.bits), "middle", "#666");
  svg.Text((kLeft + kRight) / 2, kBottom + 34, "bits in a row", "middle");

  const auto series = [&](auto member, absl::string_view name, absl::string_view colour,
                          bool dashed) {
    std::vector<std::pair<double, double>> line;
    for (const BarrierPoint& point : points)
      line.emplace_back(x(point.bits), y(static_cast<double>(point.*member)));
    svg.Line(line, colour, 2, dashed);
    svg.Text(kRight + 8, line.back().second, name, "start", colour);
  };
  series(&BarrierPoint::one_at_a_time, "queries, one parity each", "#c4572e", false);
  series(&BarrierPoint::in_groups, "queries, a group each", "#a07a00", false);
  series(&BarrierPoint::lower_bound, "queries that any learner needs", "#555", true);
  series(&BarrierPoint::rows, "raw rows, by Gaussian elimination", "#2e6fa8", false);
  return std::move(svg).Finish();
}

}  // namespace privsq
