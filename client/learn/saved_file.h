// The frame of a saved model or release: a JSON object that names its format and version.
#pragma once

#include <filesystem>

#include "common/model/json.h"

namespace privsq {

// {"format": "privsq <what>", "version": <version>}
Json NewSavedFile(absl::string_view what, int version);

// Parses `text`, and refuses any other format or version.
absl::StatusOr<Json> ParseSavedFile(absl::string_view text, absl::string_view what, int version);

// Refuses a path that plainly cannot be written, so that a run can fail before it spends.
absl::Status CheckWritable(const std::filesystem::path& path);

}  // namespace privsq
