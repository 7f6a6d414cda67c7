// The public description of a table. Every range and every list of groups comes from here.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/model/status.h"
#include "common/model/value.h"

namespace privsq {

// A column is of one of three kinds:
//   listed    it has `levels` (an enum), of any type, and is unordered;
//   ordered   an integer, number, boolean or date with no levels; its bounds may be absent;
//   open      a string with no levels.
//
// A present cell of a listed or ordered column has a *rank*, a 64-bit integer: the index of its
// level, the integer itself, 0 or 1, the date's days, or RankOfNumber.
struct Field {
  std::string name;
  Type type = Type::kString;
  bool required = false;
  Value minimum;  // Of `type`, or missing if there is no bound.
  Value maximum;
  std::vector<Value> levels;
  std::optional<int32_t> max_length;  // In bytes.

  bool listed() const { return !levels.empty(); }
  bool open() const { return type == Type::kString && levels.empty(); }
  bool ordered() const { return !listed() && !open(); }
  // Whether the schema limits the values: by levels, by both bounds, or by being boolean.
  bool bounded() const;

  // The ranks that a cell may have, both ends included. Not for open columns.
  int64_t lowest_rank() const;
  int64_t highest_rank() const;
  Value ValueOfRank(int64_t rank) const;
  // Empty if `value` is missing, of another type or not a level. Does not clamp. Linear in levels.
  std::optional<int64_t> RankOf(const Value& value) const;

  friend bool operator==(const Field&, const Field&) = default;
};

struct Schema {
  std::vector<Field> fields;
  std::vector<std::string> missing_values = {""};

  // The index of the column called `name`, or failing that, of the only one that differs from it
  // in letter case. The error suggests names.
  absl::StatusOr<int> Find(absl::string_view name) const;

  // Checks names, bounds, levels and limits. The error names the field.
  absl::Status Validate() const;

  friend bool operator==(const Schema&, const Schema&) = default;
};

}  // namespace privsq
