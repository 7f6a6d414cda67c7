#include "common/load/column_reader.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/strip.h"
#include "common/load/dates.h"
#include "common/load/header_check.h"
#include "common/load/text.h"
#include "common/model/limits.h"
#include "common/model/printable.h"

namespace privsq {
namespace {

bool IsNumeric(Type type) { return type == Type::kInteger || type == Type::kNumber; }

absl::Status DateInDoubt(absl::string_view cell, int64_t line, DateReading::Doubt doubt) {
  return BadInput("line ", line, " has the date ", Quoted(cell),
                  doubt == DateReading::Doubt::kOrder
                      ? ", which is ambiguous; pass --date-order dmy, mdy or ymd"
                      : ", whose century is ambiguous; pass the earliest year that two digits may "
                        "mean, as in --first-year 1930");
}

}  // namespace

void Findings::See(Number::Hint hint, int64_t line, absl::string_view cell) {
  points += hint == Number::Hint::kPoint;
  commas += hint == Number::Hint::kComma;
  if (hint == Number::Hint::kPointUnsure) unsure_points.Add(line, cell);
  if (hint == Number::Hint::kCommaUnsure) unsure_commas.Add(line, cell);
}

void Findings::Merge(const Findings& later) {
  clamped.Merge(later.clamped);
  made_missing.Merge(later.made_missing);
  present += later.present;
  unknown_spellings.Merge(later.unknown_spellings);
  points += later.points;
  commas += later.commas;
  unsure_points.Merge(later.unsure_points);
  unsure_commas.Merge(later.unsure_commas);
}

ColumnReader::ColumnReader(const Field& field, const std::vector<std::string>& missing_values,
                           const Source& source)
    : field_(field), source_(source) {
  if (!field.open())
    std::tie(lowest_, highest_) = std::pair(field.lowest_rank(), field.highest_rank());
  const Field plain{.type = field.type};
  for (const std::string& text : missing_values) {
    Learn(text, kMissingRank);
    const std::optional<Number> number = ParseNumber(text, {});
    if (number && field.type == Type::kNumber)
      missing_ranks_.push_back(RankOfNumber(number->value));
    if (number && number->whole && field.type == Type::kInteger) {
      missing_ranks_.push_back(*number->whole);
    }
  }
  for (int64_t rank = 0; rank < field.levels.size(); ++rank) {
    const Value& level = field.levels[rank];
    if (field.type != Type::kString) {
      level_ranks_[*plain.RankOf(level)] = rank;
      if (field.type != Type::kNumber) Learn(ToString(level), rank);
      continue;
    }
    Learn(Guarded(ToString(level)), rank);
    const auto [entry, fresh] = folded_ranks_.emplace(Folded(ToString(level)), rank);
    if (!fresh) entry->second = kUnclearRank;
  }
  if (field.type == Type::kString) {
    for (int64_t rank = 0; rank < field.levels.size(); ++rank)
      Learn(ToString(field.levels[rank]), rank);
  } else if (field.type == Type::kBoolean && !field.listed()) {
    for (const char* word : {"0", "1", "f", "t", "N", "Y", "no", "yes", "No", "Yes", "false",
                             "true", "False", "True", "FALSE", "TRUE"}) {
      Learn(word, *ParseBoolean(word));
    }
  }
  Learn("", kMissingRank);
}

void ColumnReader::Learn(absl::string_view spelling, int64_t rank) {
  if (spellings_.Add(spelling) == spelled_ranks_.size()) spelled_ranks_.push_back(rank);
}

absl::Status ColumnReader::Read(const Batch& batch, size_t column, Cells& cells,
                                Findings& findings) const {
  const size_t rows = batch.rows();
  cells.missing.assign(rows, 0);
  field_.open() ? cells.texts.resize(rows) : cells.ranks.resize(rows);
  findings.present += static_cast<int64_t>(rows);
  for (const uint32_t row : ReadPlain(batch, column, cells, findings)) {
    const absl::string_view cell = batch.cell(row, column);
    const int64_t line = batch.line(row);
    PRIVSQ_ASSIGN_OR_RETURN(Reading reading, ReadAny(cell, line, findings));
    if (!field_.open()) {
      cells.ranks[row] = reading.rank;
    } else if (reading.fate == Fate::kFits) {
      reading = ReadOpen(cell, cells.texts[row]);
    }
    if (reading.fate == Fate::kClamped) findings.clamped.Add(line, cell);
    if (reading.fate == Fate::kFits || reading.fate == Fate::kClamped) continue;

    if (field_.required) {
      return BadInput("line ", line, " has ", cell.empty() ? "no value" : Quoted(cell),
                      " for the required ", TypeName(field_.type), " ", Quoted(field_.name),
                      reading.fate == Fate::kMissing ? "" : ", which does not fit its schema",
                      "; mend the line, or drop \"required\" to load it as missing");
    }
    cells.missing[row] = 1;
    --findings.present;
    if (reading.fate != Fate::kMissing) findings.made_missing.Add(line, cell);
    if (reading.fate == Fate::kUnknownSpelling) findings.unknown_spellings.Add(line, cell);
  }
  return absl::OkStatus();
}

std::vector<uint32_t> ColumnReader::ReadPlain(const Batch& batch, size_t column, Cells& cells,
                                              Findings& findings) const {
  int64_t* const ranks = cells.ranks.data();
  const auto rest_of = [&](auto read) {
    std::vector<uint32_t> rest;
    for (uint32_t row = 0, rows = batch.rows(); row < rows; ++row) {
      if (!read(batch.cell(row, column), row)) rest.push_back(row);
    }
    return rest;
  };
  const auto fits = [this, lowest = lowest_, highest = highest_](int64_t rank) {
    return rank >= lowest && rank <= highest &&
           std::count(missing_ranks_.begin(), missing_ranks_.end(), rank) == 0;
  };
  const auto unknown = [this](absl::string_view cell) {
    return spellings_.FindCell(cell) == TextIndex::kAbsent;
  };

  if (field_.listed() || field_.type == Type::kBoolean) {
    return rest_of([&](absl::string_view cell, uint32_t row) {
      const int64_t found = spellings_.FindCell(cell);
      return found != TextIndex::kAbsent && (ranks[row] = spelled_ranks_[found]) != kMissingRank;
    });
  }
  if (field_.type == Type::kInteger) {
    return rest_of([&](absl::string_view cell, uint32_t row) {
      return (ranks[row] = ParseDigits(cell)) >= 0 && fits(ranks[row]);
    });
  }
  if (field_.type == Type::kNumber) {
    const char mark = source_.number_style().PlainMark();
    return rest_of([&](absl::string_view cell, uint32_t row) {
      const std::optional<Number> number = ParseShortNumber(cell, mark);
      if (!number || !fits(ranks[row] = RankOfNumber(number->value))) return false;
      findings.See(number->hint, batch.line(row), cell);
      return true;
    });
  }
  if (field_.type == Type::kDate) {
    return rest_of([&](absl::string_view cell, uint32_t row) {
      const std::optional<Date> date = ParseIsoDate(cell);
      return date && fits(ranks[row] = date->days) && unknown(cell);
    });
  }
  return rest_of([&](absl::string_view cell, uint32_t row) {
    return unknown(cell) && cell.front() > ' ' && cell.back() > ' ' && IsAscii(cell) &&
           ReadOpen(cell, cells.texts[row]).fate == Fate::kFits;
  });
}

absl::StatusOr<ColumnReader::Reading> ColumnReader::ReadAny(absl::string_view cell, int64_t line,
                                                            Findings& findings) const {
  if (const int64_t found = spellings_.FindCell(cell);
      found != TextIndex::kAbsent && spelled_ranks_[found] == kMissingRank) {
    return Reading{Fate::kMissing};
  }
  Reading reading = {Fate::kMisfit};
  if (IsNumeric(field_.type)) {
    reading = ReadNumber(cell, line, findings);
  } else if (field_.type == Type::kDate) {
    const std::optional<DateReading> date = ParseDate(cell, source_.options());
    if (date && date->doubt != DateReading::Doubt::kNone)
      return DateInDoubt(cell, line, date->doubt);
    reading = date ? Fit(date->date.days) : Reading{Fate::kUnknownSpelling};
  } else if (field_.type == Type::kBoolean) {
    if (const std::optional<bool> truth = ParseBoolean(cell)) reading = Fit(*truth);
  }
  if (reading.fate != Fate::kMisfit && reading.fate != Fate::kUnknownSpelling) return reading;

  if (!IsAscii(cell) && !IsUtf8(cell)) return NotUtf8(line);
  if (const absl::string_view trimmed = Trim(cell); trimmed.size() < cell.size()) {
    const int64_t found = spellings_.Find(trimmed);
    if (found != TextIndex::kAbsent && spelled_ranks_[found] == kMissingRank) {
      return Reading{Fate::kMissing};
    }
  }
  if (field_.type == Type::kString) return field_.open() ? Reading{Fate::kFits} : ReadLevel(cell);
  if (IsMarker(cell) || cell.find_first_of("0123456789") == cell.npos) reading.fate = Fate::kMisfit;
  return reading;
}

ColumnReader::Reading ColumnReader::ReadNumber(absl::string_view cell, int64_t line,
                                               Findings& findings) const {
  using Hint = Number::Hint;
  std::optional<Number> number = ParseShortNumber(cell, source_.number_style().PlainMark());
  if (!number) number = ParseNumber(cell, source_.number_style());
  if (!number) return {Fate::kUnknownSpelling};
  const bool integer = field_.type == Type::kInteger;
  const bool fraction = !number->whole && std::abs(number->value) < 0x1p53;
  // Among integers, 1.234 points to the other mark.
  findings.points += number->hint == Hint::kCommaUnsure && integer && fraction;
  findings.commas += number->hint == Hint::kPointUnsure && integer && fraction;
  findings.See(number->hint, line, cell);

  if (integer ? number->whole.has_value() : std::isfinite(number->value)) {
    return Fit(integer ? *number->whole : RankOfNumber(number->value));
  }
  const bool high = number->value > 0;
  if (fraction || field_.listed() || IsMissing(high ? field_.maximum : field_.minimum)) {
    return {Fate::kMisfit};
  }
  return {Fate::kClamped, high ? highest_ : lowest_};
}

ColumnReader::Reading ColumnReader::Fit(int64_t plain_rank) const {
  if (std::count(missing_ranks_.begin(), missing_ranks_.end(), plain_rank) != 0) {
    return {Fate::kMissing};
  }
  if (field_.listed()) {
    const auto level = level_ranks_.find(plain_rank);
    return level == level_ranks_.end() ? Reading{Fate::kMisfit}
                                       : Reading{Fate::kFits, level->second};
  }
  const int64_t rank = std::clamp(plain_rank, lowest_, highest_);
  return {rank == plain_rank ? Fate::kFits : Fate::kClamped, rank};
}

ColumnReader::Reading ColumnReader::ReadLevel(absl::string_view cell) const {
  if (const int64_t found = spellings_.Find(Trim(cell)); found != TextIndex::kAbsent) {
    return {Fate::kFits, spelled_ranks_[found]};
  }
  const std::string folded = Folded(Unguarded(cell));
  auto level = folded_ranks_.find(folded);
  if (level == folded_ranks_.end()) level = folded_ranks_.find(absl::StripSuffix(folded, "."));
  if (level == folded_ranks_.end() || level->second == kUnclearRank) return {Fate::kMisfit};
  return {Fate::kFits, level->second};
}

ColumnReader::Reading ColumnReader::ReadOpen(absl::string_view cell, std::string& text) const {
  cell = Unguarded(cell);
  if (IsAscii(cell)) {
    text.assign(cell.data(), cell.size());
  } else {
    text = Composed(cell);
  }
  if (text.size() <= field_.max_length.value_or(limits::kTextBytes)) return {Fate::kFits};
  text.clear();
  return {Fate::kMisfit};
}

}  // namespace privsq
