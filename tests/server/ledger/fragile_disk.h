// A disk in memory whose power can be cut. While one exists, it is SQLite's file system.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace privsq::testing {

class FragileDisk {
 public:
  FragileDisk();
  FragileDisk(const FragileDisk&) = delete;
  ~FragileDisk();

  // After this many more writes and syncs, every one fails.
  void CutPowerAfter(int64_t operations) { operations_left_ = operations; }
  bool has_power() const { return operations_left_ != 0; }
  // Lets the disk work again, with nothing lost.
  void Heal() { operations_left_ = -1; }
  // Keeps, drops or garbles each write that was not synced. No file may be open.
  void Reboot(uint64_t seed);

 private:
  struct Change {
    int64_t offset;
    std::string bytes;  // If empty, the file is cut at `offset`.

    void ApplyTo(std::string& content) const;
  };
  struct File {
    std::string cached;
    std::string durable;
    std::vector<Change> unsynced;
  };
  struct Handle;

  bool Operate();
  int Apply(File& file, Change change);

  sqlite3_vfs vfs_;
  std::map<std::string, std::shared_ptr<File>> files_;
  int64_t operations_left_ = -1;
};

}  // namespace privsq::testing
