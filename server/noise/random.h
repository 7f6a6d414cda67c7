// The source of every random bit that privacy rests on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "common/model/status.h"

namespace privsq {

// A buffered stream of uniform bytes, for one thread.
//
// A failure is sticky, and means no answer: check status() after the last draw and before anything
// leaves. A failed stream yields worthless but varied bytes, so that rejection loops still end.
class Random {
 public:
  Random() = default;
  Random(const Random&) = delete;
  Random& operator=(const Random&) = delete;
  virtual ~Random();

  uint8_t Byte() { return Next<uint8_t>(); }
  uint64_t Word() { return Next<uint64_t>(); }

  bool ok() const { return !failed_; }
  absl::Status status() const;
  // For a sampler that has seen what no working source would yield.
  void Fail() { failed_ = true; }

 private:
  static constexpr size_t kBufferBytes = 2048;

  // Fills all of `bytes`, or returns false.
  virtual bool Fill(std::span<uint8_t> bytes) = 0;

  template <typename Unsigned>
  Unsigned Next() {
    if (used_ + sizeof(Unsigned) > kBufferBytes) [[unlikely]]
      Refill();
    Unsigned value;
    std::memcpy(&value, &buffer_[used_], sizeof(value));
    used_ += sizeof(value);
    return value;
  }
  void Refill();

  size_t used_ = kBufferBytes;
  bool failed_ = false;
  uint64_t filler_ = 0;
  std::array<uint8_t, kBufferBytes> buffer_;
};

// OpenSSL's private generator. Cheap to make: use one for each request, and never across a fork.
class SecureRandom final : public Random {
 private:
  bool Fill(std::span<uint8_t> bytes) override;
};

}  // namespace privsq
