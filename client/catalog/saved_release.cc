#include "client/catalog/saved_release.h"

#include "client/learn/saved_file.h"
#include "client/release/dense_release.h"
#include "client/synth/adaptive.h"
#include "common/model/files.h"
#include "nlohmann/json.hpp"

namespace privsq {
namespace {

constexpr int kVersion = 1;

}  // namespace

std::string ReleaseToText(const Release& release) {
  Json file = NewSavedFile("release", kVersion);
  file["kind"] = release.kind();
  file["state"] = release.State();
  return DumpJson(file) + "\n";
}

absl::StatusOr<std::shared_ptr<const Release>> ReleaseFromText(absl::string_view text) {
  PRIVSQ_ASSIGN_OR_RETURN(Json file, ParseSavedFile(text, "release", kVersion));
  if (file["kind"] == kAdaptiveKind) return LoadAdaptiveRelease(file["state"]);
  if (file["kind"] == std::string(DenseRelease::kKind))
    return DenseRelease::FromState(file["state"]);
  return BadInput("this release is of a kind that privsq does not know");
}

absl::Status SaveRelease(const Release& release, const std::filesystem::path& path) {
  return WriteFile(path, ReleaseToText(release));
}

absl::StatusOr<std::shared_ptr<const Release>> LoadRelease(const std::filesystem::path& path) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  absl::StatusOr<std::shared_ptr<const Release>> release = ReleaseFromText(text);
  if (!release.ok()) return Within(path.string(), release.status());
  return release;
}

}  // namespace privsq
