// The server's log: one JSON object a line, on standard error. It holds public facts only, so no
// durations, and its times are whole seconds.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <variant>

#include "absl/strings/string_view.h"

namespace privsq {

enum class Level : uint8_t { kInfo, kWarning, kError };

using LogField = std::pair<const char*, std::variant<absl::string_view, int64_t, double>>;

// Until this is called, nothing is logged. Call it before starting threads.
void StartLog(Level least);
// Waits a short while for what is queued.
void FlushLog();

// Never waits for the reader of the log: if that falls far behind, the oldest lines are dropped.
void Log(Level level, const char* event, std::initializer_list<LogField> fields = {});

}  // namespace privsq
