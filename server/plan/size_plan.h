// The first noisy size of a data version, which the dataset itself pays for.
#pragma once

#include <cstdint>

#include "absl/numeric/int128.h"
#include "common/model/dataset.h"

namespace privsq {

class SizePlan {
 public:
  // Reads the guarantee and `max_rows`, and not the old size.
  static absl::StatusOr<SizePlan> Create(const Dataset& dataset);
  // For a price that the caller has chosen.
  static absl::StatusOr<SizePlan> Create(const Dataset& dataset, Cost cost);

  Cost cost() const { return cost_; }

  // The vault releases (rows * 2^shift + noise) / 2^shift, with noise of this scale.
  bool pure() const { return pure_; }
  int shift() const { return shift_; }
  absl::uint128 scale() const { return scale_; }

 private:
  SizePlan() = default;

  Cost cost_;
  bool pure_ = false;
  int shift_ = 0;
  absl::uint128 scale_ = 1;
};

// How many rows every scan should take the time of. The table is all but certainly no larger.
int64_t PaddedCapacity(const Dataset& dataset);

}  // namespace privsq
