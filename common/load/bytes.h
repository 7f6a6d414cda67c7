// A data file as a stream of CSV text in UTF-8, whatever it is stored as.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "common/model/status.h"

namespace privsq {

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  // Returns how many bytes it read, which is 0 only at the end.
  virtual absl::StatusOr<size_t> Read(std::span<char> buffer) = 0;
  // Appends `count` bytes to `text`, or fewer at the end. True if there may be more.
  absl::StatusOr<bool> Append(size_t count, std::string& text);
};

// An open file, or a pipe.
class InputFile {
 public:
  // "-" is standard input. Given a `scratch` folder, a pipe is first copied to a nameless file
  // there, so that it can be read twice.
  static absl::StatusOr<std::unique_ptr<InputFile>> Open(
      const std::filesystem::path& path, const std::optional<std::filesystem::path>& scratch);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  // The text from its start. It must not outlive this, and ends any earlier stream.
  absl::StatusOr<std::unique_ptr<ByteStream>> Text(const std::optional<std::string>& encoding);

  bool parquet() const;
  int64_t size() const { return size_; }  // 0 for a pipe.
  int64_t position() const { return position_; }
  // An error if the file has been written to since it was opened.
  absl::Status CheckUnchanged() const;

 private:
  class Stream;

  InputFile() = default;
  absl::Status Spool(const std::filesystem::path& scratch);

  int descriptor_ = -1;
  bool regular_ = false;
  int64_t size_ = 0;
  int64_t modified_ = 0;
  int64_t position_ = 0;
  std::string head_;  // The first bytes, which tell the format.
};

}  // namespace privsq
