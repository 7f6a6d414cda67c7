// privsqd: the curator's program.
#include <sys/stat.h>

#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>
#include <map>

#include "common/model/printable.h"
#include "server/main/commands.h"
#include "server/main/data_options.h"

namespace privsq {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "privsqd " PRIVSQ_VERSION);
    app_.require_subcommand(0, 1);
    DeclareLoading();
    DeclareGrants();
    DeclareServing();
    DeclareRecords();
  }

  int Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : 2;
    }
    if (app_.get_subcommands().empty()) {
      std::cerr << app_.help();
      return 2;
    }
    directory_.root = root_;
    const absl::Status status = actions_.at(app_.get_subcommands().front())();
    if (!status.ok()) std::cerr << "privsqd: " << PrintableLines(status.message()) << "\n";
    return ExitStatus(status);
  }

 private:
  CLI::App& Add(const char* name, const char* help, std::function<absl::Status()> action) {
    CLI::App* command = app_.add_subcommand(name, help);
    command->add_option("DIR", root_, "The curator's directory")->required();
    actions_[command] = std::move(action);
    return *command;
  }

  void DeclareLoading() {
    const auto declare_new = [this](CLI::App& command, DataOptions& data) {
      data.AddTo(command, DataOptions::Command::kNewDataset);
      command
          .add_option("--epsilon", dataset_.guarantee.epsilon,
                      "The dataset's lifetime cap, over all analysts")
          ->required();
      command
          .add_option("--delta", dataset_.guarantee.delta, "The cap's delta; 0 for pure epsilon")
          ->capture_default_str();
      command.add_option("--name", dataset_.name, "The dataset's name; by default the file's stem");
    };
    declare_new(Add("init", "Make a directory with a ledger, keys and a first dataset",
                    [this] { return InitCommand(directory_, dataset_, init_data_); }),
                init_data_);
    declare_new(Add("add", "Add another dataset",
                    [this] { return AddCommand(directory_, dataset_, add_data_); }),
                add_data_);
    CLI::App& reload =
        Add("reload", "Swap in new data or an edited schema; what is spent stays spent",
            [this] { return ReloadCommand(directory_, dataset_.name, reload_data_); });
    reload.add_option("NAME,--dataset,--name", dataset_.name, "The dataset, if there are several");
    reload_data_.AddTo(reload, DataOptions::Command::kReload);
  }

  void DeclareProfile(CLI::App& command) {
    command.add_option("ANALYST", terms_.analyst, "The analyst's name")->required();
    command.add_option("--out", profile_.out,
                       "Where the profile goes: ANALYST.json by default, or -");
    command.add_option(
        "--address,--server", profile_.address,
        "The HOST:PORT that the analyst will reach; by default where the server listens");
    command.add_option("--days", profile_.days, "How long the profile is good for")
        ->capture_default_str()
        ->check(CLI::Range(1, kLongestCertificateDays));
  }

  void DeclareGrants() {
    CLI::App& grant = Add("grant", "Set an analyst's share of the cap, and write their profile",
                          [this] { return GrantCommand(directory_, terms_, profile_); });
    DeclareProfile(grant);
    grant.add_option("--share", terms_.share, "Of each dataset's cap, such as 0.25")->required();
    grant.add_option("--max-requests", terms_.max_requests, "The most charged requests, in all")
        ->capture_default_str();
    DeclareProfile(Add("renew", "Write an analyst a new profile, before the old one expires",
                       [this] { return RenewCommand(directory_, terms_.analyst, profile_); }));
    CLI::App& revoke = Add("revoke", "End an analyst's grants, profiles and connections", [this] {
      return RevokeCommand(directory_, terms_.analyst, terms_.datasets);
    });
    revoke.add_option("ANALYST", terms_.analyst, "The analyst's name")->required();
    for (CLI::App* command : {&grant, &revoke})
      command->add_option("--dataset", terms_.datasets, "Only this dataset; may be repeated")
          ->allow_extra_args(false);
  }

  void DeclareServing() {
    CLI::App& serve =
        Add("serve", "Answer analysts", [this] { return ServeCommand(directory_, serve_); });
    serve.option_defaults()->always_capture_default();
    serve.add_option("--listen", serve_.rpc.listen, "HOST:PORT for analysts; port 0 picks one");
    serve.add_option("--console", serve_.console, "Loopback HOST:PORT for the web console, or off");
    serve.add_option("--metrics", serve_.metrics, "HOST:PORT for Prometheus, with no secret");
    serve
        .add_option("--max-in-flight", serve_.curator.max_in_flight,
                    "Requests at once, for each analyst")
        ->check(CLI::Range(1, 10'000));
    serve
        .add_option("--keep-answers-days", serve_.curator.keep_answers_days,
                    "How long an answer can be replayed")
        ->check(CLI::Range(0, 36'500));
    serve
        .add_option("--keep-answers-mib", serve_.curator.keep_answers_mib,
                    "Space for each grant's stored answers")
        ->check(CLI::Range(0, 1 << 30));
    serve.add_flag_callback(
        "--no-reflection", [this] { serve_.rpc.reflection = false; },
        "Do not describe the protocol to tools such as grpcurl");
    serve.add_flag("--quiet", serve_.quiet, "Log only warnings and errors");
    Add("health", "Exit with 0 only if a server is running and answering",
        [this] { return HealthCommand(directory_); });
  }

  void DeclareRecords() {
    Add("status", "Show caps, grants and spend", [this] {
      return StatusCommand(directory_, json_);
    }).add_flag("--json", json_, "Print JSON");
    Add("audit", "Print every line of the ledger, as JSON lines", [this] {
      return AuditCommand(directory_, after_);
    }).add_option("--after", after_, "Only the lines after this sequence number");
    Add("backup", "Copy the ledger, keys and tables, even while serving",
        [this] { return BackupCommand(directory_, backup_); })
        .add_option("BACKUP,--out,--to", backup_, "A new directory")
        ->required();
    Add("restore", "Put a backup in place; it stays sealed until reconcile",
        [this] { return RestoreCommand(directory_, backup_); })
        .add_option("BACKUP,--from", backup_, "What backup wrote")
        ->required();
    CLI::App& reconcile = Add("reconcile", "Account for what was spent since a backup, and unseal",
                              [this] { return ReconcileCommand(directory_, reconcile_); });
    reconcile.add_flag("--from-mark", reconcile_.from_mark,
                       "Charge what the directory's high-water mark saw spent");
    reconcile
        .add_option("--spent", reconcile_.spent,
                    "[DATASET=]SHARE: charge this share of the cap; may be repeated")
        ->allow_extra_args(false);
    reconcile.add_flag("--all-spent", reconcile_.all_spent,
                       "Charge the whole cap of each dataset that --spent does not name");
  }

  CLI::App app_{"Serves private statistical queries on a curator's tables.", "privsqd"};
  std::map<const CLI::App*, std::function<absl::Status()>> actions_;

  std::string root_;
  Directory directory_;
  NewDataset dataset_;
  DataOptions init_data_;
  DataOptions add_data_;
  DataOptions reload_data_;
  GrantTerms terms_;
  ProfileFlags profile_;
  ServeFlags serve_;
  ReconcileFlags reconcile_;
  std::string backup_;
  int64_t after_ = 0;
  bool json_ = false;
};

}  // namespace
}  // namespace privsq

int main(int argc, char** argv) {
  umask(0077);  // All that this program writes is private.
  try {
    return privsq::CommandLine().Run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "privsqd: " << privsq::PrintableLines(error.what()) << "\n";
    return 1;
  }
}
