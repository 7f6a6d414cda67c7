#include "common/load/source.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "absl/strings/match.h"
#include "common/load/text.h"
#include "common/model/limits.h"
#include "common/model/parallel.h"
#include "common/model/printable.h"

namespace privsq {
namespace {

constexpr size_t kPieceBytes = size_t{256} << 10;  // With its cells, a piece stays in cache.
constexpr size_t kRecordBytes = size_t{16} << 20;

// Lets the holders of the tickets 0, 1, 2 ... through, one at a time.
class Turnstile {
 public:
  template <typename Action>
  void Pass(int64_t ticket, Action action) {
    std::unique_lock lock(mutex_);
    moved_.wait(lock, [&] { return next_ == ticket; });
    action();
    ++next_;
    moved_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable moved_;
  int64_t next_ = 0;
};

bool RepeatsHeader(const Batch& batch, size_t row, const std::vector<std::string>& header) {
  if (header.size() < 2 || batch.width(row) < header.size()) return false;
  for (size_t column = 0; column < header.size(); ++column) {
    if (batch.cell(row, column) != header[column]) return false;
  }
  return true;
}

absl::Status CheckWidths(const Batch& batch, const Layout& layout) {
  const size_t named = layout.header.empty() ? layout.width : layout.header.size();
  for (size_t row = 0; row < batch.rows(); ++row) {
    const size_t width = batch.width(row);
    bool fits = width == layout.width;
    for (size_t column = named; fits && column < width; ++column) {
      fits = batch.cell(row, column).empty();
    }
    if (fits) continue;
    return BadInput("line ", batch.line(row), " has ", width, width == 1 ? " cell" : " cells",
                    " where the table has ", width == layout.width ? named : layout.width,
                    " columns; mend or delete it, put text with a ", Quoted({&layout.delimiter, 1}),
                    " in double quotes, or check --delimiter");
  }
  return absl::OkStatus();
}

bool SaysTotal(absl::string_view cell) {
  if (cell.size() < 5 || cell.size() > 12 || ((cell[0] | 0x20) != 't' && (cell[0] | 0x20) != 'g')) {
    return false;
  }
  return absl::EqualsIgnoreCase(cell, "total") || absl::EqualsIgnoreCase(cell, "totals") ||
         absl::EqualsIgnoreCase(cell, "total:") || absl::EqualsIgnoreCase(cell, "grand total");
}

// Notices a last row that sums up the others. It would count as a person.
class TotalWatch {
 public:
  void See(const Batch& batch) {
    if (batch.rows() == 0) return;
    const size_t last = batch.rows() - 1;
    line_ = 0;
    for (size_t column = 0; column < batch.width(last) && line_ == 0; ++column) {
      if (!SaysTotal(batch.cell(last, column))) continue;
      // Where other rows say it too, it is a category.
      for (size_t row = 0; row < last; ++row) category_ |= SaysTotal(batch.cell(row, column));
      line_ = batch.line(last);
    }
  }

  absl::Status status() const {
    if (line_ == 0 || category_) return absl::OkStatus();
    return BadInput("line ", line_, " looks like a total; delete it, or move it up if it is a row");
  }

 private:
  int64_t line_ = 0;
  bool category_ = false;
};

}  // namespace

// One pass. Each worker takes a piece of text, splits it, learns in turn where it stands in the
// file, works on it and commits it in turn.
class Source::Run {
 public:
  Run(Source& source, absl::string_view name, Step work, Step commit)
      : source_(source), name_(name), work_(work), commit_(commit) {}

  absl::StatusOr<int64_t> All() {
    ParallelFor(Workers(), [this](int64_t, int worker) {
      Batch batch;
      while (Next(batch, worker)) continue;
    });
    PRIVSQ_RETURN_IF_ERROR(status_);
    if (read_error_) return Within(absl::StrCat("from line ", line_), *read_error_);
    PRIVSQ_RETURN_IF_ERROR(total_.status());
    return rows_;
  }

 private:
  std::optional<int64_t> Take(Batch& batch) {
    const std::lock_guard lock(reading_);
    if (stopped_) return std::nullopt;
    const absl::StatusOr<bool> got = source_.NextPiece(batch.text());
    if (!got.ok()) read_error_ = got.status();
    stopped_ = !got.ok() || !*got;
    if (stopped_) return std::nullopt;
    if (source_.progress_)
      source_.progress_(name_, source_.file_->position(), source_.file_->size());
    return tickets_++;
  }

  bool Next(Batch& batch, int worker) {
    const std::optional<int64_t> ticket = Take(batch);
    if (!ticket) return false;
    const Layout& layout = source_.layout_;
    const bool split = batch.Split(layout.delimiter);
    batch.RemoveIf([&](size_t row) { return RepeatsHeader(batch, row, layout.header); });
    placing_.Pass(*ticket, [&] {
      batch.first_line = std::exchange(line_, line_ + batch.lines());
      batch.first_row = std::exchange(rows_, rows_ + static_cast<int64_t>(batch.rows()));
      total_.See(batch);
    });

    absl::Status status = CheckWidths(batch, layout);
    if (status.ok() && !split) status = batch.QuoteError();
    if (status.ok() && batch.first_row + batch.rows() >= limits::kRows) {
      status = BadInput("it has more rows than the limit of ", limits::kRows - 1);
    }
    if (status.ok()) status = work_(batch, worker);
    committing_.Pass(*ticket, [&] {
      if (status_.ok()) status_ = status.ok() ? commit_(batch, worker) : status;
      status = status_;
    });
    if (!status.ok()) {
      const std::lock_guard lock(reading_);
      stopped_ = true;
    }
    return status.ok();
  }

  Source& source_;
  absl::string_view name_;
  Step work_;
  Step commit_;

  std::mutex reading_;
  bool stopped_ = false;
  int64_t tickets_ = 0;
  std::optional<absl::Status> read_error_;

  Turnstile placing_;
  int64_t line_ = source_.layout_.first_line;
  int64_t rows_ = 0;
  TotalWatch total_;

  Turnstile committing_;
  absl::Status status_;
};

absl::StatusOr<Source> Source::Open(const std::filesystem::path& path, const ReadOptions& options,
                                    const Expected& expected,
                                    const std::optional<std::filesystem::path>& scratch,
                                    LoadProgress progress) {
  Source source;
  source.progress_ = std::move(progress);
  source.options_ = options;
  PRIVSQ_ASSIGN_OR_RETURN(source.file_, InputFile::Open(path, scratch));
  if (source.file_->parquet()) {
    source.options_.header = true;
    source.options_.skip = 0;
    source.options_.delimiter = ',';
    source.options_.decimal = DecimalMark::kPoint;
  }
  PRIVSQ_RETURN_IF_ERROR(source.Restart());
  absl::string_view head = source.unread_;
  if (const size_t end = head.find_last_of("\r\n"); source.more_ && end != head.npos) {
    head = head.substr(0, end);
  }
  PRIVSQ_ASSIGN_OR_RETURN(source.layout_, FindLayout(head, source.options_, expected));
  return source;
}

absl::Status Source::Restart() {
  PRIVSQ_ASSIGN_OR_RETURN(stream_, file_->Text(options_.encoding));
  unread_.clear();
  // Enough to find the layout in, even if the lines are long.
  do {
    PRIVSQ_ASSIGN_OR_RETURN(more_, stream_->Append(std::max(kPieceBytes, unread_.size()), unread_));
  } while (more_ && unread_.size() < kRecordBytes &&
           SkipLines(unread_, options_.skip.value_or(0) + 100) == unread_.size());
  if (absl::StartsWith(unread_, "\xef\xbb\xbf")) unread_.erase(0, 3);
  return absl::OkStatus();
}

absl::StatusOr<bool> Source::NextPiece(std::string& text) {
  text.assign(unread_);
  size_t whole = 0;
  while (more_ && whole == 0) {
    if (text.size() > kRecordBytes) {
      return BadInput("a row is longer than the limit of 16 MB; is a quote left open?");
    }
    const size_t count = std::max({kPieceBytes, text.size(), 1024 * layout_.width});
    PRIVSQ_ASSIGN_OR_RETURN(more_, stream_->Append(std::min(count, kRecordBytes), text));
    whole = WholeRecords(text, layout_.delimiter);
  }
  if (!more_) whole = text.size();
  unread_.assign(text, whole);
  text.resize(whole);
  return whole > 0;
}

absl::StatusOr<int64_t> Source::Pass(absl::string_view name, Step work, Step commit) {
  if (stream_ == nullptr) PRIVSQ_RETURN_IF_ERROR(Restart());
  unread_.erase(0, SkipLines(unread_, layout_.first_line - 1));
  const absl::StatusOr<int64_t> rows = Run(*this, name, work, commit).All();
  stream_.reset();
  PRIVSQ_RETURN_IF_ERROR(file_->CheckUnchanged());
  return rows;
}

std::vector<std::string> Source::Notes() const {
  std::vector<std::string> notes;
  if (layout_.skipped_lines > 0) {
    notes.push_back(absl::StrCat("The table starts on line ", layout_.skipped_lines + 1, "."));
  }
  if (layout_.delimiter != ',') {
    notes.push_back(absl::StrCat("Cells are separated by ", Quoted({&layout_.delimiter, 1}), "."));
  }
  return notes;
}

absl::Status InFile(const std::filesystem::path& path, const absl::Status& status) {
  return Within(path == "-" ? "standard input" : Printable(path.string()), status);
}

}  // namespace privsq
