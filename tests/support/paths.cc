#include "tests/support/paths.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace privsq::testing {

std::filesystem::path SourceDir() { return PRIVSQ_SOURCE_DIR; }

std::filesystem::path ProgramPath(const std::string& name) {
  return std::filesystem::path(PRIVSQ_BINARY_DIR) / "bin" / name;
}

std::optional<std::filesystem::path> SharedData(const std::string& name) {
  std::filesystem::path path = SourceDir().parent_path() / "shared" / "data" / name;
  if (!std::filesystem::exists(path)) return std::nullopt;
  return path;
}

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "privsq-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace privsq::testing
