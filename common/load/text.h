// The ways in which one piece of text may be spelled in a file.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace privsq {

bool IsAscii(absl::string_view text);

// Without spaces at either end, no-break spaces included.
absl::string_view Trim(absl::string_view text);

// Unicode's composed form (NFC). Text that is not UTF-8 stays as it is.
std::string Composed(absl::string_view text);

// Trimmed, and equal for texts that differ only in letter case or in the form of a character.
std::string Folded(absl::string_view text);

// Whether `text` is a common way to say "no value" among numbers or dates: N, n/a, NaN, ? ...
bool IsMarker(absl::string_view text);

// A spreadsheet would run text that starts with =, +, - or @, so we write an apostrophe in front.
// Such text with apostrophes of its own gets one more, which makes Unguarded the exact inverse.
std::string Guarded(absl::string_view text);
absl::string_view Unguarded(absl::string_view text);

}  // namespace privsq
