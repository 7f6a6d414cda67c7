#include "server/plan/size_plan.h"

#include <algorithm>
#include <cmath>

#include "common/model/limits.h"
#include "server/plan/exact.h"

namespace privsq {
namespace {

// Every tolerance is a share of this size, so it is worth a little of the cap. A query that needs a
// better one buys it. The noise falls as the root of a rho but in proportion to an epsilon.
constexpr double kShareOfRho = 1.0 / 200;
constexpr double kShareOfEpsilon = 1.0 / 50;

}  // namespace

absl::StatusOr<SizePlan> SizePlan::Create(const Dataset& dataset) {
  PRIVSQ_RETURN_IF_ERROR(dataset.guarantee.Validate());
  const double share = dataset.guarantee.pure() ? kShareOfEpsilon : kShareOfRho;
  return Create(dataset, {.loss = dataset.guarantee.Cap().Share(share).loss});
}

absl::StatusOr<SizePlan> SizePlan::Create(const Dataset& dataset, Cost cost) {
  if (cost.loss <= 0 || cost.loss > kMaxUnits) {
    return BadInput("the budget is too small to buy even the table's size; raise epsilon");
  }
  if (dataset.max_rows < 1 || dataset.max_rows > limits::kRowsPerPerson) {
    return BadInput("a person may have from 1 to ", limits::kRowsPerPerson, " rows");
  }
  SizePlan plan;
  plan.cost_ = {.loss = cost.loss};
  plan.pure_ = dataset.guarantee.pure();
  // Fine enough that a whole scale wastes nothing, and that the noise is as good as continuous.
  plan.shift_ = 32;
  const mpz_class norm = mpz_class(dataset.max_rows) << plan.shift_;
  plan.scale_ = FromBig(plan.pure_ ? LaplaceScaleFor(norm, RealLoss(cost.loss))
                                   : GaussianScaleFor(norm * norm, RealLoss(cost.loss)));
  return plan;
}

int64_t PaddedCapacity(const Dataset& dataset) {
  const double rows = std::ceil(dataset.size.rows + dataset.SizeError(1e-9));
  return static_cast<int64_t>(std::clamp(rows, 1.0, static_cast<double>(limits::kRows)));
}

}  // namespace privsq
