#include "server/main/data_options.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <memory>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "common/model/files.h"

namespace privsq {
namespace {

// Shows how far a load has come, once it has taken a second: in place on a terminal, and else in a
// line now and then.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void Show(absl::string_view pass, int64_t bytes, int64_t total) {
    const bool done = bytes == total;
    if (done && shown_) absl::FPrintF(stderr, "\r\x1b[K");
    shown_ &= !done;
    if (done || Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(terminal_ ? 100 : 10'000);
    const std::string text = total > 0 ? absl::StrFormat("%s: %d%%", pass, 100 * bytes / total)
                                       : absl::StrFormat("%s: %d MB", pass, bytes / 1'000'000);
    // The cursor goes back to the start, so that whatever is printed next covers the line.
    absl::FPrintF(stderr, "%s%s", text, terminal_ ? "\x1b[K\r" : "\n");
    shown_ = terminal_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  const bool terminal_ = isatty(STDERR_FILENO) == 1;
  bool shown_ = false;
  Clock::time_point next_ = Clock::now() + std::chrono::seconds(1);
};

}  // namespace

void DataOptions::AddTo(CLI::App& command, Command kind) {
  const bool fresh = kind == Command::kNewDataset;
  command
      .add_option("--data", file_, "A CSV or Parquet file; CSV may be in gzip; - is standard input")
      ->type_name("FILE")
      ->required(fresh);
  command
      .add_option("--schema", schema_file_,
                  fresh
                      ? "A Table Schema; types and bounds that it leaves out are drafted privately"
                      : "A Table Schema to use from now on")
      ->type_name("FILE");
  command.add_option("--person", person_, "The column that tells people apart; it is not served")
      ->type_name("COLUMN");
  command.add_option("--max-rows", max_rows_, "The most rows to keep of one person");
  if (fresh) {
    CLI::Option* share = command.add_option("--draft-share", draft_share_,
                                            "The share of the cap that drafting may spend");
    share->capture_default_str();
    command.add_flag("--no-draft", no_draft_, "Take the schema as it stands")->excludes(share);
  }
  for (const ReadFlag& flag : ReadFlags()) {
    const std::string name = absl::StrCat("--", flag.name);
    const auto keep = [this, &flag](const std::string& word) {
      read_flags_.emplace_back(&flag, word);
    };
    CLI::Option* option =
        flag.placeholder.empty()
            ? command.add_flag_callback(
                  name, [keep] { keep(""); }, std::string(flag.help))
            : command.add_option_function<std::string>(name, keep, std::string(flag.help));
    option->type_name(std::string(flag.placeholder))->group("Reading the file");
  }
  command.get_option("--header")->excludes("--no-header");
}

std::string DataOptions::DefaultName() const {
  std::filesystem::path path = file_;
  if (file_ == "-" || file_.starts_with("/dev/")) return "data";
  if (absl::AsciiStrToLower(path.extension().string()) == ".gz") path.replace_extension();
  return path.stem();
}

absl::StatusOr<IngestRequest> DataOptions::ForNewDataset() const {
  if (person_ && !max_rows_) {
    return BadInput("--person needs --max-rows, the most rows to keep of one person");
  }
  return Over({.draft_share = no_draft_ ? 0 : draft_share_});
}

absl::StatusOr<IngestRequest> DataOptions::ForReload(const std::filesystem::path& file,
                                                     const DataSettings& settings,
                                                     const Schema& schema) const {
  if (file_.empty() && (file == "-" || file.string().starts_with("/dev/"))) {
    return BadInput("the last load came from a pipe; name a file with --data, or pass --data -");
  }
  if (person_ && *person_ != settings.person && (!max_rows_ || schema_file_.empty())) {
    return BadInput("a new --person needs --max-rows, and a --schema that says what is served");
  }
  return Over(
      {.file = file, .settings = settings, .schema = PartialSchema{schema}, .draft_share = 0});
}

absl::StatusOr<IngestRequest> DataOptions::Over(IngestRequest request) const {
  if (!file_.empty()) {
    std::error_code ignored;
    request.file =
        file_ == "-" ? std::filesystem::path("-") : std::filesystem::absolute(file_, ignored);
  }
  if (!schema_file_.empty()) {
    PRIVSQ_ASSIGN_OR_RETURN(const std::string text, ReadFile(schema_file_));
    absl::StatusOr<PartialSchema> schema = ParsePartialSchema(text);
    if (!schema.ok()) return Within(schema_file_, schema.status());
    request.schema = *std::move(schema);
  }
  DataSettings& settings = request.settings;
  for (const auto& [flag, word] : read_flags_)
    PRIVSQ_RETURN_IF_ERROR(flag->set(word, settings.read));
  if (person_ == "") return BadInput("--person needs a column's name");
  settings.person = person_.value_or(settings.person);
  settings.max_rows = max_rows_.value_or(settings.max_rows);
  PRIVSQ_RETURN_IF_ERROR(settings.Validate());
  request.progress = [line = std::make_shared<ProgressLine>()](auto... facts) {
    line->Show(facts...);
  };
  return request;
}

}  // namespace privsq
