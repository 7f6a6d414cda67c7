#include "server/plan/choice_price.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "server/plan/calibrate.h"
#include "server/plan/exact.h"

namespace privsq {
namespace {

constexpr int kMaxRateBits = 80;
constexpr int kLeastRate = 1024;

// `loss`, with the same share of the dataset's delta as it is of its rho.
Cost WithShareOfDelta(const Guarantee& guarantee, int64_t loss) {
  const Cost cap = guarantee.Cap();
  const absl::int128 delta =
      absl::int128(cap.delta) * std::min(loss, cap.loss) / std::max<int64_t>(cap.loss, 1);
  return {loss, std::max<int64_t>(static_cast<int64_t>(delta), 1)};
}

absl::StatusOr<Cost> PriceOfBudget(const Guarantee& guarantee, const Spend& spend,
                                   bool needs_delta) {
  PRIVSQ_ASSIGN_OR_RETURN(const Cost budget, spend.Budget(guarantee));
  if (!needs_delta) return Cost{.loss = budget.loss};
  if (budget.delta > 0) return budget;
  const Cost price = WithShareOfDelta(guarantee, budget.loss);
  if (spend.kind != Spend::Kind::kEpsilon) return price;
  return guarantee.CostOfEpsilon(spend.amount, price.delta);
}

absl::StatusOr<Cost> PriceOfMargin(const Guarantee& guarantee, const Offer& offer, double margin,
                                   double failure) {
  const auto price = [&](int64_t loss) {
    return offer.needs_delta ? WithShareOfDelta(guarantee, loss) : Cost{.loss = loss};
  };
  if (const double best = offer.margin(price(kMaxUnits), failure); !(best <= margin)) {
    return BadInput("no budget reaches a margin of ", margin, ", since the least is ", best,
                    "; ask for a looser one");
  }
  // Halves the ratio of the ends until they agree to a millionth.
  int64_t too_little = 0;
  int64_t enough = kMaxUnits;
  while (enough - too_little > 1 + (enough >> 20)) {
    const double middle = std::sqrt(static_cast<double>(too_little + 1) * enough);
    const int64_t loss = std::clamp(static_cast<int64_t>(middle), too_little + 1, enough - 1);
    (offer.margin(price(loss), failure) <= margin ? enough : too_little) = loss;
  }
  return price(enough);
}

}  // namespace

void Draws::Add(double range, int64_t count) {
  const mpq_class exact(range);
  sum_ += exact * count;
  sum_of_squares_ += exact * exact * count;
}

absl::int128 Draws::RateFor(const Guarantee& guarantee, int64_t loss) const {
  const mpz_class most = mpz_class(1) << kMaxRateBits;
  if (sum_ == 0) return absl::int128(FromBig(most));
  // The rate at which a range of 1 has an epsilon of 1, with ln 2 rounded up.
  static const mpq_class unit =
      mpq_class(mpz_class(1'000'000'000'000'000'000) << kLogWeightBits) / 693'147'180'559'945'310;
  mpz_class rate;
  if (guarantee.pure()) {
    rate = unit * RealLoss(loss) / sum_;
  } else {
    rate = sqrt(mpz_class(unit * unit * 8 * RealLoss(loss) / sum_of_squares_));
  }
  return absl::int128(FromBig(std::min(rate, most)));
}

absl::Status CheckRate(absl::int128 rate) {
  if (rate >= kLeastRate) return absl::OkStatus();
  return BadInput("the budget is too small to tell any candidate from another; raise it");
}

double Sharpness(absl::int128 rate) {
  return std::ldexp(static_cast<double>(rate), -kLogWeightBits) * std::numbers::ln2;
}

absl::StatusOr<Settlement> Settle(const Dataset& dataset, const Spend& spend, const Offer& offer) {
  PRIVSQ_RETURN_IF_ERROR(spend.Validate());
  if (offer.needs_delta && dataset.guarantee.pure()) {
    return BadInput(
        "this needs a delta, and the dataset's budget is a pure epsilon. Name the values that you "
        "want, or use the exponential mechanism");
  }
  const double size_failure = (1 - spend.confidence) * kSizeFailureShare;
  Settlement settled{.failure = 1 - spend.confidence - size_failure};
  Cost& cost = settled.receipt.cost;
  if (spend.is_budget()) {
    PRIVSQ_ASSIGN_OR_RETURN(cost, PriceOfBudget(dataset.guarantee, spend, offer.needs_delta));
    if (cost.loss <= 0) return BadInput("the budget rounds down to nothing; raise it");
  } else {
    double margin = spend.amount;
    if (spend.kind == Spend::Kind::kTolerance) {
      PRIVSQ_ASSIGN_OR_RETURN(const double rows, RowsBehindTolerance(dataset, size_failure));
      margin *= rows * offer.row_range;
    }
    PRIVSQ_ASSIGN_OR_RETURN(cost, PriceOfMargin(dataset.guarantee, offer, margin, settled.failure));
  }
  settled.margin = offer.margin(cost, settled.failure);
  const double rows = LeastRows(dataset, size_failure);
  settled.receipt.tolerance = rows > 0 && std::isfinite(settled.margin)
                                  ? settled.margin / (rows * offer.row_range)
                                  : std::numeric_limits<double>::infinity();
  settled.receipt.size = dataset.size;
  settled.receipt.data_version = dataset.version;
  return settled;
}

}  // namespace privsq
