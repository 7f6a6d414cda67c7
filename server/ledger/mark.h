// The high-water mark: how far the ledger has ever got, in a file that no backup holds.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/ledger/records.h"

namespace privsq {

// It is written after each commit and before any answer, so a ledger that is behind it has been
// put back to an earlier state. It is not synced, which would double the cost of a commit, so after
// a power cut it may lag by the seconds that the system takes to write files back.
class Mark {
 public:
  struct Entry {
    Cost spent;
    bool pure = false;
  };
  struct Reading {
    int64_t sequence = 0;
    absl::flat_hash_map<uint64_t, Entry> entries;  // By KeyOf.

    Cost SpentBy(const Account& account) const;  // A dataset or a grant.
  };

  // The same for an account of the same name that is made again after a restore.
  static uint64_t KeyOf(const Account& account);

  // Empty if the file is missing, unreadable or another ledger's.
  static std::optional<Reading> Read(const std::filesystem::path& file, absl::string_view ledger);
  // Replaces the file durably.
  static absl::StatusOr<std::unique_ptr<Mark>> Start(const std::filesystem::path& file,
                                                     absl::string_view ledger, int64_t sequence,
                                                     std::span<const Account> accounts);

  Mark(const Mark&) = delete;
  Mark& operator=(const Mark&) = delete;
  ~Mark();

  // `accounts` are in order of writing. A `sequence` of 0 leaves it as it is.
  absl::Status Advance(int64_t sequence, std::span<const Account> accounts);

 private:
  Mark() = default;

  int descriptor_ = -1;
  std::string image_;                           // Of the whole file.
  absl::flat_hash_map<int64_t, size_t> slots_;  // Each account's offset.
};

}  // namespace privsq
