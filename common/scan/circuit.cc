#include "common/scan/circuit.h"

#include <bit>

namespace privsq::scan {
namespace {

template <typename T, size_t kSize>
constexpr std::array<T, kSize> Filled(T value) {
  std::array<T, kSize> array{};
  array.fill(value);
  return array;
}

alignas(64) constexpr auto kZeroPlane = Filled<uint64_t, kPlaneWords>(0);
alignas(64) constexpr auto kOnePlane = Filled<uint64_t, kPlaneWords>(UINT64_MAX);

}  // namespace

const uint64_t* ZeroPlane() { return kZeroPlane.data(); }

Circuit::Circuit() {
  AddFresh({.code = Code::kFixedBits, .data = kZeroPlane.data()});
  AddFresh({.code = Code::kFixedBits, .data = kOnePlane.data()});
  AddFresh({.code = Code::kLive});
}

Wire Circuit::Add(const Instruction& instruction) {
  const auto [entry, added] = wires_.try_emplace(instruction, instructions_.size());
  if (added) instructions_.push_back(instruction);
  return entry->second;
}

Wire Circuit::AddFresh(const Instruction& instruction) {
  instructions_.push_back(instruction);
  return static_cast<Wire>(instructions_.size() - 1);
}

Wire Circuit::And(Wire a, Wire b) {
  if (a == kZeros || b == kOnes) return a;
  if (b == kZeros || a == kOnes) return b;
  return Add(Code::kAnd, a, b);
}

Wire Circuit::AndNot(Wire a, Wire b) {
  if (a == kZeros || b == kZeros) return a;
  return b == kOnes ? kZeros : Add(Code::kAndNot, a, b);
}

Wire Circuit::Or(Wire a, Wire b) {
  if (a == kOnes || b == kZeros) return a;
  if (b == kOnes || a == kZeros) return b;
  return Add(Code::kOr, a, b);
}

Wire Circuit::Constant(double number) {
  const auto [entry, added] = constants_.try_emplace(std::bit_cast<uint64_t>(number));
  if (added) {
    entry->second =
        AddFresh({.code = Code::kConstant, .data = Keep(Filled<double, kConstantLanes>(number))});
  }
  return entry->second;
}

bool Circuit::crowded() const {
  constexpr size_t kInstructions = 1 << 19;
  constexpr size_t kTableBytes = 16 << 20;
  return instructions_.size() > kInstructions || table_bytes_ > kTableBytes;
}

}  // namespace privsq::scan
