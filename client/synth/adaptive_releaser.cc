#include "client/synth/adaptive_releaser.h"

#include <algorithm>

#include "client/synth/adaptive.h"

namespace privsq {

absl::StatusOr<Released> AdaptiveReleaser::Run(Oracle& oracle, const Aim& aim) const {
  PRIVSQ_RETURN_IF_ERROR(Price(oracle, aim).status());
  const int way = std::min(way_, static_cast<int>(columns_.size()));
  PRIVSQ_ASSIGN_OR_RETURN(
      ReleaseResult result,
      ReleaseAdaptive(oracle, {.columns = columns_, .way = way, .spend = aim.ToSpend()}));
  return Released{.release = std::move(result.release)};
}

}  // namespace privsq
