// Turns one column's text into cells of one field. Each cell is read on its own.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/load/numbers.h"
#include "common/load/report.h"
#include "common/load/source.h"
#include "common/model/schema.h"
#include "common/model/text_index.h"
#include "common/table/cells.h"

namespace privsq {

// What reading some of a column showed.
struct Findings {
  Mishaps clamped;
  Mishaps made_missing;
  int64_t present = 0;
  Mishaps unknown_spellings;  // Cells with digits that are no number or date at all.
  // Numbers, by Number::Hint. The unsure ones keep examples.
  int64_t points = 0;
  int64_t commas = 0;
  Mishaps unsure_points;
  Mishaps unsure_commas;

  void See(Number::Hint hint, int64_t line, absl::string_view cell);
  void Merge(const Findings& later);
};

class ColumnReader {
 public:
  // `field` and `source` must outlive this.
  ColumnReader(const Field& field, const std::vector<std::string>& missing_values,
               const Source& source);

  // Thread-safe. Fails at a missing value in a required field, a date that could be read two ways,
  // or text that is not UTF-8.
  absl::Status Read(const Batch& batch, size_t column, Cells& cells, Findings& findings) const;

 private:
  enum class Fate : uint8_t { kFits, kMissing, kMisfit, kUnknownSpelling, kClamped };
  struct Reading {
    Fate fate;
    int64_t rank = 0;
  };
  static constexpr int64_t kMissingRank = -1;
  static constexpr int64_t kUnclearRank = -2;

  void Learn(absl::string_view spelling, int64_t rank);
  // Reads the commonest cells, and returns the rows of the others.
  std::vector<uint32_t> ReadPlain(const Batch& batch, size_t column, Cells& cells,
                                  Findings& findings) const;
  absl::StatusOr<Reading> ReadAny(absl::string_view cell, int64_t line, Findings& findings) const;
  Reading ReadNumber(absl::string_view cell, int64_t line, Findings& findings) const;
  Reading ReadLevel(absl::string_view cell) const;
  Reading ReadOpen(absl::string_view cell, std::string& text) const;
  // From the rank that a value has in an unbounded column of this type.
  Reading Fit(int64_t plain_rank) const;

  const Field& field_;
  const Source& source_;
  int64_t lowest_ = 0;
  int64_t highest_ = 0;
  TextIndex spellings_;  // Of missing values, levels and booleans.
  std::vector<int64_t> spelled_ranks_;
  absl::flat_hash_map<std::string, int64_t> folded_ranks_;  // For a string's levels.
  absl::flat_hash_map<int64_t, int64_t> level_ranks_;       // For other levels, by plain rank.
  std::vector<int64_t> missing_ranks_;  // Of missing values that are numbers, such as -999.
};

}  // namespace privsq
