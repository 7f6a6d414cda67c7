#include <gmp.h>

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "server/plan/spans.h"

namespace privsq {
namespace {

using absl::int128;
using absl::uint128;

constexpr int kKernelBits = 44;
constexpr double kWeightUnit = 1024;
// Scaling the columns to one length saves about a tenth, but takes quadratic time to plan.
constexpr int32_t kMostNormalisedBins = 2048;

// The first coefficients of (1 - x)^(-1/2), times 2^bits.
std::vector<uint64_t> Kernel(int32_t size, int bits) {
  std::vector<uint64_t> kernel(size);
  long double term = std::ldexp(1.0L, bits);
  for (int32_t k = 0; k < size; ++k) {
    kernel[k] = std::llround(term);
    term *= (2 * k + 1) / (2.0L * k + 2);
  }
  return kernel;
}

// Replaces values[i] by the sum of values[i - k] * kernel[k], exactly and in near linear time: as
// one product of long integers, with 128 bits for each digit. Each value times the kernel's sum is
// less than 2^125 in size.
void Convolve(std::span<int128> values, const std::vector<uint64_t>& kernel) {
  static_assert(GMP_NUMB_BITS == 64);
  // Makes every digit positive.
  const int128 offset =
      int128(1) << (126 - std::bit_width(std::reduce(kernel.begin(), kernel.end())));
  const size_t limbs = 2 * values.size();
  std::vector<mp_limb_t> a(limbs), b(limbs), product(2 * limbs);
  for (size_t i = 0; i < values.size(); ++i) {
    a[2 * i] = absl::Int128Low64(values[i] + offset);
    a[2 * i + 1] = absl::Int128High64(values[i] + offset);
    b[2 * i] = kernel[i];
  }
  mpn_mul_n(product.data(), a.data(), b.data(), static_cast<mp_size_t>(limbs));
  int128 offsets = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    offsets += offset * kernel[i];
    values[i] = int128(absl::MakeUint128(product[2 * i + 1], product[2 * i])) - offsets;
  }
}

// Measures kernel * (weights . bins), where * is convolution.
class SquareRoot final : public SpanStrategy {
 public:
  SquareRoot(const Batch& batch, const Spans& spans)
      : SpanStrategy(batch, spans),
        bits_(std::min<int>(kKernelBits,
                            60 - std::bit_width(static_cast<uint64_t>(blocks_[0].bound)))),
        kernel_(Kernel(bins_, bits_)),
        fine_kernel_(bits_ == kKernelBits ? kernel_ : Kernel(bins_, kKernelBits)) {
    const bool normalised =
        bins_ <= kMostNormalisedBins &&
        std::all_of(spans_.begin(), spans_.end(), [](Spans::Span span) { return span.first == 0; });
    // Column j holds the first bins - j coefficients.
    std::vector<uint128> squared_norms(bins_);
    uint128 sum = 0;
    for (int32_t k = 0; k < bins_; ++k) {
      squared_norms[bins_ - 1 - k] = sum += uint128(kernel_[k]) * kernel_[k];
    }
    uint128 spread = 0;
    for (const uint128 squared_norm : squared_norms) {
      const double ratio = static_cast<double>(sum) / static_cast<double>(squared_norm);
      const auto weight = static_cast<uint64_t>(normalised ? kWeightUnit * std::sqrt(ratio) : 1);
      weights_.push_back(static_cast<int64_t>(weight));
      spread = std::max(spread, squared_norm * (weight * weight));
    }
    SetBlock(bins_, spread);
    variances_ = normalised ? NormalisedVariances() : PlainVariances();
  }

  absl::string_view name() const override { return "square-root factorisation"; }

  NoiseTerms NoiseOf(int member) const override {
    return {{std::ldexp(blocks_[0].scale, -bits_) * std::sqrt(variances_[member])}};
  }

  // Each kernel is rounded by half a step, and then summed against the other. The weights differ
  // by less than a factor of 2, and a span has two ends.
  double bias() const override { return 8 * std::ldexp(std::sqrt(2.0 * bins_), -bits_); }

 private:
  void MeasureGroup(std::span<const int64_t> bins, std::span<int128> measured) const override {
    for (int32_t bin = 0; bin < bins_; ++bin) measured[bin] = int128(bins[bin]) * weights_[bin];
    Convolve(measured, kernel_);
  }

  // A second convolution gives the prefix sums of the weighted bins.
  std::vector<long double> EstimatePrefixes(std::span<const double> noisy) const override {
    double largest = 1;
    for (const double value : noisy) largest = std::max(largest, std::abs(value));
    const int shift = 60 - std::ilogb(largest);
    std::vector<int128> weighted;
    for (const double value : noisy) weighted.emplace_back(std::llround(std::ldexp(value, shift)));
    Convolve(weighted, fine_kernel_);

    const long double unit = std::ldexp(1.0L, -shift - bits_ - kKernelBits);
    std::vector<long double> prefixes = {0};
    for (int32_t bin = 0; bin < bins_; ++bin) {
      const int128 step = weighted[bin] - (bin == 0 ? 0 : weighted[bin - 1]);
      prefixes.push_back(prefixes.back() + unit * static_cast<long double>(step) / weights_[bin]);
    }
    return prefixes;
  }

  double Coefficient(int32_t k) const {
    return std::ldexp(static_cast<double>(fine_kernel_[k]), -kKernelBits);
  }

  // A prefix of d bins has the first d coefficients. A range of d bins has at most the variance
  // that it tends to far from the start, (4 / pi) (1 + 1/3 + ... + 1 / (2 d - 1)).
  std::vector<double> PlainVariances() const {
    std::vector<double> of_prefix = {0};
    std::vector<double> of_range = {0};
    for (int32_t k = 0; k < bins_; ++k) {
      of_prefix.push_back(of_prefix.back() + Coefficient(k) * Coefficient(k));
      of_range.push_back(of_range.back() + 4 / std::numbers::pi / (2 * k + 1));
    }
    std::vector<double> variances;
    for (const Spans::Span span : spans_) {
      variances.push_back((span.first == 0 ? of_prefix : of_range)[span.end - span.first]);
    }
    return variances;
  }

  // Each bin adds the inverse kernel, over its weight, to the coefficients of the prefix before.
  std::vector<double> NormalisedVariances() const {
    Eigen::VectorXd reversed_inverse(bins_);
    for (int32_t k = 0; k < bins_; ++k) {
      reversed_inverse[bins_ - 1 - k] = Coefficient(k) - (k == 0 ? 0 : Coefficient(k - 1));
    }
    Eigen::VectorXd row = Eigen::VectorXd::Zero(bins_);
    std::vector<double> of_prefix = {0};
    for (int32_t size = 1; size <= bins_; ++size) {
      row.head(size) += reversed_inverse.tail(size) * (1.0 / weights_[size - 1]);
      of_prefix.push_back(row.head(size).squaredNorm());
    }
    std::vector<double> variances;
    for (const Spans::Span span : spans_) variances.push_back(of_prefix[span.end]);
    return variances;
  }

  int bits_;
  std::vector<uint64_t> kernel_;
  std::vector<uint64_t> fine_kernel_;
  std::vector<int64_t> weights_;
  std::vector<double> variances_;  // Of each span, for noise of variance 4^bits_.
};

}  // namespace

std::unique_ptr<Strategy> MakeSquareRoot(const Batch& batch, const Spans& spans) {
  return std::make_unique<SquareRoot>(batch, spans);
}

}  // namespace privsq
