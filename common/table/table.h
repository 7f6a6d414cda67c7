// An immutable encoded table. Copies and derived tables share the storage.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "common/model/schema.h"
#include "common/table/cells.h"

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
  // Fills `ranks` from `first_row` on, within the table, and allocates nothing. A missing cell has
  // the rank nearest 0. An open column gives each string's place among its distinct strings in byte
  // order. That depends on the other rows, so it may be compared or counted but never released.
  void ReadRanks(int column, int64_t first_row, std::span<int64_t> ranks) const;
  // The distinct strings of an open column, hidden rows included, and the one at each place.
  int64_t DistinctTexts(int column) const;
  absl::string_view TextOfRank(int column, int64_t rank) const;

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

  // One `Cells` for each field, all of one length. Refuses a rank outside its field's, and a
  // missing cell in a required field; a refused call adds nothing.
  absl::Status Append(std::span<const Cells> columns);
  Table Finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace privsq
