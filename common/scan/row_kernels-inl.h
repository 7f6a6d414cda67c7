// Kernels on a number or an index for each row. Compiled once for each vector target, by
// execute.cc. They use only operations that IEEE 754 rounds one way, so every target gives the same
// bits.
#if defined(PRIVSQ_COMMON_SCAN_ROW_KERNELS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PRIVSQ_COMMON_SCAN_ROW_KERNELS_INL_H_
#undef PRIVSQ_COMMON_SCAN_ROW_KERNELS_INL_H_
#else
#define PRIVSQ_COMMON_SCAN_ROW_KERNELS_INL_H_
#endif

#include <array>
#include <bit>
#include <numbers>

#include "absl/numeric/int128.h"
#include "common/model/program.h"
#include "common/scan/instruction.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace privsq::scan::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using NumberTag = hn::CappedTag<double, kConstantLanes>;
using IntegerTag = hn::RebindToSigned<NumberTag>;
using IndexTag = hn::Rebind<int32_t, NumberTag>;
using FullIndexTag = hn::CappedTag<int32_t, 64>;

// Adding this rounds a double below 2^51 to an integer, which then stands in the low bits.
constexpr double kRounder = 0x1.8p52;

// Stops the compiler from moving a chain of table look-ups into vectors, which is slower.
HWY_INLINE void KeepScalar(size_t& value) { asm("" : "+r"(value)); }

HWY_INLINE auto Every(double number) { return hn::Set(NumberTag(), number); }

HWY_INLINE auto NumbersAt(Register numbers, size_t row) {
  return hn::LoadU(NumberTag(),
                   static_cast<const double*>(numbers.data) + (row & numbers.rows_mask));
}

HWY_INLINE auto IntegersAt(Register integers, size_t row) {
  return hn::LoadU(IntegerTag(), static_cast<const int64_t*>(integers.data) + row);
}

HWY_INLINE auto IndexesAt(Register indexes, size_t row) {
  return hn::LoadU(FullIndexTag(), static_cast<const int32_t*>(indexes.data) + row);
}

// Stores the vector `at(row)` for each row that starts one.
template <typename Tag = NumberTag, typename Source>
HWY_INLINE void Fill(size_t rows, void* out, Source at) {
#pragma GCC unroll 2
  for (size_t row = 0; row < rows; row += hn::Lanes(Tag())) {
    hn::StoreU(at(row), Tag(), static_cast<hn::TFromD<Tag>*>(out) + row);
  }
}

// NaN counts as `low`.
template <typename Vector>
HWY_INLINE Vector ClampNumbers(Vector x, double low, double high) {
  return hn::Min(hn::IfThenElse(hn::Gt(x, Every(low)), x, Every(low)), Every(high));
}

template <typename Vector>
HWY_INLINE auto CodesOf(Vector x) {
  const IntegerTag d;
  const auto bits = hn::BitCast(d, hn::Add(x, Every(0)));  // The sum flushes a denormal.
  const auto sign = hn::BroadcastSignBit(bits);
  const auto rank = hn::Sub(hn::Xor(hn::And(bits, hn::Set(d, INT64_MAX)), sign), sign);
  return hn::IfThenElseZero(hn::RebindMask(d, hn::Eq(x, x)), hn::Xor(rank, hn::Set(d, INT64_MIN)));
}

// With -x = k ln 2 + r, exp(-x) is 2^k exp(r). Eight terms of the series for exp(r) leave a
// relative error below 1e-8, and the result's error is at most a quarter of that.
template <typename Vector>
HWY_INLINE Vector Sigmoid(Vector x) {
  const auto limit = Every(700);
  const auto z = hn::IfThenElse(hn::Gt(hn::Abs(x), limit), hn::CopySignToAbs(limit, x), x);
  const auto shifted = hn::Add(hn::Mul(z, Every(-std::numbers::log2e)), Every(kRounder));
  const auto r = hn::Sub(hn::Mul(hn::Sub(shifted, Every(kRounder)), Every(-std::numbers::ln2)), z);
  const auto pair = [&](double constant, double slope)
                        HWY_ATTR { return hn::Add(Every(constant), hn::Mul(r, Every(slope))); };
  const auto square = hn::Mul(r, r);
  const auto low = hn::Add(hn::Add(Every(1), r), hn::Mul(square, pair(1.0 / 2, 1.0 / 6)));
  const auto high =
      hn::Add(pair(1.0 / 24, 1.0 / 120), hn::Mul(square, pair(1.0 / 720, 1.0 / 5040)));
  const auto series = hn::Add(low, hn::Mul(hn::Mul(square, square), high));
  const IntegerTag d;
  const auto exponent = hn::Add(hn::BitCast(d, shifted), hn::Set(d, 1023));
  const auto power = hn::BitCast(NumberTag(), hn::ShiftLeft<52>(exponent));
  return hn::Div(Every(1), hn::Add(Every(1), hn::Mul(series, power)));
}

// Rounds to a Grid. Every sensitivity rests on this clamp.
class Rounding {
 public:
  explicit Rounding(const Grid& grid)
      : scale_(1 / grid.unit),
        low_(static_cast<double>(grid.low)),
        high_(static_cast<double>(grid.high)) {}

  template <typename Vector, typename Mask>
  HWY_INLINE auto operator()(Vector x, Mask mask) const {
    const IntegerTag d;
    const auto steps = hn::IfThenElseZero(hn::Eq(x, x), hn::Mul(x, Every(scale_)));
    const auto clamped = hn::Min(hn::Max(steps, Every(low_)), Every(high_));
    const auto shifted = hn::BitCast(d, hn::Add(clamped, Every(kRounder)));
    return hn::And(hn::Sub(shifted, hn::BitCast(d, Every(kRounder))), mask);
  }

 private:
  double scale_;
  double low_;
  double high_;
};

template <typename Source>
HWY_INLINE int64_t SumOver(size_t rows, Source at) {
  const IntegerTag d;
  auto sums = hn::Zero(d);
#pragma GCC unroll 2
  for (size_t row = 0; row < rows; row += hn::Lanes(d)) sums = hn::Add(sums, at(row));
  return hn::GetLane(hn::SumOfLanes(d, sums));
}

// A row that the filter leaves out adds 0 to its own cell, so the filter changes no address.
template <typename T>
HWY_NOINLINE void AddByIndex(const uint32_t* HWY_RESTRICT cells, const T* HWY_RESTRICT amounts,
                             size_t rows, const Copies& copies, T* histogram) {
  std::array<T*, Copies().size()> copy;
  for (size_t i = 0; i < copy.size(); ++i) copy[i] = histogram + copies[i];
  for (size_t row = 0; row < rows; row += copy.size()) {
    for (size_t i = 0; i < copy.size(); ++i) copy[i][cells[row + i]] += amounts[row + i];
  }
}

// Takes each step by arithmetic in place of a branch, for several rows at once.
template <typename T>
HWY_NOINLINE void Search(const T* HWY_RESTRICT values, size_t rows, SearchTree tree,
                         uint32_t* HWY_RESTRICT out) {
  constexpr size_t kTogether = 8;
  const size_t leaves = size_t{1} << tree.depth;
  for (size_t row = 0; row < rows; row += kTogether) {
    std::array<size_t, kTogether> at;
    at.fill(1);
    for (int step = 0; step < tree.depth; ++step) {
      for (size_t i = 0; i < kTogether; ++i) {
        at[i] += at[i] + (values[row + i] < tree.nodes[at[i]] ? 1 : 0);
        KeepScalar(at[i]);
      }
    }
    for (size_t i = 0; i < kTogether; ++i) out[row + i] = tree.groups[at[i] - leaves];
  }
}

// out[row] = at(row), where `at` looks something up.
template <typename T, typename Source>
HWY_INLINE void FillByRow(size_t rows, T* HWY_RESTRICT out, Source at) {
  constexpr size_t kTogether = 8;
  for (size_t row = 0; row < rows; row += kTogether) {
    for (size_t i = row; i < row + kTogether; ++i) out[i] = at(i);
  }
}

HWY_INLINE void HashWords(const uint64_t* words, size_t rows, const int64_t* seed, double* out) {
  const absl::uint128 a = absl::MakeUint128(seed[0], seed[1]);
  const absl::uint128 b = absl::MakeUint128(seed[2], seed[3]);
  const auto shift = static_cast<int>(64 - seed[4]);
  for (size_t row = 0; row < rows; ++row) {
    out[row] = static_cast<uint32_t>(absl::Uint128High64(a * words[row] + b) >> shift);
  }
}

}  // namespace privsq::scan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
