// One encoded column. Its shape follows from its field alone, never from its values.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "common/model/schema.h"
#include "common/table/cells.h"
#include "common/table/dictionary.h"
#include "common/table/planes.h"

namespace privsq {

// A cell's code is its rank less the field's lowest, or its place in the dictionary. The planes
// are the code's `width`; then, if `nullable`, one that is set where the cell is missing; then, if
// `open`, the 64 of the string's Fingerprint.
struct Column {
  explicit Column(const Field& field);

  int missing_plane() const { return width; }
  int fingerprint_plane() const { return width + (nullable ? 1 : 0); }
  uint64_t CodeOf(int64_t rank) const { return static_cast<uint64_t>(rank) - lowest; }
  size_t bytes() const;

  Cells Read(int64_t first_row, int64_t count) const;

  bool open;
  bool nullable;
  int64_t lowest;
  uint64_t span;    // The highest code.
  uint64_t filler;  // The code of a missing cell: that of the rank nearest 0.
  int width;
  Planes planes;
  Dictionary dictionary;
};

class ColumnBuilder {
 public:
  explicit ColumnBuilder(const Field& field);

  // Whether `cells` may be appended. The error quotes no cell.
  absl::Status Check(const Cells& cells) const;
  void Append(const Cells& cells);
  Column Finish() &&;

 private:
  void AppendRanks(const Cells& cells);
  void WriteChunk();
  void WriteTexts();

  Column column_;
  size_t max_length_;
  int64_t rows_ = 0;
  // The chunk that is being filled.
  std::array<uint64_t, kChunkRows> codes_{};
  std::array<uint64_t, kChunkRows> missing_{};
  // An open column's codes are known only at the end. Till then a row has its string's number.
  DictionaryBuilder texts_;
  std::vector<uint32_t> numbers_;
};

}  // namespace privsq
