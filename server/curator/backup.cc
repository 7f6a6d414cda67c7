#include "server/curator/backup.h"

#include "absl/cleanup/cleanup.h"

namespace privsq {
namespace {

namespace fs = std::filesystem;

absl::Status CopyFile(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::copy_file(from, to, error);
  PRIVSQ_RETURN_IF_ERROR(FileError("copy", from, error));
  return Sync(to);
}

absl::Status CopyFolder(const fs::path& from, const fs::path& to) {
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(from, error))
    PRIVSQ_RETURN_IF_ERROR(CopyFile(file, to / file.path().filename()));
  PRIVSQ_RETURN_IF_ERROR(FileError("read", from, error));
  return Sync(to);
}

absl::Status Move(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  return FileError("move", from, error);
}

// Gives the ledger in `copy` the files that it needs. Opening it checks it and, since it has no
// mark, seals it.
absl::Status Complete(const Directory& from, const Directory& copy) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Ledger> ledger, copy.OpenLedger());
  PRIVSQ_ASSIGN_OR_RETURN(const Overview overview, ledger->Survey());
  for (const DatasetAccounts& dataset : overview.datasets)
    if (const std::string& table = dataset.record.table; !table.empty())
      PRIVSQ_RETURN_IF_ERROR(CopyFile(from.tables() / table, copy.tables() / table));
  PRIVSQ_RETURN_IF_ERROR(Sync(copy.tables()));
  PRIVSQ_RETURN_IF_ERROR(CopyFolder(from.keys(), copy.keys()));
  PRIVSQ_RETURN_IF_ERROR(CopyFolder(from.schemas(), copy.schemas()));
  return Sync(copy.root);
}

fs::path LogOf(const Directory& directory) { return directory.ledger().concat("-wal"); }

auto RemoveLater(const Directory& staged) {
  return absl::Cleanup([&staged] {
    std::error_code ignored;
    fs::remove_all(staged.root, ignored);
  });
}

}  // namespace

absl::Status WriteBackup(const Directory& from, Ledger& ledger, const fs::path& to) {
  const fs::path target = to.has_filename() ? to : to.parent_path();
  std::error_code error;
  if (fs::exists(target, error) &&
      !(fs::is_directory(target, error) && fs::is_empty(target, error)))
    return BadInput(target.string(), " exists already; name a new directory for the backup");
  PRIVSQ_ASSIGN_OR_RETURN(const std::string token, RandomToken());
  const Directory staged{fs::path(target).concat(".partial-" + token.substr(0, 8))};
  const auto remove = RemoveLater(staged);
  PRIVSQ_RETURN_IF_ERROR(staged.MakeFolders());
  PRIVSQ_RETURN_IF_ERROR(Within("cannot copy the ledger", ledger.CopyTo(staged.ledger())));
  PRIVSQ_RETURN_IF_ERROR(Complete(from, staged));
  PRIVSQ_RETURN_IF_ERROR(Move(staged.root, target));
  return Sync(target / "..");
}

absl::StatusOr<fs::path> Restore(const Directory& backup, const Directory& to) {
  std::error_code error;
  if (!fs::exists(backup.ledger(), error))
    return BadInput(backup.root.string(), " is not a backup; make one with 'privsqd backup'");
  if (fs::exists(to.root, error) && !fs::is_empty(to.root, error) &&
      !fs::exists(to.keys(), error) && !fs::exists(to.ledger_lock(), error))
    return BadInput(to.root.string(), " holds other files; restore to a new or empty directory");
  if (fs::equivalent(backup.root, to.root, error))
    return BadInput("a backup cannot be restored onto itself");
  PRIVSQ_RETURN_IF_ERROR(to.MakeFolders());
  PRIVSQ_ASSIGN_OR_RETURN(const std::optional<Lock> lock, TryLock(to.ledger_lock()));
  if (!lock) return BadInput(to.root.string(), " is in use; stop its server first");

  PRIVSQ_ASSIGN_OR_RETURN(const std::string token, RandomToken());
  const Directory staged{to.root / ("restoring-" + token.substr(0, 8))};
  const auto remove = RemoveLater(staged);
  PRIVSQ_RETURN_IF_ERROR(staged.MakeFolders());
  PRIVSQ_RETURN_IF_ERROR(CopyFile(backup.ledger(), staged.ledger()));
  if (fs::exists(LogOf(backup), error))
    PRIVSQ_RETURN_IF_ERROR(CopyFile(LogOf(backup), LogOf(staged)));
  PRIVSQ_RETURN_IF_ERROR(Complete(backup, staged));

  // The old ledger leaves first and the new one comes last, so a crash in between leaves none.
  const fs::path aside = to.root / ("replaced-" + token.substr(0, 8));
  for (const fs::path& part : {to.ledger(), LogOf(to), to.keys(), to.tables(), to.schemas()}) {
    if (!fs::exists(part, error) || fs::is_empty(part, error)) continue;
    fs::create_directory(aside, error);
    PRIVSQ_RETURN_IF_ERROR(Move(part, aside / part.filename()));
  }
  fs::remove(to.unfinished(), error);
  for (const fs::path& part : {to.keys(), to.tables(), to.schemas(), to.ledger()})
    PRIVSQ_RETURN_IF_ERROR(Move(staged.root / part.filename(), part));
  PRIVSQ_RETURN_IF_ERROR(Sync(to.root));
  return fs::exists(aside, error) ? aside : fs::path();
}

}  // namespace privsq
