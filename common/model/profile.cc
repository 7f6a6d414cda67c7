#include "common/model/profile.h"

#include <array>
#include <nlohmann/json.hpp>

#include "common/model/files.h"
#include "common/model/json.h"

namespace privsq {
namespace {

constexpr const char* kFormatKey = "privsq_profile";
constexpr std::array<std::pair<const char*, std::string Profile::*>, 6> kMembers = {{
    {"analyst", &Profile::analyst},
    {"server", &Profile::server},
    {"server_name", &Profile::server_name},
    {"ca", &Profile::ca},
    {"certificate", &Profile::certificate},
    {"key", &Profile::key},
}};

}  // namespace

std::string ProfileToJson(const Profile& profile) {
  Json json;
  json[kFormatKey] = Profile::kFormat;
  for (const auto& [name, member] : kMembers) json[name] = profile.*member;
  return DumpJson(json, 2) + "\n";
}

absl::StatusOr<Profile> ParseProfile(absl::string_view json) {
  // The parser's own message would quote the text, which may be the key.
  const Json parsed = ParseJson(json).value_or(Json());
  const auto format = parsed.find(kFormatKey);
  if (format == parsed.end())
    return BadInput("this is not a profile; ask the curator for the file from `privsqd grant`");
  if (*format != Profile::kFormat) {
    return BadInput("this profile has format ", DumpJson(*format), ", which needs a newer privsq");
  }
  Profile profile;
  for (const auto& [name, member] : kMembers) {
    const auto found = parsed.find(name);
    if (found == parsed.end() || !found->is_string())
      return BadInput("the profile lacks \"", name, "\"");
    profile.*member = found->get<std::string>();
  }
  return profile;
}

absl::StatusOr<Profile> ReadProfile(const std::filesystem::path& path) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::string json, ReadFile(path));
  absl::StatusOr<Profile> profile = ParseProfile(json);
  if (!profile.ok()) return Within(path.string(), profile.status());
  return profile;
}

absl::Status WriteProfile(const std::filesystem::path& path, const Profile& profile) {
  return WriteFile(path, ProfileToJson(profile), Readers::kOwnerOnly);
}

}  // namespace privsq
