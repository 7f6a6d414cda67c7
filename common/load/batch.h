// Splits a piece of CSV into records and cells, in place.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/model/status.h"

namespace privsq {

class Batch {
 public:
  // The caller fills this with whole records before Split.
  std::string& text() { return text_; }

  // Stops at a record whose quotes are wrong, and returns false. Unquoted cells lose their padding.
  // Records of nothing but blanks, or of rules such as ---, are left out.
  bool Split(char delimiter);

  size_t rows() const { return records_.size(); }
  size_t width(size_t row) const { return records_[row].width; }
  // The 32 bytes from a cell's start are readable, however short it is.
  absl::string_view cell(size_t row, size_t column) const {
    const Span span = cells_[records_[row].first_cell + column];
    return {text_.data() + span.start, span.size};
  }
  int64_t line(size_t row) const { return first_line + records_[row].line; }
  // How many lines Split passed. After a failure, those above the faulty record.
  int64_t lines() const { return lines_; }
  // What a failed Split found.
  absl::Status QuoteError() const;

  // Removes the rows for which `test(row)` is true. It is called on rising rows.
  template <typename Test>
  void RemoveIf(Test test) {
    size_t kept = 0;
    for (size_t row = 0; row < records_.size(); ++row) {
      if (!test(row)) records_[kept++] = records_[row];
    }
    records_.resize(kept);
  }

  // Where this batch stands in its file.
  int64_t first_line = 1;
  int64_t first_row = 0;

 private:
  struct Span {
    uint32_t start;
    uint32_t size;
  };
  struct Record {
    uint32_t first_cell;
    uint32_t width;
    uint32_t line;
  };

  bool IsFiller(const Record& record) const;

  std::string text_;
  std::vector<Span> cells_;
  std::vector<Record> records_;
  uint32_t lines_ = 0;
};

// The length of the whole records at the start of `text`, which more text will follow.
size_t WholeRecords(absl::string_view text, char delimiter);

}  // namespace privsq
