// The directory's own certificate authority, which vouches for its server and its analysts alone.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "common/model/profile.h"

namespace privsq {

// The common name that may use the admin service. An analyst's is a random credential.
inline constexpr char kCuratorName[] = "curator";
inline constexpr int64_t kMicrosPerDay = int64_t{86'400'000'000};
// How long before an analyst's certificate expires the curator is told to renew it.
inline constexpr int64_t kRenewalNotice = 30 * kMicrosPerDay;

// Times are in Unix microseconds.
class Authority {
 public:
  explicit Authority(std::filesystem::path keys) : keys_(std::move(keys)) {}

  std::filesystem::path ca_file() const { return keys_ / "ca.pem"; }
  // The server's key and certificate share a file, so that one rename swaps both.
  std::filesystem::path server_file() const { return keys_ / "server.pem"; }

  absl::Status Create(int64_t now) const;

  // Issues the server's certificate if it is missing or has a third of its life left. Returns
  // whether it did.
  absl::StatusOr<bool> RenewServer(int64_t now) const;

  // A profile with a new key and no address. `name` is for people; the server reads `credential`.
  absl::StatusOr<Profile> IssueClient(const std::string& name, const std::string& credential,
                                      int64_t now, int64_t expires) const;

  // When the first certificate in `file` runs out.
  static absl::StatusOr<int64_t> Expiry(const std::filesystem::path& file);

 private:
  std::filesystem::path keys_;
};

}  // namespace privsq
