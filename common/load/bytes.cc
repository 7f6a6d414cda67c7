#include "common/load/bytes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "common/load/decoders.h"

namespace privsq {
namespace {

int64_t ModifiedNanos(const struct stat& facts) {
  return facts.st_mtim.tv_sec * int64_t{1'000'000'000} + facts.st_mtim.tv_nsec;
}

// Refuses a file whose first bytes show a format that we do not read, and says what to do.
absl::Status CheckFormat(absl::string_view head) {
  const auto starts = [head](absl::string_view magic) { return absl::StartsWith(head, magic); };
  if (starts("PK\x03\x04") || starts("\xd0\xcf\x11\xe0")) {
    return BadInput(
        "this is a workbook or a zip archive; in Excel or LibreOffice use Save As, CSV UTF-8, or "
        "unzip it, and load the CSV file");
  }
  const bool old_stata = head.size() >= 4 && head[0] >= 104 && head[0] <= 115 &&
                         (head[1] == 1 || head[1] == 2) && head[2] == 1;
  if (starts("<stata_dta>") || old_stata) {
    return BadInput(
        "this is a Stata file; in Stata run `export delimited using data.csv` and load that");
  }
  if (starts("$FL2") || starts("$FL3")) {
    return BadInput("this is an SPSS file; in SPSS use File, Export, CSV Data, and load that");
  }
  if (starts("SQLite format 3")) {
    return BadInput(
        "this is a SQLite database; pipe in `sqlite3 -csv -header FILE 'SELECT * FROM t'`");
  }
  if (starts("BZh91AY") || starts("\xfd\x37zXZ") || starts("\x28\xb5\x2f\xfd")) {
    return BadInput("this file is compressed, but not by gzip; unpack it, or pipe it in with -");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> ByteStream::Append(size_t count, std::string& text) {
  size_t size = text.size();
  text.resize(size + count);
  while (size < text.size()) {
    PRIVSQ_ASSIGN_OR_RETURN(const size_t read, Read(std::span(text).subspan(size)));
    if (read == 0) {
      text.resize(size);
      return false;
    }
    size += read;
  }
  return true;
}

// The file's own bytes, from its start.
class InputFile::Stream final : public ByteStream {
 public:
  explicit Stream(InputFile& file) : file_(file) { file_.position_ = 0; }

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    int64_t& position = file_.position_;
    ssize_t count = 0;
    if (position < file_.head_.size()) {
      count = static_cast<ssize_t>(file_.head_.copy(buffer.data(), buffer.size(), position));
    } else {
      do {
        count = file_.regular_ ? pread(file_.descriptor_, buffer.data(), buffer.size(), position)
                               : read(file_.descriptor_, buffer.data(), buffer.size());
      } while (count < 0 && errno == EINTR);
    }
    if (count < 0) return BadInput("it cannot be read: ", std::strerror(errno));
    position += count;
    return count;
  }

 private:
  InputFile& file_;
};

absl::StatusOr<std::unique_ptr<InputFile>> InputFile::Open(
    const std::filesystem::path& path, const std::optional<std::filesystem::path>& scratch) {
  std::unique_ptr<InputFile> file(new InputFile);
  file->descriptor_ = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat facts{};
  if (file->descriptor_ < 0 || fstat(file->descriptor_, &facts) != 0) {
    return BadInput("it cannot be opened: ", std::strerror(errno));
  }
  // Standard input may be a file that something else has read part of.
  file->regular_ = S_ISREG(facts.st_mode) && lseek(file->descriptor_, 0, SEEK_CUR) == 0;

  std::string head;
  PRIVSQ_RETURN_IF_ERROR(Stream(*file).Append(16, head).status());
  PRIVSQ_RETURN_IF_ERROR(CheckFormat(head));
  file->head_ = std::move(head);
  if (!file->regular_ && (scratch || file->parquet())) {
    PRIVSQ_RETURN_IF_ERROR(file->Spool(scratch.value_or("")));
    fstat(file->descriptor_, &facts);
  }
  file->size_ = file->regular_ ? facts.st_size : 0;
  file->modified_ = ModifiedNanos(facts);
  return file;
}

InputFile::~InputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status InputFile::Spool(const std::filesystem::path& scratch) {
  std::error_code ignored;
  const auto folder = scratch.empty() ? std::filesystem::temp_directory_path(ignored) : scratch;
  const auto failure = [&folder] {
    return absl::InternalError(
        absl::StrCat("cannot keep a copy in ", folder.string(), ": ", std::strerror(errno)));
  };
  std::string name = folder / ".input-XXXXXX";
  int copy = mkostemp(name.data(), O_CLOEXEC);
  if (copy < 0) return failure();
  const absl::Cleanup closer = [&copy] { close(copy); };
  unlink(name.c_str());

  Stream stream(*this);
  std::string bytes;
  for (bool more = true; more;) {
    PRIVSQ_ASSIGN_OR_RETURN(more, stream.Append(size_t{1} << 20, bytes));
    while (!bytes.empty()) {
      const ssize_t written = write(copy, bytes.data(), bytes.size());
      if (written < 0) return failure();
      bytes.erase(0, written);
    }
  }
  std::swap(descriptor_, copy);
  regular_ = true;
  return absl::OkStatus();
}

bool InputFile::parquet() const {
  return head_.size() > 4 && absl::StartsWith(head_, "PAR1") && head_[4] == '\x15';
}

absl::StatusOr<std::unique_ptr<ByteStream>> InputFile::Text(
    const std::optional<std::string>& encoding) {
  if (parquet()) return ParquetAsCsv(descriptor_, size_, position_);
  std::unique_ptr<ByteStream> stream = std::make_unique<Stream>(*this);
  if (absl::StartsWith(head_, "\x1f\x8b")) stream = Gunzipped(std::move(stream));
  if (encoding) return Transcoded(std::move(stream), *encoding);
  return stream;
}

absl::Status InputFile::CheckUnchanged() const {
  struct stat facts{};
  if (!regular_ || (fstat(descriptor_, &facts) == 0 && facts.st_size == size_ &&
                    ModifiedNanos(facts) == modified_)) {
    return absl::OkStatus();
  }
  return BadInput("it changed while it was being read; load it again once it is complete");
}

}  // namespace privsq
