#include "common/table/column.h"

#include <algorithm>
#include <bit>

#include "common/model/limits.h"
#include "common/table/transpose.h"

namespace privsq {
namespace {

constexpr uint32_t kMissingNumber = UINT32_MAX;
// A table has fewer than 2^32 rows, so this leaves room for the end of the last string's range.
constexpr uint64_t kOpenSpan = UINT32_MAX;

}  // namespace

Column::Column(const Field& field)
    : open(field.open()),
      nullable(!field.required),
      lowest(open ? 0 : field.lowest_rank()),
      span(open ? kOpenSpan : CodeOf(field.highest_rank())),
      filler(open ? 0 : CodeOf(std::clamp<int64_t>(0, lowest, field.highest_rank()))),
      width(static_cast<int>(std::bit_width(span))),
      planes(fingerprint_plane() + (open ? 64 : 0)) {}

size_t Column::bytes() const {
  return planes.bytes() + dictionary.bytes.size() + dictionary.size() * sizeof(uint64_t);
}

Cells Column::Read(int64_t first_row, int64_t count) const {
  Cells cells;
  if (open) {
    cells.texts.resize(count);
  } else {
    cells.ranks.reserve(count);
  }
  if (nullable) cells.missing.reserve(count);
  std::array<uint64_t, kChunkRows> chunk;
  for (int64_t done = 0; done < count;) {
    const int64_t row = first_row + done;
    const std::span codes(chunk.data(),
                          std::min<size_t>(kChunkRows - row % kChunkRows, count - done));
    if (nullable) {
      planes.Read(missing_plane(), 1, row, codes);
      cells.missing.insert(cells.missing.end(), codes.begin(), codes.end());
    }
    planes.Read(0, width, row, codes, lowest);
    if (open) {
      for (size_t i = 0; i < codes.size(); ++i) {
        if (cells.is_missing(done + i) || codes[i] >= dictionary.size()) continue;
        cells.texts[done + i] = std::string(dictionary[codes[i]]);
      }
    } else {
      cells.ranks.insert(cells.ranks.end(), codes.begin(), codes.end());
    }
    done += std::ssize(codes);
  }
  return cells;
}

ColumnBuilder::ColumnBuilder(const Field& field)
    : column_(field), max_length_(field.max_length.value_or(limits::kTextBytes)) {}

absl::Status ColumnBuilder::Check(const Cells& cells) const {
  if (column_.open ? !cells.ranks.empty() : !cells.texts.empty()) {
    return BadInput(column_.open ? "it takes texts, not ranks" : "it takes ranks, not texts");
  }
  if (!cells.missing.empty() && cells.missing.size() != cells.size()) {
    return BadInput("its cells and their marks for missing differ in number");
  }
  uint8_t any_missing = 0;
  for (const uint8_t mark : cells.missing) any_missing |= mark;
  if (any_missing != 0 && !column_.nullable) {
    return BadInput("it is required, but a cell is missing");
  }
  for (size_t row = 0; row < cells.texts.size(); ++row) {
    if (cells.texts[row].size() > max_length_ && !cells.is_missing(row)) {
      return BadInput("a value is longer than ", max_length_, " bytes");
    }
  }
  if (AnyRankOutside(cells.ranks.data(), any_missing != 0 ? cells.missing.data() : nullptr,
                     cells.ranks.size(), column_.lowest, column_.span)) {
    return BadInput("a value is outside its bounds");
  }
  return absl::OkStatus();
}

void ColumnBuilder::Append(const Cells& cells) {
  if (!column_.open) return AppendRanks(cells);
  std::vector<absl::string_view> present;
  for (size_t row = 0; row < cells.texts.size(); ++row) {
    if (!cells.is_missing(row)) present.emplace_back(cells.texts[row]);
  }
  std::vector<uint32_t> found;
  texts_.Add(present, found);
  for (size_t row = 0, next = 0; row < cells.texts.size(); ++row) {
    numbers_.push_back(cells.is_missing(row) ? kMissingNumber : found[next++]);
  }
}

void ColumnBuilder::AppendRanks(const Cells& cells) {
  for (size_t done = 0; done < cells.ranks.size();) {
    const size_t filled = rows_ % kChunkRows;
    const size_t count = std::min(kChunkRows - filled, cells.ranks.size() - done);
    const uint8_t* missing = cells.missing.empty() ? nullptr : &cells.missing[done];
    CodesOfRanks(&cells.ranks[done], missing, count, column_.lowest, column_.filler,
                 &codes_[filled]);
    if (column_.nullable && missing == nullptr) std::fill_n(&missing_[filled], count, 0);
    if (column_.nullable && missing != nullptr) {
      std::transform(missing, missing + count, &missing_[filled],
                     [](uint8_t mark) { return std::min<uint8_t>(mark, 1); });
    }
    done += count;
    rows_ += static_cast<int64_t>(count);
    if (rows_ % kChunkRows == 0) WriteChunk();
  }
}

void ColumnBuilder::WriteChunk() {
  const int64_t row = (rows_ - 1) / kChunkRows * kChunkRows;
  column_.planes.WriteChunk(0, column_.width, row, codes_.data());
  if (column_.nullable) column_.planes.WriteChunk(column_.missing_plane(), 1, row, missing_.data());
}

void ColumnBuilder::WriteTexts() {
  std::vector<uint32_t> codes;
  column_.dictionary = std::move(texts_).Finish(codes);
  std::vector<uint64_t> fingerprints(codes.size());
  for (size_t code = 0; code < codes.size(); ++code) {
    fingerprints[code] = Fingerprint(column_.dictionary[code]);
  }
  column_.planes.Grow(BlocksFor(std::ssize(numbers_)));
  std::array<uint64_t, kChunkRows> chunk{};
  for (size_t first = 0; first < numbers_.size(); first += kChunkRows) {
    const size_t count = std::min(kChunkRows, numbers_.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const bool missing = numbers_[first + i] == kMissingNumber;
      missing_[i] = missing ? 1 : 0;
      codes_[i] = missing ? column_.filler : codes[numbers_[first + i]];
      chunk[i] = missing ? 0 : fingerprints[codes_[i]];
    }
    column_.planes.WriteChunk(column_.fingerprint_plane(), 64, rows_, chunk.data());
    rows_ += static_cast<int64_t>(count);
    WriteChunk();
  }
  numbers_ = std::vector<uint32_t>();
}

Column ColumnBuilder::Finish() && {
  if (column_.open) {
    WriteTexts();
  } else if (rows_ % kChunkRows != 0) {
    WriteChunk();
  }
  column_.planes.FillAfter(rows_);
  return std::move(column_);
}

}  // namespace privsq
