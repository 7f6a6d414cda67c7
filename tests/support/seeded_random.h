// Twins of SecureRandom for tests. A test that includes this links privsq_noise.
#pragma once

#include <cstdint>
#include <cstring>

#include "server/noise/random.h"

namespace privsq::testing {

// The same bytes for the same seed (SplitMix64).
class SeededRandom : public Random {
 public:
  explicit SeededRandom(uint64_t seed = 1) : state_(seed * 0xd1342543de82ef95U) {}

 protected:
  bool Fill(std::span<uint8_t> bytes) override {
    uint8_t* const end = bytes.data() + bytes.size();
    for (uint8_t* at = bytes.data(); at < end; at += sizeof(uint64_t)) {
      uint64_t word = state_ += 0x9e3779b97f4a7c15U;
      word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9U;
      word = (word ^ (word >> 27)) * 0x94d049bb133111ebU;
      word ^= word >> 31;
      std::memcpy(at, &word, sizeof(word));
    }
    return true;
  }

 private:
  uint64_t state_;
};

// Fills its buffer `good_fills` times, fails once, and would then work again.
class FailingRandom final : public SeededRandom {
 public:
  explicit FailingRandom(int good_fills = 0) : left_(good_fills) {}

 private:
  bool Fill(std::span<uint8_t> bytes) override { return left_-- != 0 && SeededRandom::Fill(bytes); }

  int left_;
};

}  // namespace privsq::testing
