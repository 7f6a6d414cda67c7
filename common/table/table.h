// An immutable encoded table. Copies and derived tables share the storage.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "common/model/schema.h"
#include "common/table/cells.h"
#include "common/table/dictionary.h"

namespace privsq {

class Table {
 public:
  // For small tables. Values must fit the schema.
  static absl::StatusOr<Table> FromRows(const Schema& schema,
                                        const std::vector<std::vector<Value>>& rows);
  // One `Cells` for each field, all of one length.
  static absl::StatusOr<Table> FromColumns(const Schema& schema, std::span<const Cells> columns);

  // The versioned, checksummed file form. Saving is atomic and durable, for the owner alone.
  // The capacity is not saved, and a masked table is refused.
  static absl::StatusOr<Table> Open(const std::filesystem::path& path);
  absl::Status Save(const std::filesystem::path& path) const;

  const Schema& schema() const;
  int64_t rows() const;  // Hidden rows included.
  size_t bytes() const;  // Of the encoded cells.

  Cells Read(int column, int64_t first_row, int64_t count) const;
  Value At(int64_t row, int column) const;
  // Fills `codes` from `first_row` on, within the table, and allocates nothing. A code is the rank
  // less the field's lowest; a missing cell has that of the rank nearest 0. In an open column it is
  // the string's place in the dictionary, which depends on the other rows and is never released.
  void ReadCodes(int column, int64_t first_row, std::span<uint64_t> codes) const;
  // The distinct strings of an open column, those of hidden rows included.
  const Dictionary& dictionary(int column) const;

  // The same rows, but a scan takes as long as one of `capacity` rows, if that is more.
  Table Padded(int64_t capacity) const;
  int64_t capacity() const;
  // The same rows, but for scans no condition holds where `keep` is 0.
  Table Masked(std::span<const uint8_t> keep) const;
  // The same rows with one more column.
  absl::StatusOr<Table> WithColumn(const Field& field, const Cells& cells) const;

  // For the scan.
  struct Storage;
  const Storage& storage() const { return *storage_; }

 private:
  friend class TableBuilder;
  static Table Holding(Storage storage);

  std::shared_ptr<const Storage> storage_;
};

// Encodes rows as they arrive, in little more memory than the table needs.
class TableBuilder {
 public:
  explicit TableBuilder(const Schema& schema);
  TableBuilder(TableBuilder&&) noexcept;
  TableBuilder& operator=(TableBuilder&&) noexcept;
  ~TableBuilder();

  // One `Cells` for each field, all of one length. Refuses a rank outside its field's, a string
  // past its `max_length`, and a missing cell in a required field; a refused call adds nothing.
  absl::Status Append(std::span<const Cells> columns);
  Table Finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace privsq
