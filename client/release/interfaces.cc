#include "client/release/interfaces.h"

#include "client/oracle/steps.h"

namespace privsq {

absl::StatusOr<Cost> Distinguisher::Price(Oracle& /*data*/, Oracle& /*guess*/,
                                          const Aim& aim) const {
  return PriceOfBudget(aim);
}

absl::StatusOr<Cost> Releaser::Price(Oracle& /*oracle*/, const Aim& aim) const {
  return PriceOfBudget(aim);
}

}  // namespace privsq
