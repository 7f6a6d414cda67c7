// From the curator's file to an encoded table, drafting privately what the schema leaves out.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "common/load/report.h"
#include "common/model/budget.h"
#include "common/table/table.h"
#include "server/draft/partial_schema.h"
#include "server/draft/settings.h"

namespace privsq {

class Random;

inline constexpr double kDefaultDraftShare = 0.05;

struct IngestRequest {
  std::filesystem::path file;  // "-" is standard input.
  DataSettings settings;
  std::optional<PartialSchema> schema;  // If absent, every column is drafted.

  // What drafting may spend, as a share of the cap. With 0, as for a reload, the schema is taken
  // as it stands, and `guarantee` and `charge` are not used.
  double draft_share = kDefaultDraftShare;
  Guarantee guarantee;
  // Records a charge to the dataset durably. Called at most once, before any row is tallied, and
  // only if something is to be drafted. An error stops the load.
  std::function<absl::Status(const Cost&)> charge;

  // Where a pipe that must be read twice is copied, in a file with no name. If empty, the system's
  // temporary folder.
  std::filesystem::path scratch;
  LoadProgress progress;
};

struct Ingested {
  // At most `settings.max_rows` rows of each person. Its schema is the public one, which never has
  // the person column.
  Table table;
  // The whole schema, with the person column, for the curator to edit and pass to a reload.
  Schema schema;
  Cost draft_cost;
  // What drafting chose and what it cost, in whole lines for a terminal. Empty if nothing was.
  std::string draft_summary;
  LoadReport report;
};

// Writes no file. Errors and the report quote rows, so they are for the curator's terminal alone,
// never for a log or the ledger. A failure releases nothing, even after `charge`.
absl::StatusOr<Ingested> Ingest(const IngestRequest& request, Random& random);

}  // namespace privsq
