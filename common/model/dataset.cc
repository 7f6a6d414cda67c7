#include "common/model/dataset.h"

#include <cmath>

namespace privsq {

double Dataset::SizeError(double failure) const {
  // With s the scale, |noise| exceeds t with probability at most 2 exp(-t^2 / (2 s^2)) for a
  // discrete Gaussian, and 2 exp(-t / s) / (1 + exp(-1 / s)) for a discrete Laplace.
  if (size.scale == 0) return 0;
  if (!guarantee.pure()) return size.scale * std::sqrt(2 * std::log(2 / failure));
  return size.scale * std::log(2 / (failure * (1 + std::exp(-1 / size.scale))));
}

}  // namespace privsq
