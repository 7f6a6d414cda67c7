// `privsq release` and `privsq sample`.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/catalog/saved_release.h"
#include "client/cli/cli.h"
#include "client/cli/release_files.h"
#include "client/learn/saved_file.h"
#include "client/release/methods.h"
#include "common/model/files.h"

namespace privsq::cli {
namespace {

constexpr int64_t kMostMegabytes = int64_t{1} << 24;

// "a,b,c", or "a,b,c:2.5" with a weight.
WeightedTable ParseTable(absl::string_view text) {
  WeightedTable table;
  const size_t colon = text.rfind(':');
  if (double weight = 0; colon != text.npos && absl::SimpleAtod(text.substr(colon + 1), &weight)) {
    table.weight = weight;
    text = text.substr(0, colon);
  }
  for (const absl::string_view name : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    table.columns.emplace_back(absl::StripAsciiWhitespace(name));
  }
  return table;
}

// The file that names a run until its outputs are written, so that the same command resumes it.
class RunMarker {
 public:
  // A device or a pipe has no place beside it, and a run that writes to one cannot resume.
  explicit RunMarker(const std::string& output) {
    std::error_code ignored;
    if (!std::filesystem::is_other(output, ignored) && !output.starts_with("/dev/")) {
      path_ = output + ".resume";
    }
  }

  const std::string& run() const { return run_; }
  bool resumed() const { return resumed_; }

  // Takes up the run that the file names, or else starts one.
  absl::Status Open(ExtendedOracle& oracle, const Json& request, bool fresh) {
    if (path_.empty()) return absl::OkStatus();
    if (const absl::StatusOr<std::string> text = ReadFile(path_); text.ok()) {
      Json held = ParseJson(*text).value_or(Json());
      if (!held.is_object() || held["version"] != kVersion || !held["run"].is_string()) {
        return BadInput(path_, " does not name an unfinished release; remove it");
      }
      run_ = held["run"];
      resumed_ = !fresh;
      if (fresh) {
        Abandon(oracle);
      } else if (held["request"] == request) {
        return absl::OkStatus();
      } else {
        return BadInput(path_, " names an unfinished release with other options or other data; ",
                        "repeat that command to finish it, or add --fresh to give it up");
      }
    }
    std::random_device random;
    run_ = absl::StrFormat("release-%08x%08x%08x", random(), random(), random());
    return WriteFile(path_, DumpJson({{"version", kVersion}, {"run", run_}, {"request", request}}));
  }

  // Returns what the run has not spent. If that fails, its reservation still expires.
  void Abandon(ExtendedOracle& oracle) {
    if (!run_.empty()) oracle.CloseJob(run_).IgnoreError();
    Remove();
  }

  void Remove() {
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove(path_, ignored);
  }

 private:
  static constexpr int kVersion = 1;

  std::string path_;
  std::string run_;
  bool resumed_ = false;
};

class ReleaseCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    files_.Declare(flags);
    flags.Add("--save", &files_.saved, "Save the release, to sample or query it later for free")
        .Placeholder("FILE");
    flags.Add("--columns", &request_.columns, "The columns to release [all but free text]");
    flags.Add("--way", &request_.way, "Be accurate on all tables of this many columns [3]");
    flags.Add("--target", &request_.target, "Only on those tables that hold this column")
        .Placeholder("COLUMN");
    flags.Add("--table", Flag::Repeated{&tables_}, "Or on this table. May be repeated")
        .Placeholder("A,B,C[:WEIGHT]");
    flags.Add("--method", &request_.method,
              absl::StrCat(absl::StrJoin(ReleaseMethodNames(), ", "), " [adaptive]"));
    flags.Add("--memory", &megabytes_, "Keep the fit within this much memory [500]")
        .Placeholder("MB");
    flags.Add("--fresh", &fresh_, "Give up an interrupted run, and do not resume it");
    spend_.Declare(flags);
    session_.Declare(flags);
  }

  absl::Status Run() override {
    PRIVSQ_RETURN_IF_ERROR(ReadFlags());
    PRIVSQ_RETURN_IF_ERROR(session_.Connect());
    // The quote also finds a bad request, before a run is named.
    request_.quote_only = true;
    PRIVSQ_ASSIGN_OR_RETURN(const ReleaseResult quote, MakeRelease(session_.oracle(), request_));
    if (spend_.quote) return Finish(quote);

    RunMarker marker(FirstOutput());
    PRIVSQ_RETURN_IF_ERROR(marker.Open(session_.oracle(), Description(), fresh_));
    if (marker.resumed()) PrintNote("Resuming an interrupted run. What it paid for is free.");
    request_.quote_only = false;
    request_.run_id = marker.run();
    const absl::StatusOr<ReleaseResult> result = MakeWithProgress();
    if (absl::IsInvalidArgument(result.status()) || IsNotEnoughBudget(result.status())) {
      marker.Abandon(session_.oracle());  // It would only fail again.
      return result.status();
    }
    absl::Status status = result.ok() ? Finish(*result) : result.status();
    if (status.ok()) {
      marker.Remove();
    } else if (!marker.run().empty()) {
      PrintNote(
          "The same command resumes this run, and does not pay twice. Its budget stays "
          "reserved for a day, or until --fresh gives the run up.");
    }
    return status;
  }

 private:
  const std::string& FirstOutput() const { return !files_.out.empty() ? files_.out : files_.saved; }

  absl::Status ReadFlags() {
    PRIVSQ_ASSIGN_OR_RETURN(request_.spend, spend_.ToSpend());
    for (const std::string& table : tables_) request_.tables.push_back(ParseTable(table));
    request_.memory_bytes = std::clamp<int64_t>(megabytes_, 0, kMostMegabytes) << 20;
    if (!spend_.quote && FirstOutput().empty()) {
      return BadInput("say where the release goes: --out FILE for rows, --save FILE to keep it");
    }
    if (!files_.saved.empty()) PRIVSQ_RETURN_IF_ERROR(CheckWritable(files_.saved));
    return files_.Check(request_.method);
  }

  // All that decides the run's calls.
  Json Description() {
    const Dataset& dataset = session_.oracle().dataset();
    const Spend& spend = request_.spend;
    return {{"dataset", dataset.name},
            {"data_version", dataset.version},
            {"method", request_.method},
            {"columns", request_.columns},
            {"way", request_.way},
            {"target", request_.target},
            {"tables", tables_},
            {"spend", {static_cast<int>(spend.kind), spend.amount, spend.confidence}},
            {"memory", megabytes_}};
  }

  absl::StatusOr<ReleaseResult> MakeWithProgress() {
    ProgressBar bar;
    ReleaseRequest request = request_;
    request.progress = bar.callback();
    return MakeRelease(session_.oracle(), request);
  }

  absl::Status Finish(const ReleaseResult& result) {
    Json summary = {{"method", request_.method}, {"notes", result.notes}};
    if (result.release != nullptr) {
      if (!files_.saved.empty()) {
        PRIVSQ_RETURN_IF_ERROR(SaveRelease(*result.release, files_.saved));
        summary["saved"] = files_.saved;
        if (!session_.json()) PrintNote(absl::StrCat("Saved the release to ", files_.saved));
      }
      PRIVSQ_RETURN_IF_ERROR(files_.Write(*result.release, session_.json(), summary));
    }
    const Charge charge = {result.cost, result.remaining, spend_.quote, /*at_most=*/spend_.quote};
    PrintNotes(result.notes);
    if (session_.json()) {
      session_.AddCharge(charge, summary);
      PrintJson(summary);
    } else {
      session_.PrintCharge(charge);
    }
    return absl::OkStatus();
  }

  ReleaseRequest request_;
  ReleaseFiles files_;
  std::vector<std::string> tables_;
  int64_t megabytes_ = request_.memory_bytes >> 20;
  bool fresh_ = false;
  SpendFlags spend_;
  Session session_;
};

class SampleCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("release", &files_.saved, "A file from `privsq release --save`").Required();
    files_.Declare(flags);
    flags.Add("--json", &json_, "Print a summary as JSON");
  }

  absl::Status Run() override {
    if (files_.out.empty() && files_.report.empty()) {
      if (json_) return BadInput("with --json, the rows need a file: add --out FILE");
      files_.out = "/dev/stdout";
    }
    PRIVSQ_ASSIGN_OR_RETURN(const std::shared_ptr<const Release> release,
                            LoadRelease(files_.saved));
    PRIVSQ_RETURN_IF_ERROR(files_.Check(release->kind()));
    Json summary = Json::object();
    PRIVSQ_RETURN_IF_ERROR(files_.Write(*release, json_ || files_.out == "/dev/stdout", summary));
    if (json_) PrintJson(summary);
    return absl::OkStatus();
  }

 private:
  ReleaseFiles files_;
  bool json_ = false;
};

const Registration<ReleaseCommand> kRelease(
    "release", "Make a synthetic table", Section::kRelease,
    "privsq release --epsilon 1 --out synthetic.csv --report report.html\n"
    "privsq release --epsilon 1 --target income --save release.json\n"
    "privsq release --epsilon 1 --table age,sex --table sex,race,income:3 --out synthetic.csv");
const Registration<SampleCommand> kSample("sample", "Draw rows from a saved release, for free",
                                          Section::kRelease,
                                          "privsq sample release.json --rows 1000 --out rows.csv");

}  // namespace
}  // namespace privsq::cli
