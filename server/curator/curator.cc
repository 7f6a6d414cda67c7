// Who is calling, and the calls that are free.
#include "server/curator/curator.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "common/model/limits.h"
#include "common/model/parallel.h"
#include "server/curator/authority.h"
#include "server/curator/log.h"
#include "server/noise/random.h"

namespace privsq {
namespace {

std::string OutcomeOf(const CallOptions& options, const absl::Status& status,
                      const Receipt* receipt) {
  if (IsNotEnoughBudget(status)) return "no_budget";
  if (!status.ok()) return absl::AsciiStrToLower(absl::StatusCodeToString(status.code()));
  if (options.validate_only) return "quoted";
  return receipt != nullptr && receipt->replayed ? "replayed" : "answered";
}

}  // namespace

Curator::Curator(Ledger& ledger, CuratorOptions options)
    : ledger_(ledger), options_(std::move(options)) {
  if (!options_.make_random) options_.make_random = [] { return std::make_unique<SecureRandom>(); };
}

absl::Status Curator::Refresh() {
  PRIVSQ_ASSIGN_OR_RETURN(const Overview overview, ledger_.Survey());
  const std::lock_guard lock(mutex_);
  const auto old = std::exchange(analysts_, {});
  for (const AnalystRecord& record : overview.analysts) {
    if (record.credential.empty()) continue;
    const auto known = old.find(record.credential);
    Analyst analyst{.name = record.name,
                    .gate = known != old.end()
                                ? known->second->gate
                                : std::make_shared<Gate>(options_.max_in_flight, Workers() + 1)};
    for (const DatasetAccounts& dataset : overview.datasets)
      for (const Account& grant : dataset.grants)
        if (grant.name == record.name && grant.open())
          analyst.datasets.push_back(dataset.record.name);
    analysts_[record.credential] = std::make_shared<const Analyst>(std::move(analyst));
  }
  return absl::OkStatus();
}

absl::Status Curator::Tidy() {
  shelf_.DropExpiredViews(NowMicros());
  // Bounded, so that a long backlog does not hold up a shutdown.
  for (int rounds = 0; rounds < 200; ++rounds) {
    PRIVSQ_ASSIGN_OR_RETURN(const bool more,
                            ledger_.AgeReplies(options_.keep_answers_days * kMicrosPerDay,
                                               options_.keep_answers_mib << 20));
    if (!more) break;
  }
  return absl::OkStatus();
}

absl::Status Curator::Health() const {
  if (!random_failed_) return ledger_.Health();
  return absl::InternalError(
      "the random generator failed, so nothing is answered until the curator restarts the server");
}

Curator::Counts Curator::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

bool Curator::Knows(absl::string_view credential) const {
  const std::lock_guard lock(mutex_);
  return analysts_.contains(credential);
}

absl::StatusOr<Caller> Curator::Admit(absl::string_view credential) const {
  std::unique_lock lock(mutex_);
  const auto found = analysts_.find(credential);
  if (found == analysts_.end())
    return absl::PermissionDeniedError(
        "this profile has been revoked; ask the curator for a new one");
  Caller caller{.analyst = found->second};
  lock.unlock();
  PRIVSQ_ASSIGN_OR_RETURN(caller.place, caller.analyst->gate->Enter());
  return caller;
}

void Curator::Note(const Caller& caller, const std::string& dataset, const char* call,
                   const CallOptions& options, const absl::Status& status, const Receipt* receipt) {
  const std::string outcome = OutcomeOf(options, status, receipt);
  const Cost cost = receipt != nullptr && outcome == "answered" ? receipt->cost : Cost{};
  const auto cut = [](absl::string_view text) { return text.substr(0, limits::kRequestIdBytes); };
  const std::vector<std::string>& granted = caller.analyst->datasets;
  Log(absl::IsInternal(status) || absl::IsDataLoss(status) ? Level::kError : Level::kInfo, call,
      {{"analyst", caller.analyst->name},
       {"dataset", cut(dataset.empty() && granted.size() == 1 ? granted[0] : dataset)},
       {"request_id", cut(options.request_id)},
       {"job", cut(options.job)},
       {"outcome", outcome},
       {"loss", cost.real_loss()},
       {"delta", cost.real_delta()}});
  const std::lock_guard lock(mutex_);
  ++counts_[{caller.analyst->name, call, outcome}];
}

absl::StatusOr<Served> Curator::Resolve(const Caller& caller, const std::string& dataset,
                                        const std::string& job) const {
  const std::vector<std::string>& granted = caller.analyst->datasets;
  if (dataset.empty() && granted.size() != 1)
    return BadInput("name a dataset: one of ", absl::StrJoin(granted, ", "));
  const std::string& name = dataset.empty() ? granted[0] : dataset;
  std::optional<Served> served = shelf_.Find(name, caller.analyst->name, job);
  // A dataset that is not granted looks like one that is not there.
  if (!served || !absl::c_linear_search(granted, name)) return NoSuch("dataset", name, granted);
  return *std::move(served);
}

std::vector<std::shared_ptr<const Dataset>> Curator::Datasets(const Caller& caller) const {
  std::vector<std::shared_ptr<const Dataset>> datasets;
  for (const std::string& name : caller.analyst->datasets)
    if (const std::optional<Served> served = shelf_.Find(name)) datasets.push_back(served->dataset);
  return datasets;
}

absl::StatusOr<Balance> Curator::Budget(const Caller& caller, const std::string& dataset) {
  PRIVSQ_ASSIGN_OR_RETURN(const Served served, Resolve(caller, dataset));
  return ledger_.BalanceOf(served.dataset->name, caller.analyst->name);
}

absl::StatusOr<HistoryPage> Curator::History(const Caller& caller, const std::string& dataset,
                                             int64_t before, int64_t limit) {
  PRIVSQ_ASSIGN_OR_RETURN(const Served served, Resolve(caller, dataset));
  return ledger_.History(served.dataset->name, caller.analyst->name, before, limit);
}

}  // namespace privsq
