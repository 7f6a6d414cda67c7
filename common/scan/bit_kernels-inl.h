// Kernels that make, combine and count bits. Compiled once for each vector target, by execute.cc.
#if defined(PRIVSQ_COMMON_SCAN_BIT_KERNELS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PRIVSQ_COMMON_SCAN_BIT_KERNELS_INL_H_
#undef PRIVSQ_COMMON_SCAN_BIT_KERNELS_INL_H_
#else
#define PRIVSQ_COMMON_SCAN_BIT_KERNELS_INL_H_
#endif

#include <array>

#include "common/scan/instruction.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace privsq::scan::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using WordTag = hn::CappedTag<uint64_t, kChunkWords>;

HWY_INLINE auto LoadWords(const uint64_t* words) { return hn::LoadU(WordTag(), words); }

template <typename Gate>
HWY_INLINE void ApplyGate(const uint64_t* a, const uint64_t* b, size_t words, uint64_t* out,
                          Gate gate) {
  const WordTag d;
  for (size_t chunk = 0; chunk < words; chunk += kChunkWords) {
    for (size_t i = chunk; i < chunk + kChunkWords; i += hn::Lanes(d)) {
      hn::StoreU(gate(LoadWords(a + i), LoadWords(b + i)), d, out + i);
    }
  }
}

// From the lowest bit up, a code stays at least the bound if its bit is higher, or if the bits are
// equal and it was before.
HWY_INLINE void AtLeast(const uint64_t* planes, int first, int width, uint64_t bound, size_t words,
                        uint64_t* out) {
  const WordTag d;
  for (size_t i = 0; i < words; ++i) out[i] = UINT64_MAX;
  for (int plane = first; plane < width; ++plane) {
    const auto bound_clear = hn::Set(d, (bound >> plane & 1) - 1);
    ApplyGate(out, planes + plane * kPlaneWords, words, out, [&](auto so_far, auto bit) HWY_ATTR {
      return hn::Or(hn::And(so_far, bit), hn::And(bound_clear, hn::Or(so_far, bit)));
    });
  }
}

// Adds `a` and `b` to `sum` in each bit position, and returns the carries.
template <typename Vector>
HWY_INLINE Vector CarrySave(Vector& sum, Vector a, Vector b) {
  const Vector either = hn::Xor(a, b);
  const Vector carries = hn::Or(hn::And(a, b), hn::And(either, sum));
  sum = hn::Xor(sum, either);
  return carries;
}

HWY_INLINE size_t CountWords(const uint64_t* words, size_t count) {
  size_t total = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) total += hwy::PopCount(words[i]);
  return total;
}

template <typename Vector>
HWY_INLINE size_t CountVector(Vector bits) {
  alignas(64) std::array<uint64_t, kChunkWords> words;
  hn::Store(bits, WordTag(), words.data());
  return CountWords(words.data(), hn::Lanes(WordTag()));
}

// The set bits of `at(0)`, `at(lanes)` and so on. Vector adders reduce four vectors to one of
// carries, which the scalar unit counts meanwhile.
template <typename Source>
HWY_INLINE uint32_t CountBits(size_t words, Source at) {
  const WordTag d;
  const size_t lanes = hn::Lanes(d);
  auto ones = hn::Zero(d);
  auto twos = hn::Zero(d);
  alignas(64) std::array<uint64_t, kPlaneWords / 4> fours;
  size_t i = 0;
  for (; i + 4 * lanes <= words; i += 4 * lanes) {
    const auto first = CarrySave(ones, at(i), at(i + lanes));
    const auto second = CarrySave(ones, at(i + 2 * lanes), at(i + 3 * lanes));
    hn::Store(CarrySave(twos, first, second), d, &fours[i / 4]);
  }
  size_t total = 4 * CountWords(fours.data(), i / 4) + 2 * CountVector(twos) + CountVector(ones);
  for (; i < words; i += lanes) total += CountVector(at(i));
  return static_cast<uint32_t>(total);
}

// Sets the bit of each row where `test(row)`, a mask over lanes of type T, holds.
template <typename T, typename Test>
HWY_INLINE void GatherBits(size_t rows, uint64_t* out, Test test) {
  const hn::CappedTag<T, kConstantLanes> d;
  alignas(64) std::array<T, 64> wide;
  auto* HWY_RESTRICT bytes = reinterpret_cast<uint8_t*>(out);
  for (size_t chunk = 0; chunk < rows; chunk += kChunkRows) {
    for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
      auto byte = hn::Zero(d);
      for (int bit = 0; bit < 8; ++bit) {
        const auto holds = hn::RebindMask(d, test(chunk + 64 * bit + i));
        byte = hn::Or(byte, hn::IfThenElseZero(holds, hn::Set(d, T{1} << bit)));
      }
      hn::Store(byte, d, &wide[i]);
    }
    for (size_t i = 0; i < 64; ++i) bytes[chunk / 8 + i] = static_cast<uint8_t>(wide[i]);
  }
}

// Writes `set` for each row whose bit is set, and 0 for the others.
template <typename T>
HWY_INLINE void SpreadBits(const uint64_t* bits, size_t rows, T set, T* out) {
  const hn::CappedTag<T, 64> d;
  alignas(64) std::array<T, 64> wide;
  const auto* HWY_RESTRICT bytes = reinterpret_cast<const uint8_t*>(bits);
  for (size_t chunk = 0; chunk < rows; chunk += kChunkRows) {
    for (size_t i = 0; i < 64; ++i) wide[i] = bytes[chunk / 8 + i];
    for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
      const auto byte = hn::Load(d, &wide[i]);
      for (int bit = 0; bit < 8; ++bit) {
        const auto holds = hn::TestBit(byte, hn::Set(d, T{1} << bit));
        hn::StoreU(hn::IfThenElseZero(holds, hn::Set(d, set)), d, out + chunk + 64 * bit + i);
      }
    }
  }
}

}  // namespace privsq::scan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
