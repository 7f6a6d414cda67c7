#include "server/noise/random.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>

namespace privsq {

// The buffer would give the noise away, and with it the exact answers.
Random::~Random() { OPENSSL_cleanse(buffer_.data(), buffer_.size()); }

absl::Status Random::status() const {
  if (ok()) return absl::OkStatus();
  return absl::InternalError("the random generator failed, so nothing was released");
}

void Random::Refill() {
  used_ = 0;
  if (ok() && Fill(buffer_)) return;
  Fail();
  for (uint8_t& byte : buffer_) {
    filler_ = filler_ * 6364136223846793005U + 1442695040888963407U;
    byte = static_cast<uint8_t>(filler_ >> 56);
  }
}

bool SecureRandom::Fill(std::span<uint8_t> bytes) {
  return RAND_priv_bytes(bytes.data(), static_cast<int>(bytes.size())) == 1;
}

}  // namespace privsq
