// The search directions of limited-memory BFGS.
#pragma once

#include <deque>
#include <span>
#include <vector>

namespace privsq::synth {

class Lbfgs {
 public:
  // `scales` is a guess at the diagonal of the inverse Hessian. `memory` steps are kept.
  Lbfgs(std::vector<float> scales, int memory);

  std::vector<float> Direction(std::span<const float> gradient) const;
  // `change` is what `step` did to the gradient.
  void Remember(std::vector<float> step, std::vector<float> change);
  // Returns whether there was anything to forget.
  bool Forget();

 private:
  struct Pair {
    std::vector<float> step;
    std::vector<float> change;
    double product = 0;
  };

  std::vector<float> scales_;
  size_t memory_;
  float overall_scale_ = 1;
  std::deque<Pair> pairs_;  // Newest first.
};

}  // namespace privsq::synth
