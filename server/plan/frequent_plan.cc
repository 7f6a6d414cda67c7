#include "server/plan/frequent_plan.h"

#include <algorithm>
#include <cmath>

#include "common/model/limits.h"
#include "server/plan/calibrate.h"
#include "server/plan/choice_price.h"
#include "server/plan/exact.h"
#include "server/plan/size_plan.h"

namespace privsq {
namespace {

// The most bytes that the values of one reply may fill.
constexpr int64_t kMaxValueBytes = limits::kMessageBytes / 2;
constexpr int64_t kMaxSigma = int64_t{1} << 55;

absl::uint128 SigmaFor(const Dataset& dataset, const Cost& price) {
  const mpz_class norm = mpz_class(dataset.max_rows) << FrequentPlan::kShift;
  return FromBig(GaussianScaleFor(norm * norm, RealLoss(price.loss)));
}

double InRows(double steps) { return std::ldexp(steps, -FrequentPlan::kShift); }

}  // namespace

absl::StatusOr<FrequentPlan> FrequentPlan::Create(const Dataset& dataset,
                                                  const FrequentRequest& request) {
  using Mode = FrequentRequest::Mode;
  if (request.mode != Mode::kCommon && request.mode != Mode::kWinner) {
    return BadInput("unknown mode for frequent values");
  }
  const bool winner = request.mode == Mode::kWinner;
  FrequentPlan plan(dataset.schema);
  plan.mode_ = request.mode;
  plan.limit_ = request.limit;
  PRIVSQ_ASSIGN_OR_RETURN(const NodeId filter, plan.program_.AddCondition(request.filter));
  PRIVSQ_ASSIGN_OR_RETURN(plan.source_,
                          ValueSource::Create(plan.program_, Col(request.column), filter));
  const OrderedDomain& domain = plan.source_.domain;
  if (request.limit < 1 || request.limit > limits::kLevels) {
    return BadInput("the limit on frequent values must be from 1 to ", limits::kLevels);
  }
  // A reply that could pass the size of a message is cut short, by a public rule.
  if (domain.open()) {
    plan.limit_ = static_cast<int32_t>(
        std::min<int64_t>(request.limit, kMaxValueBytes / (domain.max_length() + 1)));
  }

  // Values are shown because their noise was high, so the margin must cover every value's noise.
  const double values =
      std::min(static_cast<double>(PaddedCapacity(dataset)), std::exp(domain.LogSize()));
  const auto margin = [&](const Cost& price, double failure) {
    const auto sigma = static_cast<double>(SigmaFor(dataset, price));
    return InRows(GaussianMargin(sigma, failure, winner ? 1 : values));
  };
  PRIVSQ_ASSIGN_OR_RETURN(const Settlement settled,
                          Settle(dataset, request.spend, {.needs_delta = true, .margin = margin}));
  const absl::uint128 sigma = SigmaFor(dataset, settled.receipt.cost);
  if (sigma >= kMaxSigma) return BadInput("the budget is too small to show any value; raise it");
  plan.sigma_ = static_cast<int64_t>(sigma);

  // For a whole m >= 1, a discrete Gaussian reaches m no more often than the normal one reaches
  // m - 1 (Canonne, Kamath and Steinke, 2020). The last factor covers the rounding of the doubles.
  const double tail = settled.receipt.cost.real_delta() / static_cast<double>(dataset.max_rows);
  const double lead = static_cast<double>(plan.sigma_) * NormalQuantile(2 * tail) * (1 + 1e-9);
  plan.threshold_ = (dataset.max_rows << kShift) + static_cast<int64_t>(std::ceil(lead)) + 1;

  plan.quote_ = {.threshold = InRows(static_cast<double>(plan.threshold_)),
                 .margin = settled.margin,
                 .receipt = settled.receipt};
  plan.quote_.receipt.strategy = winner ? "noisy lead over a threshold" : "counts over a threshold";
  return plan;
}

}  // namespace privsq
