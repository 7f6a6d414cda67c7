#include "client/sql/source.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "common/model/printable.h"

namespace privsq::sql {
namespace {

constexpr size_t kContextBytes = 60;

bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }
size_t Characters(absl::string_view text) { return std::ranges::count_if(text, StartsCharacter); }

std::string Shown(absl::string_view text) {
  return Printable(absl::StrReplaceAll(text, {{"\t", " "}, {"\r", ""}}));
}

}  // namespace

absl::Status Source::Mark(size_t at, const absl::Status& status) const {
  if (status.ok()) return status;
  const absl::string_view text = From(hidden_);
  at = std::min(std::max(at, hidden_) - hidden_, absl::StripTrailingAsciiWhitespace(text).size());
  const size_t line_start = text.substr(0, at).rfind('\n') + 1;
  const size_t line_end = std::min(text.find('\n', at), text.size());
  size_t first = std::max(line_start + kContextBytes, at) - kContextBytes;
  size_t last = std::min(line_end, at + kContextBytes);
  while (first > line_start && !StartsCharacter(text[first])) --first;
  while (last < line_end && !StartsCharacter(text[last])) ++last;

  const std::string before =
      (first > line_start ? "..." : "") + Shown(text.substr(first, at - first));
  return {
      status.code(),
      absl::StrCat("line ", std::count(text.begin(), text.begin() + at, '\n') + 1, ", column ",
                   Characters(text.substr(line_start, at - line_start)) + 1, ": ", status.message(),
                   "\n  ", before, Shown(text.substr(at, last - at)), last < line_end ? "..." : "",
                   "\n  ", std::string(Characters(before), ' '), "^")};
}

size_t Source::Advance(size_t from, size_t characters) const {
  for (; from < text_.size(); ++from) {
    if (StartsCharacter(text_[from]) && characters-- == 0) break;
  }
  return from;
}

std::string Source::ReadName(size_t& at) const {
  const auto peek = [&](size_t ahead = 0) {
    return at + ahead < text_.size() ? text_[at + ahead] : '\0';
  };
  std::string name;
  if (peek() == '"') {
    for (++at; peek() != '\0' && (peek() != '"' || peek(1) == '"'); at += peek() == '"' ? 2 : 1) {
      name += peek();
    }
    ++at;
  } else {
    while (absl::ascii_isalnum(peek()) || peek() == '_' || peek() == '$' || (peek() & 0x80) != 0) {
      name += text_[at++];
    }
  }
  while (peek() == '.' || absl::ascii_isspace(peek())) ++at;
  return name;
}

}  // namespace privsq::sql
