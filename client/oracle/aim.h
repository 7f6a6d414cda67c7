// What an algorithm, or one of its steps, is asked to reach or allowed to spend.
#pragma once

#include <cstdint>
#include <optional>

#include "common/model/dataset.h"

namespace privsq {

struct Aim {
  enum class Kind : uint8_t {
    kAccuracy,   // The result's error is at most `amount`, whatever that costs.
    kTolerance,  // Every call asks for tolerance `amount`.
    kBudget,     // All calls together cost at most `budget`.
  };

  Kind kind = Kind::kAccuracy;
  double amount = 0;
  Cost budget;
  double failure = 0.05;  // The chance that the reported guarantee does not hold.

  static Aim Accuracy(double alpha, double gamma = 0.05) {
    return {.kind = Kind::kAccuracy, .amount = alpha, .failure = gamma};
  }
  static Aim Tolerance(double tau, double gamma = 0.05) {
    return {.kind = Kind::kTolerance, .amount = tau, .failure = gamma};
  }
  static Aim Budget(Cost cost, double gamma = 0.05) {
    return {.kind = Kind::kBudget, .budget = cost, .failure = gamma};
  }
  // From what a user gave. `alpha` replaces the amount of `spend`.
  static absl::StatusOr<Aim> Of(const Spend& spend, const Guarantee& guarantee,
                                std::optional<double> alpha = std::nullopt);

  bool is_budget() const { return kind == Kind::kBudget; }

  // A step that takes `share` of the budget and of the chance of failure, and whose accuracy is
  // `error_share` times this one's.
  Aim Part(double share, double error_share = 1) const;

  // For one call, whose tolerance is the accuracy.
  Spend ToSpend() const;
};

// A number of rows that the table has at least, except with chance `failure`. May be negative.
double RowsAtLeast(const Dataset& dataset, double failure);

// The table's rows over the noise on one count that takes all of `aim`, if that is a budget. Else,
// what it would be for about a hundred counts at the aim's amount. Algorithms size their runs by
// it.
double SignalToNoise(const Dataset& dataset, const Aim& aim);

// Whether noise would swamp even a handful of counts.
bool IsTooSmall(const Dataset& dataset, const Aim& aim);

// A bound, rounded up to two significant digits for people.
double RoundedUp(double bound);

// A number of rounds that balances what each learns against the noise that each adds.
int AffordableRounds(const Dataset& dataset, const Aim& aim);

// `count` times `cost`, rounded up, and at most kMaxUnits.
Cost Times(const Cost& cost, double count);

}  // namespace privsq
