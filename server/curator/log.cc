#include "server/curator/log.h"

#include <spdlog/async_logger.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/details/thread_pool.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <chrono>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/model/printable.h"
#include "common/model/value.h"

namespace privsq {
namespace {

constexpr size_t kQueuedLines = 8192;

struct Logger {
  std::shared_ptr<spdlog::details::thread_pool> pool;
  std::shared_ptr<spdlog::logger> logger;
};
// Never destroyed, so that a reader who has stopped reading cannot keep the process from ending.
Logger* the_log = nullptr;

// Rests the log's thread whenever it has caught up. Lines then gather meanwhile, and no request has
// to wake it.
class Rest final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
  void sink_it_(const spdlog::details::log_msg&) override {
    if (the_log->pool->queue_size() == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  void flush_() override {}
};

spdlog::level::level_enum ToSpdlog(Level level) {
  if (level == Level::kInfo) return spdlog::level::info;
  return level == Level::kWarning ? spdlog::level::warn : spdlog::level::err;
}

struct ToJsonText {
  std::string operator()(absl::string_view text) const {
    return absl::StrCat(
        "\"", absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
  }
  std::string operator()(auto number) const { return ToString(Value(number)); }
};

}  // namespace

void StartLog(Level least) {
  the_log = new Logger{std::make_shared<spdlog::details::thread_pool>(kQueuedLines, 1)};
  the_log->logger = std::make_shared<spdlog::async_logger>(
      "privsqd",
      spdlog::sinks_init_list{std::make_shared<spdlog::sinks::stderr_sink_st>(),
                              std::make_shared<Rest>()},
      the_log->pool, spdlog::async_overflow_policy::overrun_oldest);
  the_log->logger->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%SZ","level":"%l",%v})",
                               spdlog::pattern_time_type::utc);
  the_log->logger->set_level(ToSpdlog(least));
}

void FlushLog() {
  if (the_log == nullptr) return;
  // The queue is first in, first out, so once this has left it every line has been written.
  the_log->logger->flush();
  for (int tries = 0; tries < 500 && the_log->pool->queue_size() > 0; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

void Log(Level level, const char* event, std::initializer_list<LogField> fields) {
  if (the_log == nullptr || !the_log->logger->should_log(ToSpdlog(level))) return;
  std::string line = absl::StrCat("\"event\":\"", event, "\"");
  for (const auto& [name, value] : fields)
    absl::StrAppend(&line, ",\"", name, "\":", std::visit(ToJsonText{}, value));
  the_log->logger->log(ToSpdlog(level), spdlog::string_view_t(line));
}

}  // namespace privsq
