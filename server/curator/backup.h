// Backups. One is a directory like any other, but with no high-water mark and a sealed ledger.
#pragma once

#include <filesystem>

#include "server/curator/directory.h"

namespace privsq {

// `to` appears only when it is whole. No table may be replaced meanwhile.
absl::Status WriteBackup(const Directory& from, Ledger& ledger, const std::filesystem::path& to);

// Puts a backup into `to`, which may be missing, empty or damaged. What it replaces is moved to a
// folder inside `to`, which is returned (or an empty path). The high-water mark stays.
absl::StatusOr<std::filesystem::path> Restore(const Directory& backup, const Directory& to);

}  // namespace privsq
