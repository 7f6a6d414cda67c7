#include "server/ledger/sqlite_store.h"

#include <sqlite3.h>

#include <chrono>
#include <mutex>
#include <string>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"

namespace privsq {
namespace {

// A little more than the log holds when SQLite checkpoints it and starts again from its head.
constexpr int64_t kLogBytes = int64_t{4400} << 10;
constexpr int kPagesPerCopyStep = 512;

absl::Status Failure(sqlite3* database) {
  const int code = sqlite3_errcode(database);
  // Our statements are fixed, so a plain error means that a table is not as it should be.
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
  return {damaged ? absl::StatusCode::kDataLoss : absl::StatusCode::kInternal,
          sqlite3_errmsg(database)};
}

class SqliteRow final : public Store::Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t Integer(int column) const override { return sqlite3_column_int64(statement_, column); }
  double Real(int column) const override { return sqlite3_column_double(statement_, column); }
  std::string Bytes(int column) const override {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    if (bytes == nullptr) return "";
    return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

struct Binder {
  // SQLite reads a null pointer as NULL, and an empty view may hold one.
  static const char* Start(absl::string_view text) { return text.empty() ? "" : text.data(); }

  int operator()(std::monostate) const { return sqlite3_bind_null(statement, index); }
  int operator()(int64_t value) const { return sqlite3_bind_int64(statement, index, value); }
  int operator()(double value) const { return sqlite3_bind_double(statement, index, value); }
  int operator()(absl::string_view text) const {
    return sqlite3_bind_text64(statement, index, Start(text), text.size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  int operator()(Store::Blob blob) const {
    return sqlite3_bind_blob64(statement, index, Start(blob.bytes), blob.bytes.size(),
                               SQLITE_STATIC);
  }

  sqlite3_stmt* statement;
  int index;
};

class SqliteStore final : public Store {
 public:
  ~SqliteStore() override {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
    sqlite3_close(database_);
  }

  absl::Status Open(const std::filesystem::path& file, IfMissing if_missing) {
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                      (if_missing == IfMissing::kCreate ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &database_, flags, nullptr) !=
        SQLITE_OK)
      return Failure(database_);
    // With one connection and an exclusive lock, no two checkpoints can race.
    PRIVSQ_RETURN_IF_ERROR(Expect("PRAGMA locking_mode = EXCLUSIVE", "exclusive"));
    PRIVSQ_RETURN_IF_ERROR(Expect("PRAGMA journal_mode = WAL", "wal"));
    PRIVSQ_RETURN_IF_ERROR(Execute("PRAGMA synchronous = FULL"));
    PRIVSQ_RETURN_IF_ERROR(Expect("PRAGMA synchronous", "2"));
    PRIVSQ_RETURN_IF_ERROR(Execute("PRAGMA journal_size_limit = 8388608"));
    PRIVSQ_RETURN_IF_ERROR(Execute("PRAGMA cache_size = -8192"));
    // Stored replies are already public, so there is nothing to wipe.
    PRIVSQ_RETURN_IF_ERROR(Execute("PRAGMA secure_delete = OFF"));
    return Expect("PRAGMA quick_check(1)", "ok");
  }

  absl::Status Begin() override {
    mutex_.lock();
    if (++transactions_ == kTransactionsOfALongRun) GrowLog();
    absl::Status status = Execute("BEGIN IMMEDIATE");
    if (!status.ok()) mutex_.unlock();
    return status;
  }

  absl::Status Commit() override {
    const std::lock_guard lock(mutex_, std::adopt_lock);
    return Execute("COMMIT");
  }

  void Rollback() override {
    const std::lock_guard lock(mutex_, std::adopt_lock);
    Execute("ROLLBACK").IgnoreError();  // SQLite may have rolled back already.
  }

  absl::Status Run(const char* sql, std::span<const Parameter> parameters,
                   absl::FunctionRef<void(const Row&)> each_row) override {
    sqlite3_stmt*& cached = statements_[sql];
    if (cached == nullptr && sqlite3_prepare_v3(database_, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                                &cached, nullptr) != SQLITE_OK)
      return Failure(database_);
    sqlite3_stmt* statement = cached;
    const absl::Cleanup reset = [statement] { sqlite3_reset(statement); };
    int index = 0;
    for (const Parameter& parameter : parameters)
      if (std::visit(Binder{statement, ++index}, parameter) != SQLITE_OK) return Failure(database_);
    int result = SQLITE_ROW;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) each_row(SqliteRow(statement));
    return result == SQLITE_DONE ? absl::OkStatus() : Failure(database_);
  }

  absl::Status CopyTo(const std::filesystem::path& file) override {
    sqlite3* copy = nullptr;
    const absl::Cleanup close = [&copy] { sqlite3_close(copy); };
    if (sqlite3_open(std::filesystem::absolute(file).c_str(), &copy) != SQLITE_OK)
      return Failure(copy);
    std::unique_lock lock(mutex_);
    sqlite3_backup* backup = sqlite3_backup_init(copy, "main", database_, "main");
    if (backup == nullptr) return Failure(copy);
    // SQLite applies this connection's commits to the pages that it has already copied.
    int result = SQLITE_OK;
    while ((result = sqlite3_backup_step(backup, kPagesPerCopyStep)) == SQLITE_OK) {
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      lock.lock();
    }
    sqlite3_backup_finish(backup);
    return result == SQLITE_DONE ? absl::OkStatus() : absl::InternalError(sqlite3_errstr(result));
  }

 private:
  static constexpr int64_t kTransactionsOfALongRun = 12;

  absl::Status Execute(const char* sql) {
    return Run(sql, {}, [](const Row&) {});
  }

  absl::Status Expect(const char* sql, absl::string_view wanted) {
    std::string found;
    PRIVSQ_RETURN_IF_ERROR(Run(sql, {}, [&found](const Row& row) { found = row.Bytes(0); }));
    if (found == wanted) return absl::OkStatus();
    return absl::DataLossError(absl::StrCat(sql, " gave: ", found));
  }

  // A sync that also has to record a file's new length takes twice as long. So the log is filled
  // out with zeros, which recovery ignores. Failing to do so costs only speed.
  void GrowLog() {
    sqlite3_file* log = nullptr;
    sqlite3_file_control(database_, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    sqlite3_int64 size = 0;
    if (log == nullptr || log->pMethods == nullptr ||
        log->pMethods->xFileSize(log, &size) != SQLITE_OK || size == 0)
      return;
    const std::string zeros(4096, '\0');
    for (; size < kLogBytes; size += zeros.size())
      if (log->pMethods->xWrite(log, zeros.data(), zeros.size(), size) != SQLITE_OK) return;
  }

  std::mutex mutex_;  // Held throughout a transaction, or one step of a copy.
  sqlite3* database_ = nullptr;
  int64_t transactions_ = 0;
  absl::flat_hash_map<const void*, sqlite3_stmt*> statements_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& file,
                                                       IfMissing if_missing) {
  auto store = std::make_unique<SqliteStore>();
  PRIVSQ_RETURN_IF_ERROR(store->Open(file, if_missing));
  return store;
}

}  // namespace privsq
