// Moves values between a table and a smaller one that it covers.
#pragma once

#include <cstdint>
#include <vector>

#include "client/synth/scope.h"

namespace privsq::synth {

// The big table is cut into rows along its last axes. Rows that meet the same cells of the small
// table form a bundle, so index look-ups are paid once a bundle and the rest is vector work.
class Projection {
 public:
  enum class Combine : uint8_t { kAssign, kMultiply, kAdd };

  Projection() = default;
  Projection(const Domain& domain, const Scope& big, const Scope& small);

  // Combines each cell of `big` with the cell of `small` that holds it.
  void Spread(const float* small, Combine how, float* big) const;
  // Sets `small` to the sums of `big`, each cell times its weight if there are `weights`.
  void Collect(const float* big, const float* weights, float* small) const;

 private:
  struct Bundle {
    int32_t small = 0;  // Where its cells start in the small table.
    int32_t end = 0;    // Where it ends in `rows_`.
  };
  struct Link {
    int32_t big = 0;
    int32_t small = 0;
  };

  int32_t row_length_ = 0;
  int32_t small_cells_ = 0;
  std::vector<int32_t> rows_;  // Where each row starts, bundle after bundle.
  std::vector<Bundle> bundles_;
  std::vector<Link> links_;  // Within a row. Empty if both tables have the same rows.
};

}  // namespace privsq::synth
