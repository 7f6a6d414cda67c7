#include "client/cli/release_files.h"

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "client/cli/terminal.h"
#include "client/learn/saved_file.h"
#include "client/synth/adaptive.h"
#include "common/load/csv_writer.h"
#include "common/model/files.h"

namespace privsq::cli {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostRows = 1'000'000'000;

bool SameFile(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return !a.empty() && !b.empty() &&
         fs::weakly_canonical(fs::absolute(a, ignored), ignored) ==
             fs::weakly_canonical(fs::absolute(b, ignored), ignored);
}

}  // namespace

void ReleaseFiles::Declare(Flags& flags) {
  flags.Add("-o,--out", &out, "Write synthetic rows to this CSV file").Placeholder("FILE");
  flags.Add("--rows", &rows, "How many rows to write [about as many as the table has]");
  flags.Add("--seed", &seed, "Draws other rows from the same release. It does not touch the noise");
  flags.Add("--report", &report, "Write an HTML page that shows what was measured, and how well")
      .Placeholder("FILE");
}

absl::Status ReleaseFiles::Check(absl::string_view kind) const {
  if (rows && (*rows < 0 || *rows > kMostRows)) {
    return BadInput("--rows must be from 0 to ", kMostRows, ", and not ", *rows);
  }
  if (!report.empty() && kind != kAdaptiveKind) {
    return BadInput("only the adaptive method has a report; leave out --report");
  }
  if (SameFile(out, report) || SameFile(out, saved) || SameFile(report, saved)) {
    return BadInput("the rows, the report and the saved release each need a file of their own");
  }
  if (!out.empty()) PRIVSQ_RETURN_IF_ERROR(CheckWritable(out));
  return report.empty() ? absl::OkStatus() : CheckWritable(report);
}

absl::Status ReleaseFiles::Write(const Release& release, bool quiet, Json& summary) const {
  summary["size"] = release.size();
  summary["columns"] = Json::array();
  for (const Field& field : release.schema().fields) summary["columns"].push_back(field.name);
  if (out.empty() && report.empty()) return absl::OkStatus();

  const int64_t count = rows.value_or(std::max<int64_t>(std::llround(release.size()), 1));
  PRIVSQ_ASSIGN_OR_RETURN(const Table table, release.Sample(count, static_cast<uint64_t>(seed)));
  if (!out.empty()) {
    PRIVSQ_RETURN_IF_ERROR(WriteCsv(table, out));
    summary["out"] = out;
    summary["rows"] = count;
    if (!quiet) PrintNote(absl::StrCat("Wrote ", count, " synthetic rows to ", out));
  }
  if (!report.empty()) {
    PRIVSQ_ASSIGN_OR_RETURN(const std::string page, AdaptiveReport(release, table));
    PRIVSQ_RETURN_IF_ERROR(WriteFile(report, page));
    summary["report"] = report;
    if (!quiet) PrintNote(absl::StrCat("Wrote the report to ", report));
  }
  return absl::OkStatus();
}

}  // namespace privsq::cli
