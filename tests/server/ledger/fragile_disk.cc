#include "tests/server/ledger/fragile_disk.h"

#include <cstring>
#include <utility>

namespace privsq::testing {

struct FragileDisk::Handle : sqlite3_file {
  static Handle& Of(sqlite3_file* file) { return *static_cast<Handle*>(file); }

  static int Close(sqlite3_file* self) {
    Of(self).file.reset();
    return SQLITE_OK;
  }

  static int Read(sqlite3_file* self, void* out, int size, sqlite3_int64 offset) {
    const std::string& content = Of(self).file->cached;
    std::memset(out, 0, size);
    const bool whole =
        offset < std::ssize(content) && content.copy(static_cast<char*>(out), size, offset) == size;
    return whole ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
  }

  static int Write(sqlite3_file* self, const void* bytes, int size, sqlite3_int64 offset) {
    return Of(self).disk->Apply(*Of(self).file,
                                {offset, std::string(static_cast<const char*>(bytes), size)});
  }

  static int Truncate(sqlite3_file* self, sqlite3_int64 size) {
    return Of(self).disk->Apply(*Of(self).file, {size});
  }

  static int Sync(sqlite3_file* self, int /*flags*/) {
    if (!Of(self).disk->Operate()) return SQLITE_IOERR_FSYNC;
    File& file = *Of(self).file;
    for (const Change& change : std::exchange(file.unsynced, {})) change.ApplyTo(file.durable);
    return SQLITE_OK;
  }

  static int Size(sqlite3_file* self, sqlite3_int64* size) {
    *size = Of(self).file->cached.size();
    return SQLITE_OK;
  }

  static int Open(sqlite3_vfs* vfs, const char* name, sqlite3_file* self, int flags, int* out) {
    static const sqlite3_io_methods kMethods = {
        1,
        Close,
        Read,
        Write,
        Truncate,
        Sync,
        Size,
        [](sqlite3_file*, int) { return SQLITE_OK; },
        [](sqlite3_file*, int) { return SQLITE_OK; },
        [](sqlite3_file*, int* reserved) { return *reserved = 0; },
        [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
        [](sqlite3_file*) { return 512; },
        [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; }};
    auto* disk = static_cast<FragileDisk*>(vfs->pAppData);
    auto file = std::make_shared<File>();
    if (name != nullptr) file = disk->files_.try_emplace(name, file).first->second;
    new (self) Handle{{&kMethods}, disk, std::move(file)};
    if (out != nullptr) *out = flags;
    return SQLITE_OK;
  }

  FragileDisk* disk;
  std::shared_ptr<File> file;
};

void FragileDisk::Change::ApplyTo(std::string& content) const {
  if (bytes.empty() || content.size() < offset + bytes.size())
    content.resize(offset + bytes.size());
  bytes.copy(content.data() + offset, bytes.size());
}

FragileDisk::FragileDisk() : vfs_(*sqlite3_vfs_find(nullptr)) {
  vfs_.zName = "fragile";
  vfs_.pAppData = this;
  vfs_.szOsFile = sizeof(Handle);
  vfs_.xOpen = Handle::Open;
  vfs_.xDelete = [](sqlite3_vfs* vfs, const char* name, int) {
    auto* disk = static_cast<FragileDisk*>(vfs->pAppData);
    if (!disk->Operate()) return SQLITE_IOERR_DELETE;
    disk->files_.erase(name);
    return SQLITE_OK;
  };
  vfs_.xAccess = [](sqlite3_vfs* vfs, const char* name, int, int* exists) {
    *exists = static_cast<FragileDisk*>(vfs->pAppData)->files_.contains(name);
    return SQLITE_OK;
  };
  sqlite3_vfs_register(&vfs_, /*makeDflt=*/1);
}

FragileDisk::~FragileDisk() {
  sqlite3_vfs_unregister(&vfs_);
  sqlite3_vfs_register(sqlite3_vfs_find("unix"), /*makeDflt=*/1);
}

bool FragileDisk::Operate() {
  if (operations_left_ == 0) return false;
  if (operations_left_ > 0) --operations_left_;
  return true;
}

int FragileDisk::Apply(File& file, Change change) {
  if (!Operate()) return SQLITE_IOERR_WRITE;
  change.ApplyTo(file.cached);
  file.unsynced.push_back(std::move(change));
  return SQLITE_OK;
}

void FragileDisk::Reboot(uint64_t seed) {
  std::mt19937_64 random(seed);
  for (auto& [name, file] : files_) {
    for (Change& change : std::exchange(file->unsynced, {})) {
      const uint64_t fate = seed % 3 == 0 ? 0 : random() % 4;  // Sometimes all of them land.
      if (fate == 2) continue;
      if (fate == 3 && !change.bytes.empty()) change.bytes[random() % change.bytes.size()] ^= 0x55;
      change.ApplyTo(file->durable);
    }
    file->cached = file->durable;
  }
  Heal();
}

}  // namespace privsq::testing
