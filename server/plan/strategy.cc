#include "server/plan/strategy.h"

#include <algorithm>

namespace privsq {
namespace {

class Direct final : public Strategy {
 public:
  Direct(const Wanted& wanted, int32_t member) {
    members_.push_back(member);
    tallies_.push_back(wanted.tally);
    blocks_.push_back({.size = wanted.tally.cells, .bound = wanted.bound(), .scale = wanted.scale});
  }

  absl::string_view name() const override { return kDirectName; }

  void Measure(Sums sums, std::span<absl::int128> measured) const override {
    std::copy(sums[0].begin(), sums[0].end(), measured.begin());
  }

  void Estimate(std::span<const double> noisy, Estimates& estimates) const override {
    estimates[members_[0]].assign(noisy.begin(), noisy.end());
  }

  NoiseTerms NoiseOf(int /*member*/) const override { return {{blocks_[0].scale}}; }
};

}  // namespace

void Strategy::Rescale(double factor) {
  for (Block& block : blocks_) block.scale *= factor;
}

double Strategy::Fit(Batch& batch, double risk, absl::FunctionRef<double(const Wanted&)> room) {
  double excess = 0;
  for (int member = 0; member < members_.size(); ++member) {
    const Wanted& wanted = batch.wanted[members_[member]];
    const double margin = batch.tails.Margin(NoiseOf(member), risk / wanted.tally.cells);
    excess = std::max(excess, margin / room(wanted));
  }
  Rescale(1 / excess);
  double load = 0;
  for (const Block& block : blocks_) {
    load += batch.tails.Raise(block.bound / block.scale) * static_cast<double>(block.spread);
  }
  return load;
}

double Strategy::Fit(Batch& batch) {
  return Fit(batch, batch.risk_each, [](const Wanted& wanted) { return wanted.target; });
}

std::unique_ptr<Strategy> MakeDirect(const Batch& batch, int32_t member) {
  return std::make_unique<Direct>(batch.wanted[member], member);
}

double DirectLoad(const Batch& batch, int32_t member) {
  return batch.tails.Raise(batch.wanted[member].bound() / batch.wanted[member].scale);
}

void ForEachStrategy(const Part& part, absl::FunctionRef<void(Strategy&)> visit) {
  if (part.strategy != nullptr) visit(*part.strategy);
  for (const Part& inner : part.parts) ForEachStrategy(inner, visit);
}

}  // namespace privsq
