// The rows of a data file, in batches, on all cores.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "common/load/batch.h"
#include "common/load/bytes.h"
#include "common/load/layout.h"
#include "common/load/numbers.h"
#include "common/load/options.h"

namespace privsq {

class Source {
 public:
  using Step = absl::FunctionRef<absl::Status(Batch& batch, int worker)>;

  // Finds the layout. A pipe allows only one pass unless there is a `scratch` folder; an empty
  // path means the system's.
  static absl::StatusOr<Source> Open(const std::filesystem::path& path, const ReadOptions& options,
                                     const Expected& expected,
                                     const std::optional<std::filesystem::path>& scratch,
                                     LoadProgress progress);

  const Layout& layout() const { return layout_; }
  const ReadOptions& options() const { return options_; }
  NumberStyle number_style() const { return {options_.decimal, layout_.delimiter == ';'}; }
  // For a load report.
  std::vector<std::string> Notes() const;

  // Calls `work` on each batch, several at once, and then `commit` on it, from the same worker, one
  // at a time in the file's order. Every row has the layout's width. Returns how many rows there
  // were, or the error of the earliest batch that had one.
  absl::StatusOr<int64_t> Pass(absl::string_view name, Step work, Step commit);

 private:
  class Run;

  Source() = default;
  absl::Status Restart();
  // Moves the next whole records into `text`. False at the end.
  absl::StatusOr<bool> NextPiece(std::string& text);

  std::unique_ptr<InputFile> file_;
  std::unique_ptr<ByteStream> stream_;  // Null after a pass.
  std::string unread_;
  bool more_ = true;
  ReadOptions options_;
  Layout layout_;
  LoadProgress progress_;
};

// An error that starts with the file's name.
absl::Status InFile(const std::filesystem::path& path, const absl::Status& status);

}  // namespace privsq
