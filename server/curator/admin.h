// What the curator can do to a directory, whether or not a server runs on it. admin.proto says what
// each call does.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/model/profile.h"
#include "server/ledger/ledger.h"

namespace privsq {

inline constexpr char kDefaultAddress[] = "127.0.0.1:7373";
inline constexpr int kDefaultCertificateDays = 365;
inline constexpr int kLongestCertificateDays = 3650;
inline constexpr int64_t kAuditPage = 1000;  // Lines. A shorter page is the last.

class Admin {
 public:
  virtual ~Admin() = default;

  virtual absl::Status ChargeDraft(const std::string& dataset, const Guarantee& guarantee,
                                   Cost cost) = 0;
  // Fills in the record's schema, size and capacity.
  virtual absl::Status Install(DatasetRecord record) = 0;
  virtual absl::Status Grant(const GrantTerms& terms) = 0;
  virtual absl::StatusOr<Profile> Certify(const std::string& analyst, const std::string& address,
                                          int days) = 0;
  virtual absl::Status Revoke(const std::string& analyst,
                              const std::vector<std::string>& datasets) = 0;
  virtual absl::StatusOr<std::string> StatusJson() = 0;
  virtual absl::StatusOr<std::string> AuditJson(int64_t after) = 0;
  virtual absl::Status Backup(const std::filesystem::path& to) = 0;
  virtual absl::Status Reconcile(const std::vector<SpentSince>& amounts, bool trust_mark) = 0;
};

// Refuses what is not HOST:PORT.
absl::Status CheckAddress(absl::string_view address);

}  // namespace privsq
