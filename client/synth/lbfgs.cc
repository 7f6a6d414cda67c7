#include "client/synth/lbfgs.h"

#include <utility>

#include "client/synth/lanes.h"

namespace privsq::synth {

Lbfgs::Lbfgs(std::vector<float> scales, int memory) : scales_(std::move(scales)), memory_(memory) {}

std::vector<float> Lbfgs::Direction(std::span<const float> gradient) const {
  std::vector<float> direction(gradient.size());
  AddScaled(-1, gradient, direction);
  std::vector<double> along;
  for (const Pair& pair : pairs_) {
    along.push_back(Dot(pair.step, direction) / pair.product);
    AddScaled(static_cast<float>(-along.back()), pair.change, direction);
  }
  for (size_t i = 0; i < direction.size(); ++i) direction[i] *= overall_scale_ * scales_[i];
  for (size_t i = pairs_.size(); i-- > 0;) {
    const double back = Dot(pairs_[i].change, direction) / pairs_[i].product;
    AddScaled(static_cast<float>(along[i] - back), pairs_[i].step, direction);
  }
  return direction;
}

void Lbfgs::Remember(std::vector<float> step, std::vector<float> change) {
  const double product = Dot(step, change);
  if (!(product > 0)) return;  // The loss is not convex here.
  std::vector<float> scaled = change;
  for (size_t i = 0; i < scaled.size(); ++i) scaled[i] *= scales_[i];
  overall_scale_ = static_cast<float>(product / Dot(scaled, change));
  if (pairs_.size() == memory_) pairs_.pop_back();
  pairs_.push_front({std::move(step), std::move(change), product});
}

bool Lbfgs::Forget() {
  const bool any = !pairs_.empty();
  pairs_.clear();
  overall_scale_ = 1;
  return any;
}

}  // namespace privsq::synth
