// A run of rows of one column, unpacked: how rows enter and leave a Table.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace privsq {

struct Cells {
  std::vector<int64_t> ranks;      // As Field defines them. Empty for an open column.
  std::vector<std::string> texts;  // For an open column.
  // 1 where the cell is missing, and its rank or text means nothing. May be empty if none is.
  std::vector<uint8_t> missing;

  size_t size() const { return ranks.size() + texts.size(); }
  bool is_missing(size_t row) const { return !missing.empty() && missing[row] != 0; }
};

}  // namespace privsq
