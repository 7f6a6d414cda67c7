// Where tests find things, and where they may write.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace privsq::testing {

std::filesystem::path SourceDir();

// build/bin/<name>.
std::filesystem::path ProgramPath(const std::string& name);

// A public table in ../shared/data. Empty if it is absent; the test then skips.
std::optional<std::filesystem::path> SharedData(const std::string& name);

// A new folder that is removed with this object.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace privsq::testing
