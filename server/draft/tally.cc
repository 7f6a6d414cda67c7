#include "server/draft/tally.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "common/load/dates.h"
#include "common/load/text.h"
#include "common/model/printable.h"

namespace privsq {
namespace {

constexpr size_t kCodeBytes = 5;
constexpr size_t kDateBytes = 10;
constexpr size_t kCategoryBytes = 256;

}  // namespace

ColumnTally::ColumnTally(std::optional<Type> type, std::vector<std::string> missing_values,
                         ReadOptions options, NumberStyle style)
    : type_(type),
      missing_values_(std::move(missing_values)),
      options_(std::move(options)),
      style_(style) {
  for (const std::string& text : missing_values_) {
    if (texts_.Add(text) == seen_.size()) seen_.push_back({0, {}});
  }
}

ColumnTally::Class ColumnTally::ClassOf(const Number& number, absl::string_view cell) const {
  if (!std::isfinite(number.value)) return {Look::kMarker};
  // A number would lose the zeros in front of a postcode, or the last digits of a long id.
  const bool padded = cell.size() > 1 && cell[0] == '0' && absl::ascii_isdigit(cell[1]);
  const bool long_id = !number.whole && cell.size() > 18 &&
                       std::all_of(cell.begin(), cell.end(), absl::ascii_isdigit);
  if (!type_ && (padded || long_id)) return {Look::kCode};
  const Look look = number.whole ? Look::kWhole : Look::kFraction;
  const bool flag = number.value == 0 || number.value == 1;
  return {flag ? Look::kFlag : look, true, BinOfNumber(number.value)};
}

void ColumnTally::Totals::Add(Class kind, int64_t count) {
  votes[static_cast<size_t>(kind.look)] += count;
  if (kind.binned) (kind.look == Look::kDate ? dates : numbers)[kind.bin] += count;
}

ColumnTally::Class ColumnTally::Classify(absl::string_view cell) const {
  cell = Trim(cell);
  if (cell.empty() || std::count(missing_values_.begin(), missing_values_.end(), cell) != 0) {
    return {};
  }
  // The usual identifier: no number starts with a letter, and no date is without gaps.
  if (absl::ascii_isalpha(cell.front()) && absl::ascii_isdigit(cell.back()) &&
      std::all_of(cell.begin(), cell.end(), absl::ascii_isalnum)) {
    return {Look::kCode};
  }
  if (const auto number = type_ == Type::kDate ? std::nullopt : ParseNumber(cell, style_)) {
    return ClassOf(*number, cell);
  }
  if (const auto date = ParseDate(cell, options_))
    return {Look::kDate, true, BinOfDate(date->date)};
  if (IsMarker(cell)) return {Look::kMarker};
  if (std::any_of(cell.begin(), cell.end(), absl::ascii_isdigit)) return {Look::kCode};
  // One letter could as well be a category's code.
  return {cell.size() > 1 && cell.size() <= 5 && ParseBoolean(cell) ? Look::kTruth : Look::kWord};
}

void ColumnTally::Add(const Batch& batch, size_t column) {
  constexpr size_t kAhead = 8;
  const size_t rows = batch.rows();
  const bool large = texts_.size() > 65536;
  for (size_t row = 0; row < rows; ++row) {
    if (large && row + 2 * kAhead < rows) {
      texts_.PrefetchSlot(batch.cell(row + 2 * kAhead, column));
      const int64_t likely = texts_.PrefetchEntry(batch.cell(row + kAhead, column));
      if (likely != TextIndex::kAbsent) __builtin_prefetch(&seen_[likely]);
    }
    const absl::string_view cell = batch.cell(row, column);
    if (const int64_t found = texts_.FindCell(cell); found != TextIndex::kAbsent) {
      ++seen_[found].count;
      continue;
    }
    const std::optional<Number> number = ParseShortNumber(cell, style_.PlainMark());
    const Class kind = number && type_ != Type::kDate ? ClassOf(*number, cell) : Classify(cell);
    const size_t longest =
        !kind.binned ? kCategoryBytes : (kind.look == Look::kDate ? kDateBytes : kCodeBytes);
    if (cell.size() > longest) {
      others_.Add(kind, 1);
    } else {
      texts_.Add(cell);
      seen_.push_back({1, kind});
    }
  }
}

ColumnTally::Totals ColumnTally::AllTotals() const {
  Totals totals = others_;
  for (const Seen& seen : seen_) totals.Add(seen.kind, seen.count);
  return totals;
}

std::array<int64_t, kLooks> ColumnTally::Votes() const {
  std::array<int64_t, kLooks> votes{};
  std::copy_n(AllTotals().votes.begin(), kLooks, votes.begin());
  return votes;
}

std::array<int64_t, kBins> ColumnTally::Bins(Type type) const {
  return type == Type::kDate ? AllTotals().dates : AllTotals().numbers;
}

ValueCounts ColumnTally::Texts(int64_t floor) const {
  absl::flat_hash_map<std::string, int64_t> counts;
  for (int64_t i = 0; i < texts_.size(); ++i) {
    if (seen_[i].count <= floor || seen_[i].kind.look == Look::kMissing) continue;
    const std::string text = texts_.text(i);
    if (IsUtf8(text)) counts[Composed(Unguarded(Trim(text)))] += seen_[i].count - floor;
  }
  ValueCounts sorted(counts.begin(), counts.end());
  std::sort(sorted.begin(), sorted.end());
  return sorted;
}

ValueCounts ColumnTally::Codes() const {
  std::map<int64_t, int64_t> counts;
  for (int64_t i = 0; i < texts_.size(); ++i) {
    if (seen_[i].kind.look != Look::kWhole && seen_[i].kind.look != Look::kFlag) continue;
    counts[*ParseNumber(Trim(texts_.text(i)), style_)->whole] += seen_[i].count;
  }
  return {counts.begin(), counts.end()};
}

absl::Status TallyColumns(Source& source, std::span<const size_t> columns, RowChoice choice,
                          std::span<ColumnTally> tallies) {
  std::vector<std::mutex> locks(columns.size());
  const auto tally = [&](Batch& batch, int) {
    KeepChosen(choice, batch);
    // A column that another worker holds is left until the others are done.
    std::vector<size_t> held;
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::unique_lock lock(locks[i], std::try_to_lock);
      lock ? tallies[i].Add(batch, columns[i]) : held.push_back(i);
    }
    for (const size_t i : held) {
      const std::lock_guard lock(locks[i]);
      tallies[i].Add(batch, columns[i]);
    }
    return absl::OkStatus();
  };
  return source.Pass("drafting", tally, [](Batch&, int) { return absl::OkStatus(); }).status();
}

}  // namespace privsq
