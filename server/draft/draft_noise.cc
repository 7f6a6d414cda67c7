#include "server/draft/draft_noise.h"

#include <cmath>

#include "server/noise/samplers.h"
#include "server/plan/calibrate.h"
#include "server/plan/exact.h"
#include "server/vault/frequent_mechanism.h"

namespace privsq {

absl::StatusOr<NoisyCounts> DraftNoise::Counts(std::span<const int64_t> counts, int64_t loss) {
  // Counts are scaled up before noise is added, so that a whole scale wastes nothing.
  constexpr int kShift = 16;
  const mpz_class norm = mpz_class(1) << kShift;
  const bool pure = guarantee_.pure();
  const NoiseScale scale = {FromBig(pure ? LaplaceScaleFor(norm, RealLoss(loss))
                                         : GaussianScaleFor(norm * norm, RealLoss(loss)))};
  NoisyCounts noisy;
  for (const int64_t count : counts) {
    const absl::int128 noise =
        pure ? DiscreteLaplace(scale, random_) : DiscreteGaussian(scale, random_);
    noisy.counts.push_back(
        std::ldexp(static_cast<double>((absl::int128(count) << kShift) + noise), -kShift));
  }
  PRIVSQ_RETURN_IF_ERROR(random_.status());

  const auto level = [&](double chance) {
    const auto margin = pure ? LaplaceMargin : GaussianMargin;
    return std::ldexp(margin(static_cast<double>(scale.numerator), 2 * chance, 1), -kShift);
  };
  noisy.noise = {level(1.0 / 15), level(1.0 / 200), level(1.0 / 1000), level(1.0 / 200'000)};
  return noisy;
}

absl::StatusOr<NoisyValues> DraftNoise::Common(ValueCounts counts, Cost cost) {
  if (cost.delta == 0) return NoisyValues{};
  // The plan reads the size only for a margin that is not used here.
  const Dataset dataset{
      .schema = {.fields = {{.name = "value"}}}, .guarantee = guarantee_, .size = {.rows = 1000}};
  PRIVSQ_ASSIGN_OR_RETURN(
      const FrequentPlan plan,
      FrequentPlan::Create(dataset, {.column = "value", .spend = Spend::Exactly(cost)}));
  if (!plan.cost().FitsIn(cost)) return absl::InternalError("a draft's step overran its share");
  PRIVSQ_ASSIGN_OR_RETURN(FrequentReply reply, ReleaseCommon(plan, std::move(counts), random_));
  return NoisyValues{std::move(reply.values), std::move(reply.counts)};
}

}  // namespace privsq
