// Other people's text, made safe to show on a terminal or in a log.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace privsq {

// `text` with an escape (\n, \x1b, \u202e) in place of each control character, line separator,
// direction override and byte that is not UTF-8. The result is one line.
std::string Printable(absl::string_view text);

// The same, but line feeds stay: for a whole message.
std::string PrintableLines(absl::string_view text);

// Printable, cut short if it is long, and in double quotes: for naming a value in a message.
std::string Quoted(absl::string_view text);

bool IsUtf8(absl::string_view text);

}  // namespace privsq
