#include "client/synth/lanes.h"

namespace privsq::synth {

PRIVSQ_VECTORIZED double Dot(std::span<const float> a, std::span<const float> b) {
  constexpr size_t kChains = 4;
  Lanes sums[kChains] = {};
  size_t i = 0;
  for (; i + kChains * kLanes <= a.size(); i += kChains * kLanes) {
    for (size_t chain = 0; chain < kChains; ++chain) {
      sums[chain] += LanesAt(&a[i + chain * kLanes]) * LanesAt(&b[i + chain * kLanes]);
    }
  }
  const Lanes sum = sums[0] + sums[1] + sums[2] + sums[3];
  double total = 0;
  for (int lane = 0; lane < kLanes; ++lane) total += sum[lane];
  for (; i < a.size(); ++i) total += a[i] * b[i];
  return total;
}

PRIVSQ_VECTORIZED void AddScaled(float scale, std::span<const float> from, std::span<float> to) {
  for (size_t i = 0; i < to.size(); ++i) to[i] += scale * from[i];
}

PRIVSQ_VECTORIZED void TransposedProduct(const float* in, const float* matrix, size_t count_i,
                                         size_t count_r, size_t count_j, float* out) {
  constexpr size_t kRows = 4;
  const size_t stride = WholeLanes(count_j);
  size_t r = 0;
  // A row's last lanes spill into the next row. So they are stored first, and then overwritten.
  for (; r + kRows <= count_r; r += kRows) {
    for (size_t j = stride; j > 0;) {
      j -= kLanes;
      Lanes sums[kRows] = {};
      for (size_t i = 0; i < count_i; ++i) {
        const Lanes entries = LanesAt(matrix + i * stride + j);
        for (size_t k = 0; k < kRows; ++k) sums[k] += in[i * count_r + r + k] * entries;
      }
      for (size_t k = 0; k < kRows; ++k) LanesAt(out + (r + k) * count_j + j) = sums[k];
    }
  }
  for (; r < count_r; ++r) {
    for (size_t j = 0; j < stride; j += kLanes) {
      Lanes sum = {};
      for (size_t i = 0; i < count_i; ++i) {
        sum += in[i * count_r + r] * LanesAt(matrix + i * stride + j);
      }
      LanesAt(out + r * count_j + j) = sum;
    }
  }
}

}  // namespace privsq::synth
