// The curator's directory: what is in it, and who may use it when.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "server/ledger/ledger.h"

namespace privsq {

// An open file that is closed with this object.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// Held until it is destroyed, or the process ends.
using Lock = Descriptor;
// Empty if another process holds it.
absl::StatusOr<std::optional<Lock>> TryLock(const std::filesystem::path& file);

struct Directory {
  std::filesystem::path root;

  std::filesystem::path ledger() const { return root / "ledger.db"; }
  std::filesystem::path mark() const { return root / "ledger.mark"; }
  std::filesystem::path keys() const { return root / "keys"; }
  std::filesystem::path tables() const { return root / "tables"; }
  std::filesystem::path schemas() const { return root / "schemas"; }
  std::filesystem::path schema(const std::string& dataset) const {
    return schemas() / (dataset + ".json");
  }
  // Whoever has the ledger open holds the first; a server holds both.
  std::filesystem::path ledger_lock() const { return root / "ledger.lock"; }
  std::filesystem::path server_lock() const { return root / "server.lock"; }
  // Where the server listens, or last did.
  std::filesystem::path address() const { return root / "address"; }
  // The running server's console, with its secret.
  std::filesystem::path console() const { return root / "console.url"; }
  // Present until init has finished.
  std::filesystem::path unfinished() const { return root / "unfinished"; }

  // Whether init has made this directory, as far as can be told without opening the ledger.
  absl::Status Check() const;
  // Makes the folders, for their owner alone.
  absl::Status MakeFolders() const;
  // The caller holds the ledger's lock.
  absl::StatusOr<std::unique_ptr<Ledger>> OpenLedger() const;
};

// Names of datasets and analysts stand in file names, certificates and logs.
absl::Status CheckName(absl::string_view kind, absl::string_view name);

// Makes a file, or a folder's list of files, durable.
absl::Status Sync(const std::filesystem::path& path);

// "cannot <doing> <path>: <why>", or OK if `error` is none.
absl::Status FileError(absl::string_view doing, const std::filesystem::path& path,
                       const std::error_code& error);

}  // namespace privsq
