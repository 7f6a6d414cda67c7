// Arithmetic on intervals: if the true values lie in the operands, theirs lies in the result.
#pragma once

#include <limits>

#include "client/stats/results.h"

namespace privsq {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Interval {
  double low = -kInfinity;
  double high = kInfinity;

  static Interval Point(double x) { return {x, x}; }
  static Interval Around(double x, double margin) { return {x - margin, x + margin}; }
  // Of a number, a date or a condition.
  static Interval Of(const Estimate& estimate);

  double Clamp(double x) const { return x < low ? low : x > high ? high : x; }
  // Each end moved to the nearest point of `bounds`.
  Interval Within(Interval bounds) const { return {bounds.Clamp(low), bounds.Clamp(high)}; }
};

Interval operator+(Interval a, Interval b);
Interval operator-(Interval a, Interval b);
Interval operator*(Interval a, Interval b);
Interval operator/(Interval a, Interval b);  // Everything, if `b` holds 0.
Interval Abs(Interval a);
Interval Hull(Interval a, Interval b);

// `x` as the nearest value of `type`, or as a number if it does not fit. Missing unless finite.
Value ValueOfType(double x, Type type);

// An estimate of something whose true value is of `type`, so that its interval is rounded inwards.
Estimate EstimateOfType(double value, Interval interval, Type type);

// The error of taking the table as an independent sample of people from a population. The bounds
// are Bernstein's, with the largest variance that a value of that range and mean can have.
class Sampling {
 public:
  // No error: the table itself is what is asked about.
  Sampling() = default;
  // Each use fails with probability at most `failure`.
  Sampling(double failure, int64_t rows_per_person, NoisySize size);

  bool on() const { return log_odds_ > 0; }

  // Where the population's mean lies, if the mean of at least `rows` values in `range` is in
  // `mean`.
  Interval Mean(Interval mean, Interval range, double rows) const;
  // The same for the expected sum over a table of this size.
  Interval Sum(Interval sum, Interval range) const;
  // Where the population's quantile of rank `rank` stands among at least `rows` sampled values.
  Interval Rank(double rank, double rows) const;

 private:
  double log_odds_ = 0;  // ln(2 / failure), times the rows of one person.
  double most_rows_ = 1;
};

}  // namespace privsq
