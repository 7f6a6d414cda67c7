#include "client/stats/interval.h"

#include <algorithm>
#include <cmath>

namespace privsq {
namespace {

// Zero times an unbounded end is zero.
double Times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

// The least p with share - p <= sqrt(2 p (1 - p) t) + t / 3.
double LeastShare(double share, double t) {
  const double s = std::clamp(share - t / 3, 0.0, 1.0);
  return std::max(0.0, (s + t - std::sqrt(t * t + 2 * t * s * (1 - s))) / (1 + 2 * t));
}

}  // namespace

Interval Interval::Of(const Estimate& estimate) {
  return {AsNumber(estimate.low).value_or(-kInfinity), AsNumber(estimate.high).value_or(kInfinity)};
}

Interval operator+(Interval a, Interval b) { return {a.low + b.low, a.high + b.high}; }
Interval operator-(Interval a, Interval b) { return {a.low - b.high, a.high - b.low}; }

Interval operator*(Interval a, Interval b) {
  const auto [low, high] = std::minmax(
      {Times(a.low, b.low), Times(a.low, b.high), Times(a.high, b.low), Times(a.high, b.high)});
  return {low, high};
}

Interval operator/(Interval a, Interval b) {
  if (b.low <= 0 && b.high >= 0) return {};
  if (std::isinf(b.low) || std::isinf(b.high)) return a * Interval{1 / b.high, 1 / b.low};
  const auto [low, high] =
      std::minmax({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
  return {low, high};
}

Interval Abs(Interval a) { return {std::max({0.0, a.low, -a.high}), std::max(-a.low, a.high)}; }

Interval Hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

Value ValueOfType(double x, Type type) {
  if (!std::isfinite(x)) return Missing{};
  if (type == Type::kBoolean) return x >= 0.5;
  if (type == Type::kDate) {
    return Date{static_cast<int32_t>(std::clamp<double>(std::round(x), Date::kFirst, Date::kLast))};
  }
  if (type == Type::kInteger && std::abs(x) < 0x1p63) return static_cast<int64_t>(std::round(x));
  return x;
}

Estimate EstimateOfType(double value, Interval interval, Type type) {
  if (type != Type::kNumber) {
    value = std::round(value);
    interval = {std::ceil(interval.low), std::floor(interval.high)};
  }
  interval = Hull(interval, Interval::Point(value));
  return {ValueOfType(value, type), ValueOfType(interval.low, type),
          ValueOfType(interval.high, type)};
}

Sampling::Sampling(double failure, int64_t rows_per_person, NoisySize size)
    : log_odds_(std::log(2 / failure) * static_cast<double>(rows_per_person)),
      most_rows_(std::max(1.0, size.rows + 10 * size.scale)) {}

Interval Sampling::Mean(Interval mean, Interval range, double rows) const {
  const double width = range.high - range.low;
  if (!on() || width == 0) return mean;
  if (rows < 1) return Hull(mean, range);
  const double t = log_odds_ / rows;
  return Hull(mean, {range.low + width * LeastShare((mean.low - range.low) / width, t),
                     range.high - width * LeastShare((range.high - mean.high) / width, t)});
}

Interval Sampling::Sum(Interval sum, Interval range) const {
  if (!on()) return sum;
  // The error grows with the size, so a bound on the size will do.
  const Interval rows = Interval::Point(most_rows_);
  return Hull(sum, Mean(sum / rows, Hull(range, Interval::Point(0)), most_rows_) * rows);
}

Interval Sampling::Rank(double rank, double rows) const {
  if (!on()) return Interval::Point(rank);
  const double t = log_odds_ / std::max(rows, 1.0);
  return Interval::Around(rank, std::sqrt(2 * rank * (1 - rank) * t) + t / 3);
}

}  // namespace privsq
