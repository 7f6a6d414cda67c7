#include "common/model/budget.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/numeric/int128.h"
#include "absl/strings/str_format.h"

namespace privsq {
namespace {

// The conversions take a few dozen operations in extended precision, each good to 2^-63 (2^-52
// where long double is double). Results are pushed outward by far more than that.
constexpr long double kSlack = 1e-13L;
constexpr double kLargestEpsilon = 100'000;
constexpr double kSmallestEpsilon = 1e-4;
constexpr double kSmallestDelta = 1e-15;
constexpr double kLargestDelta = 0.1;

// rho-zCDP implies (a rho + Offset(a - 1), delta)-DP for every order a > 1 (Canonne, Kamath and
// Steinke, "The Discrete Gaussian for Differential Privacy"). So a search for the best order needs
// no care: any order that it finds gives a true bound.
long double Offset(long double excess, long double log_inverse_delta) {
  return (log_inverse_delta - std::log1p(excess)) / excess - std::log1p(1 / excess);
}

// The best order less one, which solves rho x^2 + ln(1 + x) = ln(1 / delta).
double BestExcess(double rho, double log_inverse_delta) {
  // In ln x the left side is convex and rising, so Newton's steps fall to the root from above.
  double x = std::sqrt(log_inverse_delta / rho);
  for (int step = 0; step < 50; ++step) {
    const double move =
        (rho * x * x + std::log1p(x) - log_inverse_delta) / (2 * rho * x * x + x / (1 + x));
    x *= std::exp(-move);
    if (move < 1e-9) break;
  }
  return x;
}

}  // namespace

Cost Cost::Share(double fraction) const {
  const int64_t parts = ToUnits(std::min(fraction, 1.0), kDeltaUnits, Rounding::kDown).value_or(0);
  const auto share = [parts](int64_t whole) {
    return static_cast<int64_t>(absl::int128(whole) * parts / kDeltaUnits);
  };
  return {share(loss), share(delta)};
}

absl::StatusOr<int64_t> ToUnits(double amount, int64_t units, Rounding rounding) {
  const int64_t largest = kMaxUnits / units;
  if (!(amount >= 0) || amount > static_cast<double>(largest)) {
    return BadInput("a privacy amount must be from 0 to ", largest, ", not ", amount);
  }
  if (amount == 0) return 0;
  std::array<char, 32> text{};  // d.ddde-XX
  const char* end =
      std::to_chars(text.begin(), text.end(), amount, std::chars_format::scientific).ptr;
  absl::int128 scaled = 0;
  int exponent = 1;
  const char* next = text.data();
  for (; *next != 'e'; ++next) {
    if (*next == '.') continue;
    scaled = scaled * 10 + (*next - '0');
    --exponent;
  }
  int written = 0;
  std::from_chars(next + (next[1] == '+' ? 2 : 1), end, written);
  exponent += written;
  scaled *= units;
  bool inexact = false;
  for (; exponent > 0; --exponent) scaled *= 10;
  for (; exponent < 0 && scaled != 0; ++exponent) {
    inexact |= scaled % 10 != 0;
    scaled /= 10;
  }
  return static_cast<int64_t>(scaled) + (inexact && rounding == Rounding::kUp ? 1 : 0);
}

double EpsilonOfRho(double rho, double delta) {
  if (!(rho > 0)) return 0;
  if (!(delta > 0)) return INFINITY;
  const long double log_inverse = -std::log(static_cast<long double>(delta));
  const long double excess = BestExcess(rho, static_cast<double>(log_inverse));
  const long double epsilon = (1 + excess) * rho + Offset(excess, log_inverse);
  return std::max(0.0, static_cast<double>(epsilon * (1 + kSlack)));
}

double RhoOfEpsilon(double epsilon, double delta) {
  if (!(epsilon > 0) || !(delta > 0)) return 0;
  const long double log_inverse = -std::log(static_cast<long double>(delta));
  // Starts from the textbook bound. Each round takes the best order for the last rho, and then the
  // largest rho that this order allows.
  const long double root = epsilon / (std::sqrt(log_inverse + epsilon) + std::sqrt(log_inverse));
  long double rho = root * root;
  for (int round = 0; round < 30; ++round) {
    const long double excess =
        BestExcess(static_cast<double>(rho), static_cast<double>(log_inverse));
    const long double next = (epsilon - Offset(excess, log_inverse)) / (1 + excess);
    if (!(next > rho * (1 + 1e-15L))) break;
    rho = next;
  }
  return static_cast<double>(rho * (1 - 4 * kSlack));
}

absl::Status Guarantee::Validate() const {
  if (!(epsilon >= kSmallestEpsilon && epsilon <= kLargestEpsilon)) {
    return BadInput("epsilon must be from ", kSmallestEpsilon, " to ", kLargestEpsilon, ", not ",
                    epsilon);
  }
  if (delta != 0 && !(delta >= kSmallestDelta && delta <= kLargestDelta)) {
    return BadInput("delta must be 0, or from ", kSmallestDelta, " to ", kLargestDelta, ", not ",
                    delta);
  }
  return absl::OkStatus();
}

Cost Guarantee::Cap() const {
  const int64_t half = ToUnits(delta, kDeltaUnits, Rounding::kDown).value_or(0) / 2;
  return CostOfEpsilon(epsilon, half).value_or(Cost{});
}

double Guarantee::EpsilonOf(const Cost& cost) const {
  return pure() ? cost.real_loss() : EpsilonOfRho(cost.real_loss(), delta - cost.real_delta());
}

absl::StatusOr<Cost> Guarantee::CostOfEpsilon(double alone, int64_t delta_units) const {
  if (!(alone > 0 && alone <= kLargestEpsilon)) {
    return BadInput("epsilon must be above 0 and at most ", kLargestEpsilon, ", not ", alone);
  }
  Cost cost{.delta = delta_units};
  const double loss = pure() ? alone : RhoOfEpsilon(alone, delta - cost.real_delta());
  PRIVSQ_ASSIGN_OR_RETURN(cost.loss, ToUnits(loss, kLossUnits, Rounding::kDown));
  if (cost.loss == 0) return BadInput("epsilon ", alone, " is too small to buy anything");
  return cost;
}

std::string Guarantee::Describe(const Cost& cost) const {
  if (pure()) return absl::StrFormat("epsilon %.4g", cost.real_loss());
  return absl::StrFormat("epsilon %.3g (rho %.3g)", EpsilonOf(cost), cost.real_loss());
}

absl::Status Spend::Validate() const {
  if (!(confidence > 0 && confidence < 1)) {
    return BadInput("the confidence must be above 0 and below 1 (such as 0.95), not ", confidence);
  }
  switch (kind) {
    case Kind::kTolerance:
      if (amount > 0 && amount <= 1) return absl::OkStatus();
      return BadInput("the tolerance is a share of the rows, above 0 and at most 1, not ", amount);
    case Kind::kMargin:
    case Kind::kEpsilon:
    case Kind::kRho:
      if (amount > 0 && std::isfinite(amount)) return absl::OkStatus();
      return BadInput(kind == Kind::kMargin ? "the margin"
                      : kind == Kind::kRho  ? "rho"
                                            : "epsilon",
                      " must be a finite number above 0, not ", amount);
    case Kind::kCost:
      if (cost.loss > 0 && cost.delta >= 0 && cost.FitsIn({kMaxUnits, kDeltaUnits}))
        return absl::OkStatus();
      return BadInput("a budget must be above 0 and at most ", kMaxUnits / kLossUnits);
  }
  return BadInput("give a tolerance, a margin or a budget");
}

absl::StatusOr<Cost> Spend::Budget(const Guarantee& guarantee) const {
  PRIVSQ_RETURN_IF_ERROR(Validate());
  if (!is_budget()) return BadInput("this needs a budget (epsilon or rho), not an accuracy");
  if (kind == Kind::kEpsilon) return guarantee.CostOfEpsilon(amount);
  if (guarantee.pure() && (kind == Kind::kRho || cost.delta > 0)) {
    return BadInput("this dataset has a pure-epsilon budget, with no rho or delta; give epsilon");
  }
  if (kind == Kind::kCost) return cost;
  PRIVSQ_ASSIGN_OR_RETURN(const int64_t loss, ToUnits(amount, kLossUnits, Rounding::kDown));
  if (loss == 0) return BadInput("rho ", amount, " is too small to buy anything");
  return Cost{.loss = loss};
}

}  // namespace privsq
