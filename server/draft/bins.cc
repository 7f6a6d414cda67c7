#include "server/draft/bins.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace privsq {
namespace {

constexpr int kLeastExponent = -40;
constexpr int kMostExponent = 63;
constexpr int kZeroBin = kMostExponent - kLeastExponent + 1;
static_assert(kBins == 2 * kZeroBin + 1);

constexpr int kDateBins = 72;

int FirstYearOf(int bin) {
  if (bin == 0) return 1800;
  if (bin == kDateBins) return 2100;
  return bin <= 20 ? 1895 + 5 * bin : 1979 + bin;
}

Bin NumberBin(int index, Type type) {
  const int exponent = std::abs(index - kZeroBin) - 1 + kLeastExponent;
  const int sign = (index > kZeroBin) - (index < kZeroBin);
  Bin bin{static_cast<uint8_t>(index)};
  if (type == Type::kNumber) {
    bin.low = std::ldexp(sign, exponent);
    bin.high = std::ldexp(sign, exponent + 1);
  } else {
    const int64_t near = sign == 0 ? 0 : int64_t{1} << exponent;
    bin.low = sign * near;
    bin.high = sign * (near - 1 + near);
  }
  if (sign < 0) std::swap(bin.low, bin.high);
  return bin;
}

// Bins `first` to `last`.
struct Run {
  int first;
  int last;

  double Sum(std::span<const double> counts) const {
    return std::accumulate(counts.begin() + first, counts.begin() + last + 1, 0.0);
  }
};

// From the first to the last stretch of `width` bins that noise alone would not fill.
std::optional<Run> Occupied(std::span<const double> counts, int width, double level) {
  std::optional<Run> run;
  for (int first = 0; first + width <= counts.size(); ++first) {
    const Run stretch = {first, first + width - 1};
    if (stretch.Sum(counts) <= level * std::sqrt(width)) continue;
    run = Run{run ? run->first : first, stretch.last};
  }
  return run;
}

// Moves `edge` outward by `step`s over a tail. Clamping biases answers and no interval shows it,
// whereas a wider range only widens intervals, so weak evidence is enough here.
int Widen(std::span<const double> counts, int edge, int step, double total,
          const NoiseLevels& noise) {
  const auto at = [counts](int bin) { return bin >= 0 && bin < counts.size() ? counts[bin] : 0; };
  const int start = edge;
  while (true) {
    if (at(edge + step) > noise.often) {
      edge += step;
    } else if (at(edge + 2 * step) > noise.seldom) {
      edge += 2 * step;
    } else if (at(edge + 3 * step) > noise.rarely) {
      edge += 3 * step;
    } else {
      break;
    }
  }
  // The counts show no sign of falling off, and the next bin could hide a real share of them.
  const bool blind = at(edge) * 4 > total && noise.seldom > 0.04 * total;
  return std::clamp(edge == start && blind ? edge + step : edge, 0,
                    static_cast<int>(counts.size()) - 1);
}

}  // namespace

uint8_t BinOfNumber(double number) {
  if (number == 0) return kZeroBin;
  const int steps =
      std::clamp(std::ilogb(number), kLeastExponent, kMostExponent) - kLeastExponent + 1;
  return number > 0 ? kZeroBin + steps : kZeroBin - steps;
}

uint8_t BinOfDate(Date date) {
  const int year = PartOf(date, DatePart::kYear);
  if (year < 1900) return 0;
  return year < 2000 ? (year - 1895) / 5 : std::min(year - 1979, kDateBins - 1);
}

std::vector<Bin> BinsOf(Type type) {
  std::vector<Bin> bins;
  for (int index = 0; index < (type == Type::kDate ? kDateBins : kBins); ++index) {
    const int exponent = std::abs(index - kZeroBin) - 1 + kLeastExponent;
    if (type == Type::kDate) {
      bins.push_back({static_cast<uint8_t>(index), *Date::FromCivil(FirstYearOf(index), 1, 1),
                      *Date::FromCivil(FirstYearOf(index + 1) - 1, 12, 31)});
    } else if (type == Type::kNumber || index == kZeroBin ||
               (exponent >= 0 && exponent < kMostExponent)) {
      bins.push_back(NumberBin(index, type));
    }
  }
  return bins;
}

std::optional<std::pair<Value, Value>> ChooseBounds(std::span<const Bin> bins,
                                                    std::span<const double> counts, double total,
                                                    const NoiseLevels& noise) {
  // Values spread thinly over many bins show only in wider stretches.
  std::optional<Run> run;
  for (const int width : {1, 2, 4, 8}) {
    const std::optional<Run> found = Occupied(counts, width, noise.never);
    if (!found) continue;
    run = found;
    if (run->Sum(counts) + noise.never > 0.9 * total) break;
  }
  // Where there are surely values, the fullest stretch will do if it holds a good part of them.
  if (!run && total > noise.never) {
    constexpr int kWidth = 3;
    Run best = {0, kWidth - 1};
    for (Run next = best; next.last < counts.size(); ++next.first, ++next.last) {
      if (next.Sum(counts) > best.Sum(counts)) best = next;
    }
    if (best.Sum(counts) > std::max(noise.rarely * std::sqrt(kWidth), total / 2)) run = best;
  }
  if (!run) return std::nullopt;

  if (std::holds_alternative<Date>(bins[0].low)) {
    return std::pair(bins[Widen(counts, run->first, -1, total, noise)].low,
                     bins[Widen(counts, run->last, 1, total, noise)].high);
  }
  // Zero is always in range, since tolerances count it anyway, and so is the integer 1. It takes
  // clear evidence to go below 0, or to make a column of 0 and 1 wider.
  const bool integers = std::holds_alternative<int64_t>(bins[0].low);
  const int zero = static_cast<int>(bins.size()) / 2;
  *run = {std::min(run->first, zero), std::max(run->last, integers ? zero + 1 : zero)};
  if (run->first == run->last) return std::nullopt;
  if (run->last > (integers ? zero + 1 : zero) || counts[run->last + 1] > noise.rarely) {
    run->last = Widen(counts, run->last, 1, total, noise);
  }
  if (run->first < zero || counts[zero - 1] > noise.rarely) {
    run->first = Widen(counts, run->first, -1, total, noise);
  }
  return std::pair(bins[run->first].low, bins[run->last].high);
}

}  // namespace privsq
