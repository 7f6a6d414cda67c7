// Releases of any built-in kind as versioned JSON.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "client/release/release.h"

namespace privsq {

std::string ReleaseToText(const Release& release);
absl::StatusOr<std::shared_ptr<const Release>> ReleaseFromText(absl::string_view text);

absl::Status SaveRelease(const Release& release, const std::filesystem::path& path);
absl::StatusOr<std::shared_ptr<const Release>> LoadRelease(const std::filesystem::path& path);

}  // namespace privsq
