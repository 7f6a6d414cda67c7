#include "server/curator/directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "common/model/printable.h"
#include "server/ledger/sqlite_store.h"

namespace privsq {

namespace fs = std::filesystem;

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

absl::Status FileError(absl::string_view doing, const fs::path& path,
                       const std::error_code& error) {
  if (!error) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("cannot ", doing, " ", path.string(), ": ", error.message()));
}

absl::Status Sync(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.number() >= 0 && fsync(file.number()) == 0) return absl::OkStatus();
  return FileError("sync", path, {errno, std::generic_category()});
}

absl::StatusOr<std::optional<Lock>> TryLock(const fs::path& file) {
  Lock lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (lock.number() >= 0 && flock(lock.number(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno == EWOULDBLOCK) return std::nullopt;
  return FileError("lock", file, {errno, std::generic_category()});
}

absl::Status Directory::Check() const {
  std::error_code error;
  if (fs::exists(unfinished(), error))
    return BadInput("'privsqd init' has not finished in ", root.string(), "; run it again");
  if (fs::exists(ledger(), error)) return absl::OkStatus();
  if (error) return FileError("read", root, error);
  if (!fs::exists(keys(), error))
    return BadInput(root.string(), " is not a curator's directory; make one with 'privsqd init'");
  return absl::DataLossError(absl::StrCat(
      "the ledger ", ledger().string(),
      " is missing, so what has been spent is unknown; put it back, or use 'privsqd restore'"));
}

absl::Status Directory::MakeFolders() const {
  for (const fs::path& folder : {root, keys(), tables(), schemas()}) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (!error) fs::permissions(folder, fs::perms::owner_all, error);
    PRIVSQ_RETURN_IF_ERROR(FileError("make", folder, error));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Ledger>> Directory::OpenLedger() const {
  absl::StatusOr<std::unique_ptr<Store>> store = OpenSqliteStore(ledger());
  absl::StatusOr<std::unique_ptr<Ledger>> opened =
      store.ok() ? Ledger::Open(*std::move(store), mark()) : store.status();
  if (opened.ok()) return opened;
  if (!absl::IsDataLoss(opened.status()))
    return Within(absl::StrCat("cannot open the ledger ", ledger().string()), opened.status());
  return absl::DataLossError(
      absl::StrCat("the ledger ", ledger().string(), " is damaged (", opened.status().message(),
                   "), so what has been spent is unknown; use 'privsqd restore' with a backup"));
}

absl::Status CheckName(absl::string_view kind, absl::string_view name) {
  const bool plain = absl::c_all_of(name, [](unsigned char c) {
    return c >= 0x80 || absl::ascii_isalnum(c) ||
           absl::string_view("_-.@+ ()'").find(c) != absl::string_view::npos;
  });
  if (plain && !name.empty() && name.size() <= 64 && name[0] != '.' && name[0] != '-' &&
      absl::StripAsciiWhitespace(name) == name && Printable(name) == name)
    return absl::OkStatus();
  return BadInput(Quoted(name), " cannot name ", kind,
                  ": use up to 64 letters, digits, inner spaces and _ - . @ + ( ) ', and start "
                  "with neither . nor -");
}

}  // namespace privsq
