// Where a ledger keeps its records: a transactional SQL database that knows nothing of accounting.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <variant>

#include "absl/functional/function_ref.h"
#include "common/model/status.h"

namespace privsq {

class Store {
 public:
  struct Blob {
    absl::string_view bytes;
  };
  // std::monostate is NULL.
  using Parameter = std::variant<std::monostate, int64_t, double, absl::string_view, Blob>;

  // One row of a result. NULL reads as 0 or as empty.
  class Row {
   public:
    virtual int64_t Integer(int column) const = 0;
    virtual double Real(int column) const = 0;
    virtual std::string Bytes(int column) const = 0;

   protected:
    ~Row() = default;
  };

  virtual ~Store() = default;

  // Starts a transaction that excludes all others. If it succeeds, the same thread later calls one
  // of Commit and Rollback.
  virtual absl::Status Begin() = 0;
  // Success means that the transaction survives a power cut. After a failure its fate is unknown.
  virtual absl::Status Commit() = 0;
  virtual void Rollback() = 0;

  // Runs one statement inside the transaction. `sql` is a string literal, so that its address can
  // key a cache, and names its parameters ?1, ?2 and so on.
  virtual absl::Status Run(const char* sql, std::span<const Parameter> parameters,
                           absl::FunctionRef<void(const Row&)> each_row) = 0;

  // Writes a consistent copy to a new file while transactions go on.
  virtual absl::Status CopyTo(const std::filesystem::path& file) = 0;
};

}  // namespace privsq
