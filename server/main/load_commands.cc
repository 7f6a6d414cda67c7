// init, add and reload. The file is read here, in the curator's own process, so that what the
// reader says about rows reaches that terminal alone.
#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "common/model/files.h"
#include "nlohmann/json.hpp"
#include "server/curator/authority.h"
#include "server/ledger/sqlite_store.h"
#include "server/main/access.h"
#include "server/main/commands.h"
#include "server/main/data_options.h"
#include "server/noise/random.h"

namespace privsq {
namespace {

namespace fs = std::filesystem;

// What Load found, for the curator's terminal.
struct Loaded {
  std::string report;
  Json schema;
};

absl::StatusOr<Loaded> Encode(const IngestRequest& request, const fs::path& table_file) {
  SecureRandom random;
  PRIVSQ_ASSIGN_OR_RETURN(const Ingested ingested, Ingest(request, random));
  PRIVSQ_RETURN_IF_ERROR(ingested.table.Save(table_file));
  return Loaded{ingested.draft_summary + ingested.report.ToString(), ToJson(ingested.schema)};
}

// `record` has the name, the guarantee and the version to make.
absl::Status Load(const Directory& directory, Admin& admin, DatasetRecord record,
                  IngestRequest request) {
  request.guarantee = record.guarantee;
  request.scratch = directory.tables();
  request.charge = [&](const Cost& cost) {
    return admin.ChargeDraft(record.name, record.guarantee, cost);
  };
  PRIVSQ_ASSIGN_OR_RETURN(const std::string token, RandomToken());
  record.table = token + ".table";
  record.max_rows = request.settings.max_rows;
  PRIVSQ_ASSIGN_OR_RETURN(const Loaded loaded, Encode(request, directory.tables() / record.table));

  Json origin = Json::object();
  origin["file"] = (request.file == "-" ? request.file : fs::absolute(request.file)).string();
  origin["settings"] = request.settings.Serialize();
  origin["schema"] = loaded.schema;
  record.origin = DumpJson(origin);
  if (const absl::Status status = admin.Install(record); !status.ok()) {
    // After a lost connection or a failed commit, the table may be the one that is served.
    std::error_code ignored;
    if (!absl::IsUnavailable(status) && !absl::IsDataLoss(status))
      fs::remove(directory.tables() / record.table, ignored);
    return status;
  }
  PRIVSQ_RETURN_IF_ERROR(WriteFile(directory.schema(record.name), DumpJson(loaded.schema, 2) + "\n",
                                   Readers::kOwnerOnly));

  PRIVSQ_ASSIGN_OR_RETURN(const Json status, ReadStatus(admin));
  PRIVSQ_ASSIGN_OR_RETURN(const Json dataset, ChooseDataset(status, record.name));
  Say(absl::StrFormat(
      "%sDataset '%s', version %d, is capped at epsilon %g, delta %g.\nSpent so far: %s.\n"
      "To change its schema, edit %s and run 'privsqd reload'.\n",
      loaded.report, record.name, record.version, record.guarantee.epsilon, record.guarantee.delta,
      AmountText(dataset.at("spent")), directory.schema(record.name).string()));
  return absl::OkStatus();
}

absl::StatusOr<IngestRequest> Prepare(NewDataset& dataset, const DataOptions& data) {
  if (dataset.name.empty()) dataset.name = data.DefaultName();
  if (const absl::Status named = CheckName("a dataset", dataset.name); !named.ok())
    return BadInput(named.message(), "; choose one with --name");
  PRIVSQ_RETURN_IF_ERROR(dataset.guarantee.Validate());
  return data.ForNewDataset();
}

// Removes what init makes, and nothing else.
void Clear(const Directory& directory) {
  std::error_code ignored;
  for (const fs::path& part :
       {directory.ledger(), directory.ledger().concat("-wal"), directory.mark(), directory.keys(),
        directory.tables(), directory.schemas()})
    fs::remove_all(part, ignored);
}

absl::Status CheckVacant(const Directory& directory) {
  std::error_code error;
  if (!fs::exists(directory.root, error) || fs::exists(directory.unfinished(), error))
    return absl::OkStatus();
  const std::string name = directory.root.string();
  if (fs::exists(directory.ledger(), error) || fs::exists(directory.keys(), error))
    return BadInput(
        name,
        " is already a curator's directory, and starting again would reset its "
        "budget; use 'privsqd add' for another dataset or 'privsqd reload' for new data");
  if (!fs::is_directory(directory.root, error)) return BadInput(name, " is not a directory");
  // A new volume holds lost+found.
  for (const fs::directory_entry& entry : fs::directory_iterator(directory.root, error))
    if (entry.path().filename() != "lost+found" && entry.path() != directory.ledger_lock())
      return BadInput(name, " is not empty; name a new directory");
  return FileError("read", directory.root, error);
}

absl::Status Found(const Directory& directory) {
  PRIVSQ_RETURN_IF_ERROR(WriteFile(directory.unfinished(), "", Readers::kOwnerOnly));
  Clear(directory);
  PRIVSQ_RETURN_IF_ERROR(directory.MakeFolders());
  PRIVSQ_RETURN_IF_ERROR(Authority(directory.keys()).Create(NowMicros()));
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Store> store,
                          OpenSqliteStore(directory.ledger(), IfMissing::kCreate));
  return Ledger::Create(*store, directory.mark());
}

// The schema in the directory, which the curator may have edited, or else the last load's.
absl::StatusOr<Schema> CurrentSchema(const fs::path& file, const Json& origin) {
  std::error_code error;
  if (!fs::exists(file, error)) return SchemaFromJson(origin.at("schema"));
  PRIVSQ_ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  absl::StatusOr<Schema> schema = ParseSchema(text);
  return schema.ok() ? schema : Within(file.string(), schema.status());
}

}  // namespace

absl::Status InitCommand(const Directory& directory, NewDataset dataset, const DataOptions& data) {
  PRIVSQ_ASSIGN_OR_RETURN(IngestRequest request, Prepare(dataset, data));
  PRIVSQ_RETURN_IF_ERROR(CheckVacant(directory));
  std::error_code error;
  const bool made = fs::create_directories(directory.root, error);
  PRIVSQ_RETURN_IF_ERROR(FileError("make", directory.root, error));
  PRIVSQ_ASSIGN_OR_RETURN(std::optional<Lock> lock, TryLock(directory.ledger_lock()));
  if (!lock) return BadInput("another privsqd is using ", directory.root.string());
  PRIVSQ_RETURN_IF_ERROR(CheckVacant(directory));  // Another init may just have finished.

  // A load that fails has released nothing, so its ledger can go too.
  absl::Cleanup undo = [&] {
    Clear(directory);
    fs::remove(directory.unfinished(), error);
    fs::remove(directory.ledger_lock(), error);
    if (made) fs::remove(directory.root, error);
  };
  PRIVSQ_RETURN_IF_ERROR(Found(directory));
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Office> office,
                          Office::Open(directory, *std::move(lock)));
  PRIVSQ_RETURN_IF_ERROR(
      Load(directory, *office, {dataset.name, dataset.guarantee, 1}, std::move(request)));
  std::move(undo).Cancel();
  fs::remove(directory.unfinished(), error);
  PRIVSQ_RETURN_IF_ERROR(FileError("remove", directory.unfinished(), error));
  // Were the marker to come back after a power cut, another init would wipe a used ledger.
  PRIVSQ_RETURN_IF_ERROR(Sync(directory.root));
  Say(
      absl::StrFormat("Next: privsqd grant %1$s alice --share 0.25 --out alice.json\n"
                      "      privsqd serve %1$s\n",
                      directory.root.string()));
  return absl::OkStatus();
}

absl::Status AddCommand(const Directory& directory, NewDataset dataset, const DataOptions& data) {
  PRIVSQ_ASSIGN_OR_RETURN(IngestRequest request, Prepare(dataset, data));
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Admin> admin, Reach(directory));
  PRIVSQ_ASSIGN_OR_RETURN(const Json status, ReadStatus(*admin));
  if (ChooseDataset(status, dataset.name).ok()) return DatasetExists(dataset.name);
  PRIVSQ_RETURN_IF_ERROR(
      Load(directory, *admin, {dataset.name, dataset.guarantee, 1}, std::move(request)));
  Say("No analyst can use it until 'privsqd grant' gives them a share of it.\n");
  return absl::OkStatus();
}

absl::Status ReloadCommand(const Directory& directory, const std::string& name,
                           const DataOptions& data) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Admin> admin, Reach(directory));
  PRIVSQ_ASSIGN_OR_RETURN(const Json status, ReadStatus(*admin));
  PRIVSQ_ASSIGN_OR_RETURN(const Json dataset, ChooseDataset(status, name));
  const DatasetRecord next{dataset.at("name").get<std::string>(), GuaranteeIn(dataset),
                           dataset.at("version").get<int64_t>() + 1};
  const Json& origin = dataset.at("origin");
  PRIVSQ_ASSIGN_OR_RETURN(const DataSettings settings,
                          DataSettings::Parse(origin.at("settings").get<std::string>()));
  PRIVSQ_ASSIGN_OR_RETURN(const Schema schema, CurrentSchema(directory.schema(next.name), origin));
  PRIVSQ_ASSIGN_OR_RETURN(IngestRequest request,
                          data.ForReload(origin.at("file").get<std::string>(), settings, schema));
  return Load(directory, *admin, next, std::move(request));
}

}  // namespace privsq
