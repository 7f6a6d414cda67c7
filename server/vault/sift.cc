#include "server/vault/sift.h"

#include <bit>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/vault/sift.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace privsq::HWY_NAMESPACE {

namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kBlock = 64;

// Counts `size` keys, a whole number of vectors, and sets a bit for each that lies between the
// ends.
template <typename Tag>
HWY_INLINE uint64_t SiftBlock(Tag d, const uint64_t* keys, const uint8_t* passes, size_t size,
                              uint64_t low_key, uint64_t high_key, SiftCounts& counts) {
  const hn::Rebind<uint8_t, Tag> bytes;
  const hn::Rebind<uint32_t, Tag> halves;
  const auto low = hn::Set(d, low_key);
  const auto high = hn::Set(d, high_key);
  auto bit = hn::Shl(hn::Set(d, 1), hn::Iota(d, 0));
  auto between = hn::Zero(d);
  auto tallies = hn::Zero(d);  // The four counts, a byte each.
  for (size_t i = 0; i < size; i += hn::Lanes(d)) {
    const auto key = hn::LoadU(d, keys + i);
    const auto pass =
        hn::Sub(hn::Zero(d), hn::PromoteTo(d, hn::PromoteTo(halves, hn::LoadU(bytes, passes + i))));
    auto one = hn::Set(d, 1);
    one = hn::Or(one, hn::IfThenElseZero(hn::Lt(key, low), hn::Set(d, 1 << 8)));
    one = hn::Or(one, hn::IfThenElseZero(hn::Eq(key, low), hn::Set(d, 1 << 16)));
    one = hn::Or(one, hn::IfThenElseZero(hn::Eq(key, high), hn::Set(d, 1 << 24)));
    tallies = hn::Add(tallies, hn::And(one, pass));
    const auto inside = hn::And(hn::Lt(low, key), hn::Lt(key, high));
    between = hn::Or(between, hn::IfThenElseZero(inside, hn::And(bit, pass)));
    bit = hn::ShiftLeftSame(bit, static_cast<int>(hn::Lanes(d)));
  }
  const uint64_t totals = hn::GetLane(hn::SumOfLanes(d, tallies));
  counts.rows += static_cast<uint8_t>(totals);
  counts.below += static_cast<uint8_t>(totals >> 8);
  counts.at_low += static_cast<uint8_t>(totals >> 16);
  counts.at_high += static_cast<uint8_t>(totals >> 24);
  return hn::GetLane(hn::SumOfLanes(d, between));
}

}  // namespace

size_t SiftKeys(std::span<uint64_t> keys, const uint8_t* passes, uint64_t low, uint64_t high,
                SiftCounts& counts) {
  size_t kept = 0;
  for (size_t first = 0; first < keys.size(); first += kBlock) {
    const uint64_t* block = &keys[first];
    const size_t left = keys.size() - first;
    uint64_t between = left >= kBlock ? SiftBlock(hn::CappedTag<uint64_t, 8>(), block,
                                                  passes + first, kBlock, low, high, counts)
                                      : SiftBlock(hn::CappedTag<uint64_t, 1>(), block,
                                                  passes + first, left, low, high, counts);
    for (; between != 0; between &= between - 1) keys[kept++] = block[std::countr_zero(between)];
  }
  return kept;
}

}  // namespace privsq::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace privsq {

HWY_EXPORT(SiftKeys);

size_t Sift(std::span<uint64_t> keys, const uint8_t* passes, uint64_t low, uint64_t high,
            SiftCounts& counts) {
  return HWY_DYNAMIC_DISPATCH(SiftKeys)(keys, passes, low, high, counts);
}

}  // namespace privsq
#endif
