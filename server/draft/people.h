// Bounds the rows of each person.
//
// Claim: which of a person's rows are kept depends only on their id and on how many rows they have,
// so adding or removing a person leaves everyone else's choice as it was. Ids of over 11 bytes are
// told apart by 95 bits of their SHA-256.
//
// The kept rows are evenly spaced among the person's own, from a start that their id picks. Keeping
// the first few would favour early rows in a file that is sorted by time.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/load/report.h"
#include "common/load/source.h"

namespace privsq {

struct People {
  std::vector<bool> kept;      // For each row of the file.
  std::vector<bool> one_each;  // One row of each person, for drafting.
  int64_t count = 0;
  int64_t cut = 0;  // Who had more than `max_rows`.
  int64_t most_rows = 0;
  Mishaps nameless;  // Rows with no id.
};

// Makes one pass. A row with no id is dropped, since it could be anyone's.
absl::StatusOr<People> FindPeople(Source& source, size_t column, int64_t max_rows,
                                  const std::vector<std::string>& missing_values);

}  // namespace privsq
