// Privacy amounts, as exact integers, and their meaning as epsilon and delta.
#pragma once

#include <cstdint>
#include <string>

#include "common/model/status.h"

namespace privsq {

inline constexpr int64_t kLossUnits = 1'000'000'000'000;           // In a rho or an epsilon of 1.
inline constexpr int64_t kDeltaUnits = 1'000'000'000'000'000'000;  // In a delta of 1.
// No amount is larger, so the sum of a few never overflows.
inline constexpr int64_t kMaxUnits = 1'000'000 * kLossUnits;

// A price, a cap or a balance.
struct Cost {
  int64_t loss = 0;   // Rho under zCDP, epsilon on a pure dataset; in 1 / kLossUnits.
  int64_t delta = 0;  // For stability mechanisms; in 1 / kDeltaUnits.

  double real_loss() const { return static_cast<double>(loss) / kLossUnits; }
  double real_delta() const { return static_cast<double>(delta) / kDeltaUnits; }
  bool FitsIn(const Cost& limit) const { return loss <= limit.loss && delta <= limit.delta; }
  // `fraction` (0 to 1) of each part, rounded down, so shares that total 1 fit in the whole.
  Cost Share(double fraction) const;

  Cost& operator+=(const Cost& other) { return *this = *this + other; }
  friend Cost operator+(const Cost& a, const Cost& b) {
    return {a.loss + b.loss, a.delta + b.delta};
  }
  friend Cost operator-(const Cost& a, const Cost& b) {
    return {a.loss - b.loss, a.delta - b.delta};
  }
  friend bool operator==(const Cost&, const Cost&) = default;
};

enum class Rounding : uint8_t { kDown, kUp };

// `amount` times `units` (a power of ten), with `amount` read as the shortest decimal that names
// it, so that 0.1 and 0.2 make exactly 0.3. Refuses NaN, negative amounts and more than kMaxUnits.
absl::StatusOr<int64_t> ToUnits(double amount, int64_t units, Rounding rounding);

// The epsilon at which rho-zCDP implies (epsilon, delta)-DP, rounded up; and the largest such rho,
// rounded down.
double EpsilonOfRho(double rho, double delta);
double RhoOfEpsilon(double epsilon, double delta);

// A dataset's lifetime guarantee.
struct Guarantee {
  double epsilon = 0;
  double delta = 0;

  bool pure() const { return delta == 0; }
  absl::Status Validate() const;

  // What may ever be spent. With delta > 0, half of it converts rho and half is for stability.
  Cost Cap() const;
  // The epsilon at which `cost` alone is (epsilon, this delta)-private.
  double EpsilonOf(const Cost& cost) const;
  // The largest cost with `delta_units` for stability that is alone (`alone`, this delta)-private.
  absl::StatusOr<Cost> CostOfEpsilon(double alone, int64_t delta_units = 0) const;
  // "epsilon 0.047 (rho 4.12e-05)", for messages.
  std::string Describe(const Cost& cost) const;

  friend bool operator==(const Guarantee&, const Guarantee&) = default;
};

// What a caller asks of a request: an accuracy, and the server finds the price; or a price, and the
// server reports the accuracy.
struct Spend {
  enum class Kind : uint8_t {
    kTolerance = 1,  // A share of (the table's rows x the value's range, zero included).
    kMargin,         // In the answers' own units.
    kEpsilon,        // This request alone is (epsilon, the dataset's delta)-private.
    kRho,
    kCost,  // Exactly `cost`: for algorithms that divide a budget.
  };

  Kind kind = Kind::kTolerance;
  double amount = 0;
  Cost cost;
  // The chance that all answers of the request lie within their intervals.
  double confidence = 0.95;

  static Spend Tolerance(double tolerance) {
    return {.kind = Kind::kTolerance, .amount = tolerance};
  }
  static Spend Margin(double margin) { return {.kind = Kind::kMargin, .amount = margin}; }
  static Spend Epsilon(double epsilon) { return {.kind = Kind::kEpsilon, .amount = epsilon}; }
  static Spend Rho(double rho) { return {.kind = Kind::kRho, .amount = rho}; }
  static Spend Exactly(Cost cost) { return {.kind = Kind::kCost, .cost = cost}; }
  Spend WithConfidence(double chance) const { return {kind, amount, cost, chance}; }

  bool is_budget() const { return kind != Kind::kTolerance && kind != Kind::kMargin; }
  absl::Status Validate() const;
  // The price that a budget names. Only kCost names any delta. An error unless is_budget().
  absl::StatusOr<Cost> Budget(const Guarantee& guarantee) const;
};

}  // namespace privsq
