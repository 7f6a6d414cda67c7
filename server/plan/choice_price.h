// Prices for the exponential mechanism, and for the calls that are built from it.
//
// A *draw* picks a candidate with probability proportional to 2^(rate * score / 2^64) times a
// public measure. Its *range* is R if one person moves all scores by amounts within one interval of
// length R that holds 0. With epsilon = R * rate * ln 2 / 2^64, the log-ratios of the outcomes'
// probabilities on neighbours then lie within one interval of length epsilon. So the draw is
// epsilon-DP and, by Hoeffding's lemma, epsilon^2 / 8-zCDP.
#pragma once

#include <gmpxx.h>

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "common/model/calls.h"

namespace privsq {

// Rates and log-weights are in units of 2^-kLogWeightBits halvings.
inline constexpr int kLogWeightBits = 64;

// The draws that one person can take part in, all made at one rate.
class Draws {
 public:
  void Add(double range, int64_t count = 1);

  // The largest rate at which they together cost at most `loss`, in exact arithmetic. Never more
  // than 2^80, so a log-weight fits 128 bits.
  absl::int128 RateFor(const Guarantee& guarantee, int64_t loss) const;

 private:
  mpq_class sum_;
  mpq_class sum_of_squares_;
};

// Refuses a rate too coarse to work with.
absl::Status CheckRate(absl::int128 rate);

// The gamma of a draw at `rate`, whose weights are exp(gamma * score).
double Sharpness(absl::int128 rate);

// A call's accuracy at any price, for `Settle`.
struct Offer {
  bool needs_delta = false;
  // What a row can add to a score, zero included. A tolerance is a share of the rows times this.
  double row_range = 1;
  // The margin that holds but for `failure`. It falls as the price rises, and may be infinite.
  absl::FunctionRef<double(const Cost& price, double failure)> margin;
};

struct Settlement {
  Receipt receipt;  // But for `strategy`.
  double margin = 0;
  double failure = 0;  // That the margin was worked out for.
};

// The budget that `spend` names, or else the least price that reaches its margin or tolerance. A
// price holds delta only if the offer needs it: the amount that `spend` names, or else the same
// share of the dataset's delta as of its rho.
absl::StatusOr<Settlement> Settle(const Dataset& dataset, const Spend& spend, const Offer& offer);

}  // namespace privsq
