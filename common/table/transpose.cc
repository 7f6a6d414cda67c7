#include "common/table/transpose.h"

#include <algorithm>
#include <array>

#include "common/table/planes.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/table/transpose.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace privsq::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// One byte of each code of a chunk.
struct alignas(64) ChunkBytes {
  std::array<uint64_t, kChunkRows / 8> words;

  uint8_t* bytes() { return reinterpret_cast<uint8_t*>(words.data()); }
};

// Swaps the bits of `low` under `mask << kShift` with the bits of `high` under `mask`.
template <int kShift, typename Vector>
HWY_INLINE void SwapBits(Vector& low, Vector& high, Vector mask) {
  const Vector change = hn::And(hn::Xor(hn::ShiftRight<kShift>(low), high), mask);
  high = hn::Xor(high, change);
  low = hn::Xor(low, hn::ShiftLeft<kShift>(change));
}

// Of eight runs of 64 bytes, moves bit j of each byte of run i to bit i of that byte of run j.
// Runs past `in_runs` are taken as 0, and runs past `out_runs` are dropped.
HWY_INLINE void Transpose(const uint64_t* in, size_t in_stride, int in_runs, uint64_t* out,
                          size_t out_stride, int out_runs) {
  const hn::CappedTag<uint64_t, kChunkWords> d;
  const auto fours = hn::Set(d, 0x0F0F0F0F0F0F0F0F);
  const auto twos = hn::Set(d, 0x3333333333333333);
  const auto ones = hn::Set(d, 0x5555555555555555);
  for (size_t i = 0; i < kChunkWords; i += hn::Lanes(d)) {
    const auto load = [&](int run) HWY_ATTR {
      return run < in_runs ? hn::LoadU(d, in + run * in_stride + i) : hn::Zero(d);
    };
    const auto store = [&](int run, auto vector) HWY_ATTR {
      if (run < out_runs) hn::StoreU(vector, d, out + run * out_stride + i);
    };
    auto v0 = load(0), v1 = load(1), v2 = load(2), v3 = load(3);  // NOLINT(*-isolate-declaration)
    auto v4 = load(4), v5 = load(5), v6 = load(6), v7 = load(7);  // NOLINT(*-isolate-declaration)
    SwapBits<4>(v0, v4, fours), SwapBits<4>(v1, v5, fours);
    SwapBits<4>(v2, v6, fours), SwapBits<4>(v3, v7, fours);
    SwapBits<2>(v0, v2, twos), SwapBits<2>(v1, v3, twos);
    SwapBits<2>(v4, v6, twos), SwapBits<2>(v5, v7, twos);
    SwapBits<1>(v0, v1, ones), SwapBits<1>(v2, v3, ones);
    SwapBits<1>(v4, v5, ones), SwapBits<1>(v6, v7, ones);
    store(0, v0), store(1, v1), store(2, v2), store(3, v3);
    store(4, v4), store(5, v5), store(6, v6), store(7, v7);
  }
}

// Byte `byte` of each of a chunk's codes.
HWY_INLINE void UnpackByte(const uint64_t* planes, int width, int byte, ChunkBytes& out) {
  Transpose(planes + 8 * byte * kPlaneWords, kPlaneWords, width - 8 * byte, out.words.data(),
            kChunkWords, 8);
  // A processor does not foresee reads from this many planes at once.
  for (int plane = 8 * byte; plane < std::min(width, 8 * byte + 8); ++plane) {
    __builtin_prefetch(planes + plane * kPlaneWords + kChunkWords, 0, 2);
  }
}

template <int kBytes>
HWY_NOINLINE void UnpackBytes(const uint64_t* planes, int width, size_t rows, uint32_t limit,
                              uint32_t* HWY_RESTRICT out) {
  std::array<ChunkBytes, kBytes> parts;
  for (size_t row = 0; row < rows; row += kChunkRows) {
    for (int byte = 0; byte < kBytes; ++byte) {
      UnpackByte(planes + row / 64, width, byte, parts[byte]);
    }
    const hn::CappedTag<uint32_t, 64> d;
    const hn::Rebind<uint8_t, decltype(d)> bytes;
    for (size_t i = 0; i < kChunkRows; i += hn::Lanes(d)) {
      auto code = hn::Zero(d);
      for (int byte = kBytes - 1; byte >= 0; --byte) {
        code = hn::Or(hn::ShiftLeft<8>(code),
                      hn::PromoteTo(d, hn::LoadU(bytes, parts[byte].bytes() + i)));
      }
      hn::StoreU(hn::Min(code, hn::Set(d, limit)), d, out + row + i);
    }
  }
}

// Replaces each byte by its entry of `table`, sixteen entries at a time.
HWY_INLINE void Substitute(const uint8_t* table, int entries, ChunkBytes& chunk) {
  uint8_t* bytes = chunk.bytes();
#if HWY_TARGET == HWY_SCALAR
  (void)entries;
  for (size_t i = 0; i < kChunkRows; ++i) bytes[i] = table[bytes[i]];
#else
  const hn::CappedTag<uint8_t, 64> d;
  for (size_t i = 0; i < kChunkRows; i += hn::Lanes(d)) {
    const auto code = hn::LoadU(d, bytes + i);
    const auto low = hn::And(code, hn::Set(d, 15));
    auto high = hn::Xor(code, low);
    auto result = hn::TableLookupBytes(hn::LoadDup128(d, table), low);
    for (int first = 16; first < entries; first += 16) {
      high = hn::Sub(high, hn::Set(d, 16));
      result = hn::IfThenElse(hn::Eq(high, hn::Zero(d)),
                              hn::TableLookupBytes(hn::LoadDup128(d, table + first), low), result);
    }
    hn::StoreU(result, d, bytes + i);
  }
#endif
}

void PackChunkKernel(const uint64_t* HWY_RESTRICT codes, int width, uint64_t* planes) {
  alignas(64) std::array<uint32_t, kChunkRows> half;
  ChunkBytes part;
  for (int plane = 0; plane < width; plane += 8) {
    if (plane % 32 == 0) {
      for (size_t i = 0; i < kChunkRows; ++i) half[i] = static_cast<uint32_t>(codes[i] >> plane);
    }
    uint8_t* bytes = part.bytes();
    for (size_t i = 0; i < kChunkRows; ++i) bytes[i] = static_cast<uint8_t>(half[i] >> plane % 32);
    Transpose(part.words.data(), kChunkWords, 8, planes + plane * kPlaneWords, kPlaneWords,
              width - plane);
  }
}

void UnpackNarrowKernel(const uint64_t* planes, int width, size_t rows, uint32_t limit,
                        uint32_t* out) {
  if (width <= 8) return UnpackBytes<1>(planes, width, rows, limit, out);
  if (width <= 16) return UnpackBytes<2>(planes, width, rows, limit, out);
  if (width <= 24) return UnpackBytes<3>(planes, width, rows, limit, out);
  UnpackBytes<4>(planes, width, rows, limit, out);
}

// Four bytes of each of a chunk's codes, from byte `first` on.
HWY_INLINE void UnpackHalf(const uint64_t* planes, int width, int first, uint32_t* out) {
  std::array<ChunkBytes, 4> parts;
  for (int byte = 0; byte < 4; ++byte) UnpackByte(planes, width, first + byte, parts[byte]);
  const hn::CappedTag<uint8_t, 64> d;
  for (size_t i = 0; i < kChunkRows; i += hn::Lanes(d)) {
    const auto part = [&](int byte) HWY_ATTR { return hn::LoadU(d, parts[byte].bytes() + i); };
    hn::StoreInterleaved4(part(0), part(1), part(2), part(3), d,
                          reinterpret_cast<uint8_t*>(out + i));
  }
}

void UnpackKernel(const uint64_t* planes, int width, size_t rows, uint64_t offset,
                  uint64_t* HWY_RESTRICT out) {
  alignas(64) std::array<uint32_t, kChunkRows> low;
  alignas(64) std::array<uint32_t, kChunkRows> high;
  for (size_t row = 0; row < rows; row += kChunkRows) {
    const uint64_t* chunk = planes + row / 64;
    if (width <= 32) {
      UnpackNarrowKernel(chunk, width, kChunkRows, UINT32_MAX, low.data());
      for (size_t i = 0; i < kChunkRows; ++i) out[row + i] = offset + low[i];
      continue;
    }
    UnpackHalf(chunk, width, 0, low.data());
    UnpackHalf(chunk, width, 4, high.data());
    for (size_t i = 0; i < kChunkRows; ++i)
      out[row + i] = offset + (uint64_t{high[i]} << 32 | low[i]);
  }
}

void UnpackThroughTableKernel(const uint64_t* planes, int width, size_t rows, const uint8_t* table,
                              uint32_t* HWY_RESTRICT out) {
  const hn::CappedTag<uint32_t, 64> d;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  ChunkBytes chunk;
  for (size_t row = 0; row < rows; row += kChunkRows) {
    UnpackByte(planes + row / 64, width, 0, chunk);
    Substitute(table, 1 << width, chunk);
    for (size_t i = 0; i < kChunkRows; i += hn::Lanes(d)) {
      hn::StoreU(hn::PromoteTo(d, hn::LoadU(bytes, chunk.bytes() + i)), d, out + row + i);
    }
  }
}

void CodesOfRanksKernel(const int64_t* HWY_RESTRICT ranks, const uint8_t* HWY_RESTRICT missing,
                        size_t rows, int64_t lowest, uint64_t filler,
                        uint64_t* HWY_RESTRICT codes) {
  if (missing == nullptr) {
    for (size_t i = 0; i < rows; ++i) codes[i] = static_cast<uint64_t>(ranks[i]) - lowest;
    return;
  }
  for (size_t i = 0; i < rows; ++i) {
    const uint64_t code = static_cast<uint64_t>(ranks[i]) - lowest;
    codes[i] = missing[i] != 0 ? filler : code;
  }
}

bool AnyRankOutsideKernel(const int64_t* ranks, const uint8_t* missing, size_t rows, int64_t lowest,
                          uint64_t span) {
  uint64_t outside = 0;
  if (missing == nullptr) {
    for (size_t i = 0; i < rows; ++i) outside |= static_cast<uint64_t>(ranks[i]) - lowest > span;
    return outside != 0;
  }
  for (size_t i = 0; i < rows; ++i) {
    outside |= uint64_t{static_cast<uint64_t>(ranks[i]) - lowest > span} & (missing[i] == 0);
  }
  return outside != 0;
}

}  // namespace
}  // namespace privsq::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace privsq {

HWY_EXPORT(PackChunkKernel);
HWY_EXPORT(UnpackKernel);
HWY_EXPORT(UnpackNarrowKernel);
HWY_EXPORT(UnpackThroughTableKernel);
HWY_EXPORT(CodesOfRanksKernel);
HWY_EXPORT(AnyRankOutsideKernel);

void PackChunk(const uint64_t* codes, int width, uint64_t* planes) {
  HWY_DYNAMIC_DISPATCH(PackChunkKernel)(codes, width, planes);
}

void UnpackCodes(const uint64_t* planes, int width, size_t rows, uint64_t offset, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackKernel)(planes, width, rows, offset, out);
}

void UnpackNarrowCodes(const uint64_t* planes, int width, size_t rows, uint32_t limit,
                       uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackNarrowKernel)(planes, width, rows, limit, out);
}

void UnpackThroughTable(const uint64_t* planes, int width, size_t rows, const uint8_t* table,
                        uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackThroughTableKernel)(planes, width, rows, table, out);
}

void CodesOfRanks(const int64_t* ranks, const uint8_t* missing, size_t rows, int64_t lowest,
                  uint64_t filler, uint64_t* codes) {
  HWY_DYNAMIC_DISPATCH(CodesOfRanksKernel)(ranks, missing, rows, lowest, filler, codes);
}

bool AnyRankOutside(const int64_t* ranks, const uint8_t* missing, size_t rows, int64_t lowest,
                    uint64_t span) {
  return HWY_DYNAMIC_DISPATCH(AnyRankOutsideKernel)(ranks, missing, rows, lowest, span);
}

}  // namespace privsq
#endif
