// An open directory, and the one implementation of what the curator does to it.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "server/curator/admin.h"
#include "server/curator/curator.h"
#include "server/curator/directory.h"

namespace privsq {

// Thread-safe.
class Office final : public Admin {
 public:
  // Takes over the ledger's lock.
  static absl::StatusOr<std::unique_ptr<Office>> Open(Directory directory, Lock lock);

  const Directory& directory() const { return directory_; }
  Ledger& ledger() { return *ledger_; }

  // Loads the tables, and from then on keeps the curator up to date with every change.
  absl::StatusOr<Curator*> StartServing(CuratorOptions options);
  // `hook` is called after each revocation.
  void OnRevoked(std::function<void()> hook);

  absl::Status ChargeDraft(const std::string& dataset, const Guarantee& guarantee,
                           Cost cost) override;
  absl::Status Install(DatasetRecord record) override;
  absl::Status Grant(const GrantTerms& terms) override;
  absl::StatusOr<Profile> Certify(const std::string& analyst, const std::string& address,
                                  int days) override;
  absl::Status Revoke(const std::string& analyst,
                      const std::vector<std::string>& datasets) override;
  absl::StatusOr<std::string> StatusJson() override;
  absl::StatusOr<std::string> AuditJson(int64_t after) override;
  absl::Status Backup(const std::filesystem::path& to) override;
  absl::Status Reconcile(const std::vector<SpentSince>& amounts, bool trust_mark) override;

  // One grant's lines, or with no analyst the dataset's own, as {"entries": [...], "next": N}.
  absl::StatusOr<std::string> HistoryJson(const std::string& dataset, const std::string& analyst,
                                          int64_t before);

 private:
  Office(Directory directory, Lock lock, std::unique_ptr<Ledger> ledger)
      : directory_(std::move(directory)), lock_(std::move(lock)), ledger_(std::move(ledger)) {}

  absl::Status Refresh();
  // Where analysts reach the server, as far as it can tell.
  std::string Address() const;

  const Directory directory_;
  Lock lock_;
  std::unique_ptr<Ledger> ledger_;
  std::unique_ptr<Curator> curator_;  // Null unless serving.

  std::mutex tables_mutex_;  // One load or backup at a time.
  std::mutex roster_mutex_;  // So that an older reading of the grants never replaces a newer.
  std::function<void()> on_revoked_;
};

}  // namespace privsq
