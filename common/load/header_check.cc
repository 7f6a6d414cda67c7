#include "common/load/header_check.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/load/dates.h"
#include "common/load/numbers.h"
#include "common/load/text.h"

namespace privsq {
namespace {

constexpr size_t kRowsExamined = 1000;

bool IsValue(absl::string_view cell) {
  const std::optional<Number> number = ParseNumber(cell, {});
  return (number && std::isfinite(number->value)) || ParseDate(cell, {});
}

// Coarse features that names, ids or codes in one column tend to share.
int ShapeOf(absl::string_view cell) {
  return int{cell.find_first_of("0123456789") != cell.npos} + 2 * absl::StrContains(cell, '@') +
         4 * absl::StrContains(cell, ' ') + 8 * absl::ascii_isupper(cell[0]) +
         16 * (cell.size() <= 2);
}

// The cells of one column below one row.
struct Below {
  size_t filled = 0;
  size_t values = 0;  // Numbers and dates.
  size_t distinct = 0;
  size_t like_top = 0;  // Of the same shape.
  bool repeats_top = false;

  bool typed() const { return values * 2 > filled; }
};

bool SameCells(const Batch& sample, size_t a, size_t b) {
  for (size_t column = 0; column < sample.width(a); ++column) {
    if (column >= sample.width(b) || sample.cell(a, column) != sample.cell(b, column)) return false;
  }
  return true;
}

Below Examine(const Batch& sample, size_t top, size_t column) {
  Below below;
  absl::flat_hash_set<std::string> seen;
  for (size_t row = top + 1; row < std::min(sample.rows(), top + kRowsExamined); ++row) {
    // Files that were joined end to end repeat their header.
    if (column >= sample.width(row) || (sample.width(top) > 1 && SameCells(sample, top, row))) {
      continue;
    }
    const absl::string_view cell = sample.cell(row, column);
    if (!cell.empty()) seen.insert(Folded(cell));
    if (IsMarker(cell)) continue;
    ++below.filled;
    below.values += IsValue(cell);
    below.like_top +=
        !sample.cell(top, column).empty() && ShapeOf(cell) == ShapeOf(sample.cell(top, column));
  }
  below.distinct = seen.size();
  below.repeats_top = seen.contains(Folded(sample.cell(top, column)));
  return below;
}

}  // namespace

bool HasValues(const Batch& sample, size_t row) {
  for (size_t column = 0; column < sample.width(row); ++column) {
    if (IsValue(sample.cell(row, column)) || Examine(sample, row, column).repeats_top) return true;
  }
  return false;
}

absl::Status CheckHeader(const Batch& sample, size_t header, bool need_proof) {
  // One person may well be unusual in a column or two.
  constexpr size_t kEnough = 3;
  size_t judged = 0;
  size_t unlike_rows = 0;
  for (size_t column = 0; column < sample.width(header) && unlike_rows < kEnough; ++column) {
    const absl::string_view cell = sample.cell(header, column);
    if (cell.empty()) continue;
    ++judged;
    const Below below = Examine(sample, header, column);
    if (IsMarker(cell) && cell != "n") continue;
    unlike_rows += below.typed() || (below.filled >= 10 && below.distinct * 5 <= below.filled) ||
                   (below.filled > 0 && below.like_top == 0) ||
                   absl::EndsWithIgnoreCase(cell, "name");
  }
  const bool stands_out = !need_proof || unlike_rows >= std::clamp<size_t>(judged, 1, kEnough);
  const bool values = HasValues(sample, header);
  if (stands_out && !values) return absl::OkStatus();
  return BadInput("line ", sample.line(header), values ? " looks like data" : " could be data",
                  ", and column names are public; pass --no-header if it is a row, or --header if "
                  "it names the columns");
}

absl::Status CheckBelowHeader(const Batch& sample, size_t header) {
  const size_t row = header + 1;
  if (row + 1 >= sample.rows()) return absl::OkStatus();
  size_t words_over_values = 0;
  bool words = false;
  bool brackets = false;
  bool dashes = false;
  for (size_t column = 0; column < sample.width(row); ++column) {
    const absl::string_view cell = sample.cell(row, column);
    dashes |= cell == "-" && Examine(sample, row, column).typed();
    if (IsMarker(cell)) continue;
    if (IsValue(cell)) return absl::OkStatus();
    words = true;
    const Below below = Examine(sample, row, column);
    if (below.repeats_top) return absl::OkStatus();
    if (!below.typed() || cell.find_first_of("0123456789") == 0) continue;
    ++words_over_values;
    brackets |= cell.front() == '(' || cell.front() == '[';
  }
  if (words ? words_over_values < 2 && !brackets : !dashes) return absl::OkStatus();
  return BadInput("line ", sample.line(row),
                  " looks like units or a second header, since it has text where the rows have "
                  "numbers; delete it, or move it down if it is a row");
}

absl::Status CheckFirstRow(const Batch& sample, size_t row) {
  if (sample.width(row) < 3 || IsValue(sample.cell(row, 0))) return absl::OkStatus();
  for (size_t column = 1; column < sample.width(row); ++column) {
    if (!sample.cell(row, column).empty()) return absl::OkStatus();
  }
  return BadInput("line ", sample.line(row),
                  " could be a title or a row; say how many lines are above the table with --skip");
}

absl::Status NotUtf8(int64_t line) {
  return BadInput("line ", line,
                  " is not UTF-8; name the file's encoding, as in --encoding windows-1252");
}

}  // namespace privsq
