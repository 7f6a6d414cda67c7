#include "client/learn/saved_file.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "nlohmann/json.hpp"

namespace privsq {

Json NewSavedFile(absl::string_view what, int version) {
  return {{"format", absl::StrCat("privsq ", what)}, {"version", version}};
}

absl::StatusOr<Json> ParseSavedFile(absl::string_view text, absl::string_view what, int version) {
  absl::StatusOr<Json> file = ParseJson(text);
  if (!file.ok()) return BadInput("this is not a saved ", what, ": ", file.status().message());
  if (!file->is_object() || (*file)["format"] != absl::StrCat("privsq ", what)) {
    return BadInput("this is not a saved ", what, ": its \"format\" is not \"privsq ", what, "\"");
  }
  if ((*file)["version"] != version) {
    const Json& found = (*file)["version"];
    return BadInput("this ", what, " has version ", found.is_number() ? DumpJson(found) : "unknown",
                    ", and this privsq reads version ", version, "; use the privsq that saved it");
  }
  return file;
}

absl::Status CheckWritable(const std::filesystem::path& path) {
  std::error_code error;
  const auto existing = std::filesystem::status(path, error);
  if (is_directory(existing)) return BadInput("cannot write ", path.string(), ": it is a folder");
  // A regular file is replaced, which is a change to its folder.
  const bool in_place = exists(existing) && !is_regular_file(existing);
  const std::filesystem::path target =
      in_place ? path : weakly_canonical(absolute(path, error), error).parent_path() / ".";
  if (access(target.c_str(), W_OK) == 0) return absl::OkStatus();
  return BadInput("cannot write ", path.string(), ": ", std::generic_category().message(errno));
}

}  // namespace privsq
