#include "common/load/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace privsq {
namespace {

std::string Mapped(absl::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                   static_cast<utf8proc_ssize_t>(text.size()), &bytes,
                   static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  if (size < 0) return std::string(text);
  std::string result(reinterpret_cast<const char*>(bytes), size);
  std::free(bytes);
  return result;
}

bool NeedsGuard(absl::string_view text) {
  const size_t first = text.find_first_not_of("' ");
  return first != absl::string_view::npos && absl::StrContains("=+-@\t\r\n", text[first]);
}

}  // namespace

bool IsAscii(absl::string_view text) {
  char all = 0;
  for (const char byte : text) all |= byte;
  return (all & 0x80) == 0;
}

absl::string_view Trim(absl::string_view text) {
  constexpr absl::string_view kNoBreakSpace = "\xc2\xa0";
  do {
    text = absl::StripAsciiWhitespace(text);
  } while (absl::ConsumePrefix(&text, kNoBreakSpace) || absl::ConsumeSuffix(&text, kNoBreakSpace));
  return text;
}

std::string Composed(absl::string_view text) {
  return IsAscii(text) ? std::string(text) : Mapped(text, 0);
}

std::string Folded(absl::string_view text) {
  if (IsAscii(text)) return absl::AsciiStrToLower(Trim(text));
  return std::string(Trim(Mapped(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE)));
}

bool IsMarker(absl::string_view text) {
  static constexpr auto kMarkers = std::to_array<absl::string_view>({"",
                                                                     "?",
                                                                     "-",
                                                                     "--",
                                                                     ".",
                                                                     "..",
                                                                     "*",
                                                                     "\xe2\x80\x93",
                                                                     "\xe2\x80\x94",
                                                                     "n",
                                                                     "na",
                                                                     "n/a",
                                                                     "n.a.",
                                                                     "<na>",
                                                                     "nan",
                                                                     "nat",
                                                                     "null",
                                                                     "\\n",
                                                                     "none",
                                                                     "nil",
                                                                     "missing",
                                                                     "unknown",
                                                                     "not applicable",
                                                                     "#n/a",
                                                                     "#div/0!",
                                                                     "#value!",
                                                                     "#null!",
                                                                     "#num!",
                                                                     "#ref!"});
  text = Trim(text);
  return std::any_of(kMarkers.begin(), kMarkers.end(), [text](absl::string_view marker) {
    return marker.size() == text.size() && absl::EqualsIgnoreCase(marker, text);
  });
}

std::string Guarded(absl::string_view text) {
  return absl::StrCat(NeedsGuard(text) ? "'" : "", text);
}

absl::string_view Unguarded(absl::string_view text) {
  return absl::StartsWith(text, "'") && NeedsGuard(text) ? text.substr(1) : text;
}

}  // namespace privsq
