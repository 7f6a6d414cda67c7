// A Store in one SQLite file.
#pragma once

#include <filesystem>
#include <memory>

#include "server/ledger/store.h"

namespace privsq {

enum class IfMissing : uint8_t { kFail, kCreate };

// Opens the file's only connection, and checks the file's structure.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& file,
                                                       IfMissing if_missing = IfMissing::kFail);

}  // namespace privsq
