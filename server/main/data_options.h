// The flags with which init, add and reload name a file and say how to read it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/draft/ingest.h"

namespace CLI {
class App;
}  // namespace CLI

namespace privsq {

class DataOptions {
 public:
  enum class Command : uint8_t { kNewDataset, kReload };

  // Adds --data (required for a new dataset), --schema, --person, --max-rows, the flags of
  // ReadFlags and, for a new dataset, --draft-share and --no-draft. This must outlive `command`.
  void AddTo(CLI::App& command, Command kind);

  // The file's name without its folder and endings: "adult" for x/adult.csv.gz, "data" for a pipe.
  std::string DefaultName() const;

  // The caller sets `guarantee`, `charge` and `scratch`. Progress goes to standard error.
  absl::StatusOr<IngestRequest> ForNewDataset() const;

  // Whatever the flags leave unsaid stays as it was: `file`, `settings` and `schema` (which is
  // Ingested::schema) are those of the last load. Nothing is drafted. The caller sets `scratch`.
  absl::StatusOr<IngestRequest> ForReload(const std::filesystem::path& file,
                                          const DataSettings& settings, const Schema& schema) const;

 private:
  absl::StatusOr<IngestRequest> Over(IngestRequest request) const;

  std::string file_;
  std::string schema_file_;
  std::vector<std::pair<const ReadFlag*, std::string>> read_flags_;
  std::optional<std::string> person_;
  std::optional<int64_t> max_rows_;
  double draft_share_ = kDefaultDraftShare;
  bool no_draft_ = false;
};

}  // namespace privsq
