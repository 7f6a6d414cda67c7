#include "server/curator/office.h"

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "common/model/files.h"
#include "common/model/json.h"
#include "common/model/printable.h"
#include "nlohmann/json.hpp"
#include "server/curator/authority.h"
#include "server/curator/backup.h"
#include "server/curator/log.h"
#include "server/noise/random.h"
#include "server/plan/size_plan.h"

namespace privsq {
namespace {

struct DraftPlan {
  Cost cost() const { return price; }
  Cost price;
};

Dataset FactsOf(const DatasetRecord& record, const Vault& vault) {
  return {record.name,      record.version,  vault.schema(),
          record.guarantee, record.max_rows, record.size};
}

Served Serve(const DatasetRecord& record, const Vault& vault) {
  return {std::make_shared<const Dataset>(FactsOf(record, vault)),
          std::make_shared<const Vault>(vault.Padded(record.capacity))};
}

absl::StatusOr<Vault> OpenVault(const Directory& directory, const DatasetRecord& record) {
  absl::StatusOr<Vault> vault =
      Vault::Open(directory.tables() / record.table, {record.name, record.version});
  if (vault.ok()) return vault;
  return absl::DataLossError(absl::StrCat("cannot open the table of '", record.name, "' (",
                                          vault.status().message(),
                                          "); load it again with 'privsqd reload'"));
}

absl::StatusOr<NoisySize> BuySize(Ledger& ledger, const DatasetRecord& record, const Vault& vault) {
  PRIVSQ_ASSIGN_OR_RETURN(const SizePlan plan, SizePlan::Create(FactsOf(record, vault)));
  const Order order{.source = vault.source(),
                    .call = "size",
                    .summary = absl::StrCat("the noisy size of data version ", record.version)};
  absl::StatusOr<Charged<SizePlan>> charged = ledger.Charge(order, plan);
  PRIVSQ_RETURN_IF_ERROR(Within("a new data version needs a noisy size", charged.status()));
  SecureRandom random;
  return vault.Release(std::move(charged->paid).value(), random);
}

}  // namespace

absl::Status CheckAddress(absl::string_view address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon != absl::string_view::npos && colon > 0 && Printable(address) == address &&
      address.find_first_of("/ ") == absl::string_view::npos &&
      absl::SimpleAtoi(address.substr(colon + 1), &port) && port <= 65535)
    return absl::OkStatus();
  return BadInput(Quoted(address), " is not an address; write HOST:PORT, such as ",
                  kDefaultAddress);
}

absl::StatusOr<std::unique_ptr<Office>> Office::Open(Directory directory, Lock lock) {
  PRIVSQ_ASSIGN_OR_RETURN(std::unique_ptr<Ledger> ledger, directory.OpenLedger());
  return std::unique_ptr<Office>(
      new Office(std::move(directory), std::move(lock), std::move(ledger)));
}

absl::StatusOr<Curator*> Office::StartServing(CuratorOptions options) {
  curator_ = std::make_unique<Curator>(*ledger_, std::move(options));
  PRIVSQ_ASSIGN_OR_RETURN(const Overview overview, ledger_->Survey());
  for (const DatasetAccounts& dataset : overview.datasets) {
    if (dataset.record.version == 0) continue;
    PRIVSQ_ASSIGN_OR_RETURN(const Vault vault, OpenVault(directory_, dataset.record));
    curator_->shelf().Put(Serve(dataset.record, vault));
  }
  PRIVSQ_RETURN_IF_ERROR(Refresh());
  return curator_.get();
}

void Office::OnRevoked(std::function<void()> hook) {
  const std::lock_guard lock(roster_mutex_);
  on_revoked_ = std::move(hook);
}

absl::Status Office::Refresh() {
  const std::lock_guard lock(roster_mutex_);
  return curator_ ? curator_->Refresh() : absl::OkStatus();
}

absl::Status Office::ChargeDraft(const std::string& dataset, const Guarantee& guarantee,
                                 Cost cost) {
  PRIVSQ_RETURN_IF_ERROR(CheckName("a dataset", dataset));
  const std::lock_guard lock(tables_mutex_);
  PRIVSQ_RETURN_IF_ERROR(ledger_->Declare(dataset, guarantee));
  const Order order{.source = {dataset}, .call = "draft", .summary = "drafting the schema"};
  return ledger_->Charge(order, DraftPlan{cost}).status();
}

absl::Status Office::Install(DatasetRecord record) {
  PRIVSQ_RETURN_IF_ERROR(CheckName("a dataset", record.name));
  PRIVSQ_RETURN_IF_ERROR(CheckName("a table's file", record.table));
  const std::lock_guard lock(tables_mutex_);
  if (record.version == 1) PRIVSQ_RETURN_IF_ERROR(ledger_->Declare(record.name, record.guarantee));
  PRIVSQ_ASSIGN_OR_RETURN(const Overview before, ledger_->Survey());
  DatasetRecord old;
  for (const DatasetAccounts& dataset : before.datasets)
    if (dataset.record.name == record.name) old = dataset.record;
  PRIVSQ_RETURN_IF_ERROR(CheckFollows(old, record));

  PRIVSQ_ASSIGN_OR_RETURN(const Vault vault, OpenVault(directory_, record));
  PRIVSQ_ASSIGN_OR_RETURN(record.size, BuySize(*ledger_, record, vault));
  record.capacity = PaddedCapacity(FactsOf(record, vault));
  record.schema = DumpJson(ToJson(vault.schema()));
  PRIVSQ_RETURN_IF_ERROR(ledger_->Publish(record));
  if (curator_) curator_->shelf().Put(Serve(record, vault));
  Log(Level::kInfo, "load", {{"dataset", record.name}, {"version", record.version}});

  std::error_code ignored;
  if (old.version > 0 && old.table != record.table)
    std::filesystem::remove(directory_.tables() / old.table, ignored);
  return absl::OkStatus();
}

absl::Status Office::Grant(const GrantTerms& terms) {
  PRIVSQ_RETURN_IF_ERROR(CheckName("an analyst", terms.analyst));
  PRIVSQ_RETURN_IF_ERROR(ledger_->Grant(terms));
  Log(Level::kInfo, "grant", {{"analyst", terms.analyst}, {"share", terms.share}});
  return Refresh();
}

std::string Office::Address() const {
  const std::string listening = ReadFile(directory_.address()).value_or(kDefaultAddress);
  const std::string address(absl::StripAsciiWhitespace(listening));
  const size_t colon = address.rfind(':');
  const std::string host = address.substr(0, colon);
  char name[256] = {};
  if ((host != "0.0.0.0" && host != "[::]") || gethostname(name, sizeof name - 1) != 0)
    return address;
  return name + address.substr(colon);
}

absl::StatusOr<Profile> Office::Certify(const std::string& analyst, const std::string& address,
                                        int days) {
  if (days < 1 || days > kLongestCertificateDays)
    return BadInput("a certificate lasts from 1 to ", kLongestCertificateDays, " days");
  if (!address.empty()) PRIVSQ_RETURN_IF_ERROR(CheckAddress(address));
  const int64_t now = NowMicros();
  const int64_t expires = now + days * kMicrosPerDay;
  PRIVSQ_ASSIGN_OR_RETURN(const std::string credential, ledger_->Certify(analyst, expires));
  PRIVSQ_ASSIGN_OR_RETURN(
      Profile profile, Authority(directory_.keys()).IssueClient(analyst, credential, now, expires));
  profile.server = address.empty() ? Address() : address;
  Log(Level::kInfo, "certificate", {{"analyst", analyst}, {"days", int64_t{days}}});
  PRIVSQ_RETURN_IF_ERROR(Refresh());
  return profile;
}

absl::Status Office::Revoke(const std::string& analyst, const std::vector<std::string>& datasets) {
  PRIVSQ_RETURN_IF_ERROR(ledger_->Revoke(analyst, datasets));
  Log(Level::kInfo, "revoke", {{"analyst", analyst}});
  PRIVSQ_RETURN_IF_ERROR(Refresh());
  const std::lock_guard lock(roster_mutex_);
  if (on_revoked_) on_revoked_();
  return absl::OkStatus();
}

absl::Status Office::Backup(const std::filesystem::path& to) {
  const std::lock_guard lock(tables_mutex_);
  PRIVSQ_RETURN_IF_ERROR(WriteBackup(directory_, *ledger_, to));
  Log(Level::kInfo, "backup");
  return absl::OkStatus();
}

absl::Status Office::Reconcile(const std::vector<SpentSince>& amounts, bool trust_mark) {
  PRIVSQ_RETURN_IF_ERROR(ledger_->Reconcile(amounts, trust_mark));
  Log(Level::kInfo, "reconcile");
  return absl::OkStatus();
}

}  // namespace privsq
