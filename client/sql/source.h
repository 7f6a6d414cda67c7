// SQL text, and errors that point into it.
#pragma once

#include <string>

#include "common/model/status.h"

namespace privsq::sql {

class Source {
 public:
  // The first `hidden` bytes are ours, and are not shown.
  explicit Source(std::string text, size_t hidden = 0) : text_(std::move(text)), hidden_(hidden) {}

  const std::string& text() const { return text_; }
  absl::string_view From(size_t at) const { return absl::ClippedSubstr(text_, at); }

  // The message, and under it the line with a mark at byte `at`.
  template <typename... Parts>
  absl::Status Error(size_t at, const Parts&... parts) const {
    return Mark(at, BadInput(parts...));
  }
  absl::Status Mark(size_t at, const absl::Status& status) const;

  // The byte that is `characters` after byte `from`.
  size_t Advance(size_t from, size_t characters) const;

  // The name that starts at `at`, as it was typed, and moves `at` past it and any dot after it.
  // The parser's own copy is in lower case and has at most 63 bytes.
  std::string ReadName(size_t& at) const;

 private:
  std::string text_;
  size_t hidden_;
};

}  // namespace privsq::sql
