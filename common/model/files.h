// Whole small files: schemas, profiles, models.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "common/model/status.h"

namespace privsq {

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

enum class Readers : uint8_t { kEveryone, kOwnerOnly };

// Replaces `path` atomically and durably, so a failure leaves what was there. A device or a pipe,
// such as /dev/stdout, is written in place.
absl::Status WriteFile(const std::filesystem::path& path, absl::string_view bytes,
                       Readers readers = Readers::kEveryone);

absl::Status WriteFile(const std::filesystem::path& path, std::span<const absl::string_view> pieces,
                       Readers readers);

}  // namespace privsq
