#include "server/vault/size_mechanism.h"

#include <cmath>

#include "common/scan/scan.h"
#include "server/noise/allowance.h"
#include "server/noise/samplers.h"

namespace privsq {

absl::StatusOr<NoisySize> RunSize(const SizePlan& plan, const Table& table, Random& random) {
  absl::int128 noise;
  {
    const NoiseAllowance allowance(1);
    noise = plan.pure() ? DiscreteLaplace({plan.scale()}, random)
                        : DiscreteGaussian({plan.scale()}, random);
  }
  PRIVSQ_RETURN_IF_ERROR(random.status());

  // A scan, because Table::rows() would count the rows that a view hides.
  const Tally everything;
  const absl::int128 rows = Scan(table, Program(table.schema()), {&everything, 1})[0][0];
  return NoisySize{
      .rows = std::ldexp(static_cast<double>((rows << plan.shift()) + noise), -plan.shift()),
      .scale = std::ldexp(static_cast<double>(plan.scale()), -plan.shift())};
}

}  // namespace privsq
