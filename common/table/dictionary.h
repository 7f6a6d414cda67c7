// The distinct strings of an open column, in byte order. A row's code is its string's position.
//
// Codes depend on the other rows, so they never reach a result: a scan only compares them with the
// positions of a request's own strings, and that gives what comparing the bytes would.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "common/model/text_index.h"

namespace privsq {

struct Dictionary {
  std::string bytes;
  // String i is bytes[starts[i]] up to bytes[starts[i + 1]].
  std::vector<uint64_t> starts = {0};

  uint64_t size() const { return starts.size() - 1; }
  absl::string_view operator[](uint64_t code) const {
    return {bytes.data() + starts[code], starts[code + 1] - starts[code]};
  }

  // Codes below `first` come before `text`, and codes from `end` on come after it.
  struct Range {
    uint64_t first;
    uint64_t end;
  };
  // Runs the same instructions whatever the dictionary holds.
  Range Find(absl::string_view text) const;
};

// Numbers strings in order of first sight.
class DictionaryBuilder {
 public:
  // Appends the number of each text to `numbers`.
  void Add(std::span<const absl::string_view> texts, std::vector<uint32_t>& numbers) {
    index_.AddAll(texts, numbers);
  }

  // Also gives the code of each number that Add gave.
  Dictionary Finish(std::vector<uint32_t>& codes) &&;

 private:
  TextIndex index_;
};

}  // namespace privsq
