// The exact counts that a column's draft is made from. They leave only through DraftNoise.
//
// Where a cell is counted depends on its own text alone, so one more row adds at most 1 to one
// count of `votes`, of `bins`, of Texts() and of Codes().
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/load/encode.h"
#include "common/model/text_index.h"
#include "server/draft/bins.h"

namespace privsq {

// What a cell looks like.
enum class Look : uint8_t {
  kFlag,   // 0 or 1.
  kWhole,  // Any other whole number.
  kFraction,
  kDate,
  kTruth,   // true, false, yes or no.
  kWord,    // Other text with no digit.
  kCode,    // Other text with a digit, such as 10th or 02134.
  kMarker,  // N, n/a and so on.
  kMissing,
};
inline constexpr size_t kLooks =
    static_cast<size_t>(Look::kMissing);  // Missing cells cast no vote.

using ValueCounts = std::vector<std::pair<Value, int64_t>>;

class ColumnTally {
 public:
  // `type` is the declared one, if any.
  ColumnTally(std::optional<Type> type, std::vector<std::string> missing_values,
              ReadOptions options, NumberStyle style);

  void Add(const Batch& batch, size_t column);

  std::array<int64_t, kLooks> Votes() const;
  std::array<int64_t, kBins> Bins(Type type) const;
  // The texts that could be categories. A spelling counts `floor` less than it occurs, which spares
  // drawing noise for every value of an identifier.
  ValueCounts Texts(int64_t floor) const;
  // The integers that are written in up to five characters.
  ValueCounts Codes() const;

 private:
  struct Class {
    Look look = Look::kMissing;
    bool binned = false;
    uint8_t bin = 0;
  };
  struct Totals {
    std::array<int64_t, kLooks + 1> votes{};
    std::array<int64_t, kBins> numbers{};
    std::array<int64_t, kBins> dates{};

    void Add(Class kind, int64_t count);
  };
  struct Seen {
    uint32_t count;
    Class kind;
  };

  Class ClassOf(const Number& number, absl::string_view cell) const;
  Class Classify(absl::string_view cell) const;
  Totals AllTotals() const;

  std::optional<Type> type_;
  std::vector<std::string> missing_values_;
  ReadOptions options_;
  NumberStyle style_;
  // Cells that are likely to recur are counted by their text, and the others only by their class.
  TextIndex texts_;
  std::vector<Seen> seen_;
  Totals others_;
};

// Adds the file's column `columns[i]` to `tallies[i]`, in one pass.
absl::Status TallyColumns(Source& source, std::span<const size_t> columns, RowChoice choice,
                          std::span<ColumnTally> tallies);

}  // namespace privsq
