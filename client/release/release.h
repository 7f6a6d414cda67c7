// What every release algorithm returns: a public stand-in for the table, free to use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/model/json.h"
#include "common/model/statistic.h"
#include "common/table/table.h"

namespace privsq {

class Release {
 public:
  virtual ~Release() = default;

  // The source's public facts, with only the released columns in the schema.
  virtual const Schema& schema() const = 0;
  // The estimated number of rows.
  virtual double size() const = 0;

  // For each statistic, its estimated sum in each cell, on the scale of size() rows.
  virtual absl::StatusOr<std::vector<std::vector<double>>> Answer(
      const std::vector<Statistic>& statistics) const = 0;

  virtual absl::StatusOr<Table> Sample(int64_t rows, uint64_t seed) const = 0;

  // The name of this kind of release in a saved file, and its state.
  virtual std::string kind() const = 0;
  virtual Json State() const = 0;
};

}  // namespace privsq
