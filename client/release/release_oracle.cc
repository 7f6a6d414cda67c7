#include "client/release/release_oracle.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace privsq {

ReleaseOracle::ReleaseOracle(std::shared_ptr<const Release> release, const Guarantee& guarantee)
    : PublicOracle("release", release->schema(), release->size(), guarantee),
      release_(std::move(release)) {}

absl::StatusOr<std::vector<std::vector<double>>> ReleaseOracle::Sums(
    const std::vector<Statistic>& statistics) const {
  return release_->Answer(statistics);
}

absl::Status ReleaseOracle::DrawSample() {
  if (sample_) return absl::OkStatus();
  PRIVSQ_ASSIGN_OR_RETURN(Table table,
                          release_->Sample(std::llround(std::max(0.0, release_->size())), 0));
  sample_.emplace(std::move(table), dataset().guarantee);
  return absl::OkStatus();
}

absl::StatusOr<SelectReply> ReleaseOracle::Select(const SelectRequest& request) {
  if (!request.values) return PublicOracle::Select(request);
  PRIVSQ_RETURN_IF_ERROR(DrawSample());
  return sample_->Select(request);
}

absl::StatusOr<QuantileReply> ReleaseOracle::Quantile(const QuantileRequest& request) {
  PRIVSQ_RETURN_IF_ERROR(DrawSample());
  return sample_->Quantile(request);
}

absl::StatusOr<FrequentReply> ReleaseOracle::Frequent(const FrequentRequest& request) {
  PRIVSQ_RETURN_IF_ERROR(DrawSample());
  return sample_->Frequent(request);
}

}  // namespace privsq
