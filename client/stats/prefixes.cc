#include "client/stats/prefixes.h"

#include <algorithm>

#include "client/stats/grouping.h"
#include "client/stats/moments.h"

namespace privsq {
namespace {

// The least value that is greater than `value`.
Value Successor(const Value& value) {
  if (const auto* date = std::get_if<Date>(&value)) return Date{date->days + 1};
  if (const auto* integer = std::get_if<int64_t>(&value)) return *integer + 1;
  return std::nextafter(*AsNumber(value), kInfinity);
}

// The rising sequence nearest to `values`, by pooling adjacent violators. It is nowhere further
// from a rising truth than `values` was at worst.
void MakeRising(std::vector<double>& values) {
  struct Pool {
    double mean;
    size_t size;
  };
  std::vector<Pool> pools;
  for (const double value : values) {
    Pool pool{value, 1};
    for (; !pools.empty() && pools.back().mean > pool.mean; pools.pop_back()) {
      const Pool& before = pools.back();
      pool.size += before.size;
      pool.mean += (before.mean - pool.mean) * before.size / pool.size;
    }
    pools.push_back(pool);
  }
  auto next = values.begin();
  for (const Pool& pool : pools) next = std::fill_n(next, pool.size, pool.mean);
}

}  // namespace

absl::StatusOr<Scale> Scale::Of(const Schema& schema, const Expr& value) {
  Scale scale;
  PRIVSQ_ASSIGN_OR_RETURN(scale.type, TypeOf(schema, value));
  const Field* field = FieldOf(schema, value);
  if (scale.type.type == Type::kString) {
    if (field != nullptr && field->open()) return scale;
    return BadInput("the values of ", ToString(value, 80),
                    " have no order; count rows by it instead");
  }
  scale.least = ValueOfType(scale.type.low, scale.type.type);
  scale.greatest = ValueOfType(scale.type.high, scale.type.type);
  if (field == nullptr || field->type == Type::kBoolean) return scale;
  scale.levels = field->levels;
  std::ranges::sort(scale.levels);
  scale.least = field->listed() ? scale.levels.front() : field->minimum;
  scale.greatest = field->listed() ? scale.levels.back() : field->maximum;
  return scale;
}

bool Scale::ListsAll(size_t most) const {
  if (!levels.empty()) return levels.size() <= most;
  return type.type != Type::kNumber && bounded() && type.high - type.low < most &&
         std::abs(type.low) < 0x1p52;
}

std::vector<Value> Scale::Thresholds(size_t most) const {
  if (!levels.empty() && ListsAll(most)) return levels;
  // A step is `multiple` times ten to the `power`, so that thresholds are short decimals.
  const double least_step =
      ListsAll(most) ? 1 : (type.high - type.low) / std::max<double>(most - 1, 1);
  if (least_step == 0) return {greatest};
  const double power = std::floor(std::log10(least_step));
  const double ten = std::pow(10, std::abs(power));
  const auto scaled = [&](double x) { return power < 0 ? x / ten : x * ten; };
  double multiple = 10;
  for (const double round : {5, 2, 1}) {
    if (scaled(round) >= least_step) multiple = round;
  }
  const double first = std::ceil(type.low / scaled(multiple));
  std::vector<Value> thresholds;
  for (size_t i = 0; i < most; ++i) {
    const double x = scaled((first + i) * multiple);
    if (!(x < type.high)) break;
    Value threshold = ValueOfType(x, type.type);
    if (thresholds.empty() || thresholds.back() != threshold) thresholds.push_back(threshold);
  }
  thresholds.push_back(greatest);
  return thresholds;
}

Prefixes::Prefixes(const Expr& value, const Expr& filter, const std::vector<Value>& thresholds,
                   bool to_the_end, bool exact)
    : size_(thresholds.size() + (to_the_end ? 0 : 1)), histogram_(exact && size_ > 2) {
  const Expr present = Both(filter, !IsNull(value));
  std::vector<Value> edges;
  for (size_t i = 0; i + 1 < size_; ++i) {
    if (histogram_) {
      edges.push_back(Successor(thresholds[i]));
    } else {
      statistics_.push_back({1, Both(filter, value <= thresholds[i])});
    }
  }
  statistics_.push_back({1, present});
  if (histogram_) statistics_[0].keys.push_back(Key::Bins(value, std::move(edges)));
}

PrefixCounts Prefixes::Read(std::span<const Answer> answers, size_t group, size_t groups) const {
  PrefixCounts counts;
  double sum = 0;
  for (size_t i = 0; i < size_; ++i) {
    const Answer& answer = answers[histogram_ ? 0 : i];
    sum = histogram_ ? sum + answer.values[answer.values.size() / groups * group + i]
                     : answer.values[group];
    counts.values.push_back(sum);
    counts.intervals.push_back(Interval::Around(sum, answer.margin * (histogram_ ? i + 1 : 1)));
  }
  MakeRising(counts.values);
  // True counts rise from zero, so each bound also holds for its neighbours on one side.
  double low = 0;
  double high = kInfinity;
  for (size_t i = 0, j = size_ - 1; i < size_; ++i, --j) {
    counts.intervals[i].low = low = std::max(low, counts.intervals[i].low);
    counts.intervals[j].high = high = std::max(0.0, std::min(high, counts.intervals[j].high));
  }
  return counts;
}

}  // namespace privsq
