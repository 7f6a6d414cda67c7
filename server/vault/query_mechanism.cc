#include "server/vault/query_mechanism.h"

#include <vector>

#include "common/scan/scan.h"
#include "server/noise/allowance.h"
#include "server/noise/samplers.h"
#include "server/plan/measurement.h"

namespace privsq {

absl::StatusOr<QueryReply> RunQuery(const QueryPlan& plan, const Table& table, Random& random) {
  const Measurement& measurement = plan.measurement();
  const NoiseScale scale = {measurement.scale()};
  const auto draw = measurement.pure() ? DiscreteLaplace : DiscreteGaussian;
  std::vector<absl::int128> noisy(measurement.size());
  {
    const NoiseAllowance allowance(measurement.size());
    for (absl::int128& entry : noisy) entry = draw(scale, random);
  }
  PRIVSQ_RETURN_IF_ERROR(random.status());
  measurement.AddTo(noisy, Scan(table, plan.program(), measurement.tallies()));
  return plan.ReplyFrom(noisy);
}

}  // namespace privsq
