// What each privsqd command does. main.cc declares their flags.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/curator/admin.h"
#include "server/curator/directory.h"
#include "server/rpc/rpc_server.h"

namespace privsq {

class DataOptions;

// load_commands.cc

struct NewDataset {
  std::string name;
  Guarantee guarantee = {.delta = 1e-9};
};

absl::Status InitCommand(const Directory& directory, NewDataset dataset, const DataOptions& data);
absl::Status AddCommand(const Directory& directory, NewDataset dataset, const DataOptions& data);
absl::Status ReloadCommand(const Directory& directory, const std::string& name,
                           const DataOptions& data);

// admin_commands.cc

struct ProfileFlags {
  std::string out;  // ANALYST.json if empty; "-" is standard output.
  std::string address;
  int days = kDefaultCertificateDays;
};

struct ReconcileFlags {
  bool from_mark = false;
  bool all_spent = false;
  std::vector<std::string> spent;  // [DATASET=]SHARE.
};

absl::Status GrantCommand(const Directory& directory, const GrantTerms& terms,
                          const ProfileFlags& profile);
absl::Status RenewCommand(const Directory& directory, const std::string& analyst,
                          const ProfileFlags& profile);
absl::Status RevokeCommand(const Directory& directory, const std::string& analyst,
                           const std::vector<std::string>& datasets);
absl::Status BackupCommand(const Directory& directory, const std::string& to);
absl::Status RestoreCommand(const Directory& directory, const std::string& from);
absl::Status ReconcileCommand(const Directory& directory, const ReconcileFlags& flags);

// report_commands.cc

absl::Status StatusCommand(const Directory& directory, bool json);
absl::Status AuditCommand(const Directory& directory, int64_t after);
absl::Status HealthCommand(const Directory& directory);

// serve_command.cc

struct ServeFlags {
  RpcOptions rpc;
  CuratorOptions curator;
  std::string console = "127.0.0.1:0";  // Or "off".
  std::string metrics;
  bool quiet = false;
};

absl::Status ServeCommand(const Directory& directory, const ServeFlags& flags);

}  // namespace privsq
