#include "common/model/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"

namespace privsq {
namespace {

constexpr size_t kLargestFile = size_t{2} << 30;

// A wrong path is the caller's fault. A full or failing disk is the machine's.
absl::Status FileError(absl::string_view verb, const std::filesystem::path& path) {
  const int error = errno;
  const std::string message = absl::StrCat("cannot ", verb, " ", path.string(), ": ",
                                           std::generic_category().message(error));
  if (error == ENOSPC || error == EIO || error == EDQUOT) return absl::InternalError(message);
  return error == ENOENT ? absl::NotFoundError(message) : absl::InvalidArgumentError(message);
}

bool WriteAll(int file, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return FileError("read", path);
  const absl::Cleanup closer = [file] { close(file); };
  std::string bytes;
  std::array<char, 1 << 16> buffer;
  while (bytes.size() <= kLargestFile) {
    const ssize_t count = read(file, buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) return FileError("read", path);
    if (count > 0) bytes.append(buffer.data(), count);
  }
  return BadInput(path.string(), " is larger than ", kLargestFile >> 30, " GiB");
}

absl::Status WriteFile(const std::filesystem::path& path, absl::string_view bytes,
                       Readers readers) {
  return WriteFile(path, std::span(&bytes, 1), readers);
}

absl::Status WriteFile(const std::filesystem::path& path, std::span<const absl::string_view> pieces,
                       Readers readers) {
  std::error_code error;
  const auto existing = std::filesystem::status(path, error);
  const bool in_place =
      exists(existing) && (!is_regular_file(existing) || path.parent_path() == "/dev");
  // Through a symbolic link, it is the link's target that is replaced.
  std::filesystem::path target = in_place ? path : weakly_canonical(absolute(path, error), error);
  if (error) target = path;
  static std::atomic<int> serial = 0;
  const std::string draft =
      in_place ? target.string()
               : absl::StrCat(target.string(), ".", getpid(), "-", serial++, ".tmp");

  const int file =
      open(draft.c_str(), O_WRONLY | O_CLOEXEC | (in_place ? O_APPEND : O_CREAT | O_EXCL),
           readers == Readers::kOwnerOnly ? 0600 : 0666);
  if (file < 0) return FileError("write", path);
  const absl::Cleanup closer = [&] {
    close(file);
    if (!in_place) unlink(draft.c_str());
  };
  for (const absl::string_view piece : pieces) {
    if (!WriteAll(file, piece)) return FileError("write", path);
  }
  if (in_place) return absl::OkStatus();
  if (fsync(file) != 0 || rename(draft.c_str(), target.c_str()) != 0)
    return FileError("write", path);

  const int folder = open(target.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return FileError("sync the folder of", path);
  const absl::Cleanup folder_closer = [folder] { close(folder); };
  return fsync(folder) == 0 ? absl::OkStatus() : FileError("sync the folder of", path);
}

}  // namespace privsq
