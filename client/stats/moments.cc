#include "client/stats/moments.h"

#include <algorithm>
#include <cmath>

#include "common/model/program.h"

namespace privsq {
namespace {

bool IsJustTrue(const Expr& expr) {
  return expr.node().op == Op::kConstant && expr.node().values[0] == Value(true);
}

// Whole numbers are summed faster, so a wide range of them gives up half a step of centring.
double Middle(Interval range, bool whole) {
  const double middle = range.low / 2 + range.high / 2;
  return whole && range.high - range.low > 64 ? std::floor(middle) : middle;
}

Expr Minus(const Expr& x, double constant) {
  const bool whole = constant == std::floor(constant);
  return x - Expr(ValueOfType(constant, whole ? Type::kInteger : Type::kNumber));
}

struct Average {
  double value = 0;
  Interval interval;
};

// The mean of values in `range`, from their count and their sum less `centre` each.
Average AverageOf(const Answer& count, const Answer& sum, size_t cell, double centre,
                  Interval range, const Sampling& sampling) {
  const double rows = count.values[cell];
  const Interval row_range = Interval::Around(rows, count.margin);
  // With fewer rows than noise, the centre is a better guess than a wild ratio.
  const double value = centre + sum.values[cell] / std::max({rows, count.noise_scale, 1e-9});
  // There is a mean only if there is a row.
  const double least = count.margin > 0 ? std::max(row_range.low, 1.0) : row_range.low;
  Interval mean = Interval::Around(sum.values[cell], sum.margin) /
                      Interval{least, std::max(least, row_range.high)} +
                  Interval::Point(centre);
  mean = row_range.high < least ? range : mean.Within(range);
  return {range.Clamp(value), sampling.Mean(mean, range, row_range.low)};
}

bool SurelyFewerThan(const Answer& count, size_t cell, double rows) {
  return count.margin == 0 && count.values[cell] < rows - 0.5;
}

}  // namespace

Expr Both(const Expr& a, const Expr& b) { return IsJustTrue(a) ? b : IsJustTrue(b) ? a : a && b; }

absl::StatusOr<Moments> Moments::Create(const Schema& schema, const Aggregate& aggregate,
                                        const Expr& filter) {
  Moments moments;
  moments.kind_ = aggregate.kind;
  const Expr& x = aggregate.value;
  const Expr rows = Both(filter, aggregate.filter);
  const Field* field = FieldOf(schema, x);
  const bool never_missing = field != nullptr
                                 ? field->required
                                 : x.node().op == Op::kConstant && !IsMissing(x.node().values[0]);
  if (aggregate.kind != Aggregate::kSum) {
    moments.statistics_.push_back({1, never_missing ? rows : Both(rows, !IsNull(x))});
  }
  if (aggregate.kind == Aggregate::kCount) return moments;

  PRIVSQ_ASSIGN_OR_RETURN(const ExprType type, TypeOf(schema, x));
  const auto name = [&] { return ToString(x, 80); };
  if (type.type == Type::kString) {
    return BadInput(name(), " is text, which has no sum or mean; count rows by it instead");
  }
  if (!std::isfinite(type.high - type.low)) {
    return BadInput("the schema does not bound ", name(), ", so no noise could hide one person; ",
                    "bound it yourself, as in LEAST(GREATEST(", name(),
                    ", 0), 1000), or ask for its median");
  }
  moments.type_ = type.type;
  moments.range_ = {type.low, type.high};
  if (aggregate.kind == Aggregate::kSum) {
    if (type.type == Type::kDate) return BadInput("dates have a mean but no sum");
    moments.statistics_.push_back({x, rows});
    return moments;
  }

  const bool whole = type.type != Type::kNumber;
  moments.centre_ = Middle(moments.range_, whole);
  const Expr distance =
      type.type == Type::kDate
          ? x - Expr(ValueOfType(moments.centre_ = std::floor(moments.centre_), Type::kDate))
          : Minus(x, moments.centre_);
  moments.statistics_.push_back({distance, rows});
  if (aggregate.kind == Aggregate::kMean) return moments;

  moments.most_square_ = std::pow(Abs(moments.range_ - Interval::Point(moments.centre_)).high, 2);
  if (!std::isfinite(moments.most_square_)) {
    return BadInput("the range of ", name(), " is too wide for a variance");
  }
  moments.square_centre_ = Middle({0, moments.most_square_}, whole);
  const Expr size = Abs(distance);
  moments.statistics_.push_back({Minus(size * size, moments.square_centre_), rows});
  return moments;
}

Estimate Moments::Read(std::span<const Answer> answers, size_t cell,
                       const Sampling& sampling) const {
  const Answer& first = answers[0];
  if (kind_ == Aggregate::kCount || kind_ == Aggregate::kSum) {
    const double sum = first.values[cell];
    return EstimateOfType(sum, sampling.Sum(Interval::Around(sum, first.margin), range_),
                          type_ == Type::kNumber ? Type::kNumber : Type::kInteger);
  }
  if (SurelyFewerThan(first, cell, 1)) return {};
  if (kind_ != Aggregate::kMean) return ReadSpread(answers, cell, sampling);
  const Average mean = AverageOf(first, answers[1], cell, centre_, range_, sampling);
  if (type_ != Type::kDate) return EstimateOfType(mean.value, mean.interval, Type::kNumber);
  return EstimateOfType(mean.value, {std::floor(mean.interval.low), std::ceil(mean.interval.high)},
                        Type::kDate);
}

Estimate Moments::ReadSpread(std::span<const Answer> answers, size_t cell,
                             const Sampling& sampling) const {
  const Answer& count = answers[0];
  const Average mean =
      AverageOf(count, answers[1], cell, 0, range_ - Interval::Point(centre_), sampling);
  const Average square =
      AverageOf(count, answers[2], cell, square_centre_, {0, most_square_}, sampling);
  const Interval possible{0, std::pow((range_.high - range_.low) / 2, 2)};
  double value = possible.Clamp(square.value - mean.value * mean.value);
  Interval interval = (square.interval - Abs(mean.interval) * Abs(mean.interval)).Within(possible);

  if (kind_ == Aggregate::kVariance || kind_ == Aggregate::kStandardDeviation) {
    if (SurelyFewerThan(count, cell, 2)) return {};
    const auto correction = [&](double error) {
      return 1 + 1 / std::max(count.values[cell] + error - 1, 1.0);
    };
    value *= correction(0);
    if (!sampling.on())
      interval = interval * Interval{correction(count.margin), correction(-count.margin)};
  }
  if (kind_ == Aggregate::kStandardDeviation || kind_ == Aggregate::kPopulationStandardDeviation) {
    value = std::sqrt(value);
    interval = {std::sqrt(interval.low), std::sqrt(interval.high)};
  }
  return EstimateOfType(value, interval, Type::kNumber);
}

}  // namespace privsq
