#include "server/plan/spans.h"

namespace privsq {

SpanStrategy::SpanStrategy(const Batch& batch, const Spans& spans)
    : bins_(spans.bins), groups_(spans.histogram.cells / (bins_ + 1)), spans_(spans.spans) {
  members_.assign(spans.members.begin(), spans.members.end());
  tallies_.push_back(spans.histogram);
  blocks_.push_back({.bound = batch.wanted[members_[0]].bound()});
}

void SpanStrategy::SetBlock(int64_t size_for_group, absl::uint128 spread) {
  blocks_[0].size = size_for_group * groups_;
  blocks_[0].spread = spread;
}

void SpanStrategy::Measure(Sums sums, std::span<absl::int128> measured) const {
  const size_t size = measured.size() / groups_;
  for (int64_t group = 0; group < groups_; ++group) {
    MeasureGroup(std::span(sums[0]).subspan(group * (bins_ + 1), bins_),
                 measured.subspan(group * size, size));
  }
}

void SpanStrategy::Estimate(std::span<const double> noisy, Estimates& estimates) const {
  for (const int32_t member : members_) estimates[member].resize(groups_);
  const size_t size = noisy.size() / groups_;
  for (int64_t group = 0; group < groups_; ++group) {
    const std::vector<long double> prefixes = EstimatePrefixes(noisy.subspan(group * size, size));
    for (size_t i = 0; i < members_.size(); ++i) {
      estimates[members_[i]][group] =
          static_cast<double>(prefixes[spans_[i].end] - prefixes[spans_[i].first]);
    }
  }
}

}  // namespace privsq
