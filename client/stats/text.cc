#include "client/stats/text.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "client/stats/interval.h"

namespace privsq {
namespace {

// Shows two digits of the interval's width, or of the value if that is what is known best.
std::string Shown(const Value& part, const Estimate& estimate, double (*round)(double)) {
  const auto* number = std::get_if<double>(&part);
  if (number == nullptr) return ToString(part);
  const Interval interval = Interval::Of(estimate);
  const double size = std::abs(AsNumber(estimate.value).value_or(1));
  const double width = interval.high - interval.low;
  const double step = std::isfinite(width) ? width : size / 10;
  if (step < size * 1e-9 || step < 1e-9 || std::abs(*number) > 1e15) {
    return absl::StrFormat("%.10g", *number);
  }
  const int decimals = std::max(0, 1 - static_cast<int>(std::floor(std::log10(step))));
  const double scale = std::pow(10, decimals);
  return absl::StrFormat("%.*f", decimals, round(*number * scale) / scale + 0.0);
}

}  // namespace

std::string ValueText(const Estimate& estimate) {
  return Shown(estimate.value, estimate, [](double x) { return std::round(x); });
}

std::string IntervalText(const Estimate& estimate) {
  if (estimate.low == estimate.value && estimate.high == estimate.value) return "";
  // The nudge keeps an end that is already round where it is.
  const std::string low =
      Shown(estimate.low, estimate, [](double x) { return std::floor(x + 1e-6); });
  const std::string high =
      Shown(estimate.high, estimate, [](double x) { return std::ceil(x - 1e-6); });
  if (IsMissing(estimate.low)) return IsMissing(estimate.high) ? "any" : "up to " + high;
  return IsMissing(estimate.high) ? low + " or more" : low + " to " + high;
}

std::string PercentText(double share) {
  const double from_end = 100 * std::min(share, std::abs(1 - share));
  const int decimals =
      from_end > 0 ? std::clamp(1 - static_cast<int>(std::floor(std::log10(from_end))), 0, 6) : 0;
  return absl::StrFormat("%.*f%%", decimals, 100 * share);
}

}  // namespace privsq
