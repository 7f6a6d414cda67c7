// The instructions that read one column. Which are chosen depends on the field, the request and the
// table's capacity, never on the rows.
#pragma once

#include <span>
#include <string>

#include "common/scan/binning.h"
#include "common/scan/circuit.h"

namespace privsq::scan {

class ColumnCircuits {
 public:
  ColumnCircuits(Circuit& circuit, const Column& column, int64_t capacity)
      : circuit_(circuit), column_(column), capacity_(capacity) {}

  // Bits.
  Wire Plane(int plane);
  Wire Missing();
  Wire InGroup(const Binning& binning, int32_t group);
  Wire TextIn(std::span<const std::string> texts);
  Wire TextLess(const std::string& text);

  // Indexes.
  Wire Groups(const Binning& binning);
  // The entry of `map` for the cell's place in `texts`; then come one for others and one for
  // missing.
  Wire TextGroups(std::span<const std::string> texts, std::span<const int32_t> map);
  Wire Codes();  // For a column of at most 32 bits.

  // 64-bit integers.
  Wire Ranks();
  Wire HashInput();

  // Doubles.
  Wire Numbers(Type type);

  // Whether a table with an entry for each code is worth building.
  bool fits_table() const;

 private:
  Wire AtLeast(uint64_t code);
  Wire Equal(uint64_t code);
  Wire TextAtLeast(uint64_t code);
  Wire Search(std::span<const uint64_t> edges, std::span<const int32_t> groups,
              int32_t missing_group);

  Circuit& circuit_;
  const Column& column_;
  int64_t capacity_;
};

// Instructions from an index to an index.
Wire MapIndex(Circuit& circuit, Wire index, std::vector<int32_t> map);
Wire ReplaceWhere(Circuit& circuit, Wire index, Wire bits, int32_t replacement);
// groups[how many of the sorted `edges` are at most `code`], which is an index or a 64-bit integer.
Wire SearchEdges(Circuit& circuit, Wire code, std::span<const uint64_t> edges,
                 std::span<const int32_t> groups);

// Up to this width, a column is compared by single gates, which its comparisons share.
inline constexpr int kGateWidth = 10;

}  // namespace privsq::scan
