// How a dataset's file is read. Kept with the dataset, so that a reload reads the same way.
#pragma once

#include <cstdint>
#include <string>

#include "common/load/options.h"

namespace privsq {

struct DataSettings {
  ReadOptions read;
  std::string person;    // The column that tells people apart. Empty if each row is a person.
  int64_t max_rows = 1;  // Of one person.

  absl::Status Validate() const;

  // Versioned JSON.
  std::string Serialize() const;
  static absl::StatusOr<DataSettings> Parse(absl::string_view text);

  friend bool operator==(const DataSettings&, const DataSettings&) = default;
};

}  // namespace privsq
