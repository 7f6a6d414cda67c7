// What an analyst needs to reach a curator: the one file that `privsqd grant` writes.
#pragma once

#include <filesystem>
#include <string>

#include "common/model/status.h"

namespace privsq {

struct Profile {
  static constexpr int kFormat = 1;

  std::string analyst;
  std::string server;                   // HOST:PORT.
  std::string server_name = "privsqd";  // What the server's certificate must name, at any address.
  std::string ca;                       // This and the next two are PEM.
  std::string certificate;
  std::string key;
};

std::string ProfileToJson(const Profile& profile);
absl::StatusOr<Profile> ParseProfile(absl::string_view json);
absl::StatusOr<Profile> ReadProfile(const std::filesystem::path& path);
// For its owner alone, since it holds a private key.
absl::Status WriteProfile(const std::filesystem::path& path, const Profile& profile);

}  // namespace privsq
