// What the curator does to a ledger. Each act is a line, so the audit shows it.
#include <sstream>

#include "absl/algorithm/container.h"
#include "absl/strings/str_format.h"
#include "server/ledger/accounting.h"
#include "server/ledger/ledger.h"
#include "server/ledger/mark.h"

namespace privsq {
namespace {

void Record(Books& books, const Account& dataset, std::string analyst, std::string call,
            std::string summary) {
  books.Add(Line{.holder = dataset.id,
                 .payer = dataset.id,
                 .analyst = std::move(analyst),
                 .call = std::move(call),
                 .summary = std::move(summary)});
}

// The named datasets, or all if none is named. One whose first load never finished does not count.
absl::StatusOr<std::vector<Account>> Choose(Books& books, const std::vector<std::string>& names) {
  std::vector<Account> chosen;
  std::vector<std::string> all;
  for (Account& dataset : books.AccountsUnder(0)) {
    if (books.FindDataset(dataset.name).value_or(DatasetRecord{}).version == 0) continue;
    all.push_back(dataset.name);
    if (names.empty() || absl::c_linear_search(names, dataset.name))
      chosen.push_back(std::move(dataset));
  }
  for (const std::string& name : names)
    if (!absl::c_linear_search(all, name)) return NoSuch("dataset", name, all);
  return chosen;
}

absl::StatusOr<AnalystRecord> FindAnalyst(Books& books, const std::string& name) {
  std::vector<std::string> all;
  for (AnalystRecord& analyst : books.Analysts()) {
    if (analyst.name == name) return std::move(analyst);
    all.push_back(analyst.name);
  }
  return NoSuch("analyst", name, all);
}

bool HasOpenGrant(Books& books, const std::string& analyst) {
  return absl::c_any_of(DatasetsAndGrants(books), [&](const Account& account) {
    return account.kind == Account::Kind::kGrant && account.name == analyst && account.open();
  });
}

// What `from` lacks of `target`.
Cost Shortfall(Cost from, Cost target) { return Account{.cap = target, .spent = from}.left(); }

// Charges each grant what the mark shows beyond it, and the dataset whatever else is missing.
void CatchUp(Books& books, const Account& dataset, Cost since, const Mark::Reading& mark) {
  Chain chain{.dataset = books.AccountOf(dataset.id)};
  const Cost stated =
      chain.dataset.spent + Lesser(since, Shortfall(chain.dataset.spent, dataset.cap));
  const Cost target = stated + Shortfall(stated, mark.SpentBy(dataset));
  const auto post = [&](std::string analyst, Cost cost) {
    Post(books, chain, cost,
         {.analyst = std::move(analyst), .call = "reconcile", .summary = "spent since the backup"});
  };
  for (const Account& grant : books.AccountsUnder(dataset.id)) {
    chain.grant = grant;
    const Cost missing = Shortfall(grant.spent, mark.SpentBy(grant));
    if (missing != Cost{}) post(grant.name, missing);
  }
  chain.grant.reset();
  post("", Shortfall(chain.dataset.spent, target));
}

std::string LostSetting(uint64_t key) { return absl::StrCat("lost/", key); }

// The mark may show spend on a dataset that was added after the backup. That is kept, and counts
// if the dataset is added again.
void KeepLostSpend(Books& books, Mark::Reading mark) {
  for (const Account& account : DatasetsAndGrants(books)) mark.entries.erase(Mark::KeyOf(account));
  for (const auto& [key, entry] : mark.entries)
    books.Set(LostSetting(key),
              absl::StrCat(entry.spent.loss, " ", entry.spent.delta, " ", int{entry.pure}));
}

std::optional<Mark::Entry> LostSpend(Books& books, const Account& dataset) {
  std::istringstream text(books.Setting(LostSetting(Mark::KeyOf(dataset))));
  Mark::Entry entry;
  if (text >> entry.spent.loss >> entry.spent.delta >> entry.pure) return entry;
  return std::nullopt;
}

}  // namespace

absl::Status DatasetExists(absl::string_view name) {
  return BadInput("there is already a dataset '", name,
                  "'; use 'privsqd reload' for new data, or choose another --name");
}

absl::Status CheckFollows(const DatasetRecord& current, const DatasetRecord& next) {
  if (next.version == current.version + 1 && next.guarantee == current.guarantee)
    return absl::OkStatus();
  return absl::AbortedError("another load of this dataset came first; try again");
}

absl::Status Ledger::Declare(const std::string& name, const Guarantee& guarantee) {
  PRIVSQ_RETURN_IF_ERROR(guarantee.Validate());
  return RunUnsealed([&](Books& books) {
    const std::optional<DatasetRecord> old = books.FindDataset(name);
    if (old && old->version > 0) return DatasetExists(name);
    Account account = books.FindAccount(0, name).value_or(Account{.name = name});
    const std::optional<Mark::Entry> earlier =
        old ? Mark::Entry{account.spent, old->guarantee.pure()} : LostSpend(books, account);
    if (earlier && earlier->spent != Cost{} && earlier->pure != guarantee.pure())
      return BadInput("budget was spent on '", name, "' before, which still counts; give --delta ",
                      earlier->pure ? "0" : "more than 0", ", as it had then");
    account.cap = guarantee.Cap();
    if (earlier && !earlier->spent.FitsIn(account.cap))
      return BadInput("more was spent on '", name,
                      "' before than this cap allows; give the "
                      "--epsilon and --delta that it had then");
    old ? books.Update(account) : books.Add(account);
    books.Put(DatasetRecord{.name = name, .guarantee = guarantee});
    if (Chain chain{account}; earlier && !old)
      Post(books, chain, earlier->spent,
           {.call = "reconcile", .summary = "spent before a restore"});
    return absl::OkStatus();
  });
}

absl::Status Ledger::Publish(const DatasetRecord& record) {
  return RunUnsealed([&](Books& books) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(const Chain chain, FindChain(books, record.name, ""));
    PRIVSQ_RETURN_IF_ERROR(
        CheckFollows(books.FindDataset(record.name).value_or(DatasetRecord{}), record));
    books.Put(record);
    for (const Account& job : books.OpenJobs(INT64_MAX))
      if (job.kind == Account::Kind::kView &&
          books.AccountOf(job.parent).parent == chain.dataset.id)
        EndJob(books, job, Account::State::kClosed);
    Record(books, chain.dataset, "", "load", absl::StrCat("data version ", record.version));
    return absl::OkStatus();
  });
}

absl::Status Ledger::Grant(const GrantTerms& terms) {
  if (!(terms.share > 0 && terms.share <= 1))
    return BadInput("a share is more than 0 and at most 1, such as 0.25; got ", terms.share);
  if (terms.analyst.empty()) return BadInput("name the analyst");
  if (terms.max_requests <= 0) return BadInput("the limit on requests must be positive");
  return RunUnsealed([&](Books& books) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Account> datasets, Choose(books, terms.datasets));
    if (datasets.empty()) return BadInput("there is no dataset yet; use 'privsqd add'");
    if (!FindAnalyst(books, terms.analyst).ok()) books.Put(AnalystRecord{.name = terms.analyst});
    for (const Account& dataset : datasets) {
      Account grant =
          books.FindAccount(dataset.id, terms.analyst)
              .value_or(Account{
                  .parent = dataset.id, .kind = Account::Kind::kGrant, .name = terms.analyst});
      grant.state = Account::State::kOpen;
      grant.cap = dataset.cap.Share(terms.share);
      grant.max_requests = terms.max_requests;
      grant.id == 0 ? books.Add(grant) : books.Update(grant);
      Record(books, dataset, terms.analyst, "grant",
             absl::StrFormat("%g%% of the cap to %s", 100 * terms.share, terms.analyst));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::string> Ledger::Certify(const std::string& name, int64_t expires) {
  PRIVSQ_ASSIGN_OR_RETURN(std::string credential, RandomToken());
  PRIVSQ_RETURN_IF_ERROR(RunUnsealed([&](Books& books) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(const AnalystRecord analyst, FindAnalyst(books, name));
    if (!HasOpenGrant(books, name))
      return BadInput(name, " has been revoked; use 'privsqd grant' to let them back in");
    if (!analyst.credential.empty()) credential = analyst.credential;
    books.Put(AnalystRecord{name, credential, expires});
    Record(books, Account{}, name, "certificate", absl::StrCat("a profile for ", name));
    return absl::OkStatus();
  }));
  return credential;
}

// Works on a sealed ledger too, where a restore may have brought back a revoked grant.
absl::Status Ledger::Revoke(const std::string& analyst, const std::vector<std::string>& names) {
  return Run([&](Books& books) -> absl::Status {
    PRIVSQ_RETURN_IF_ERROR(FindAnalyst(books, analyst).status());
    PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Account> datasets, Choose(books, names));
    for (const Account& dataset : datasets) {
      std::optional<Account> grant = books.FindAccount(dataset.id, analyst);
      if (!grant || !grant->open()) continue;
      grant->state = Account::State::kClosed;
      books.Update(*grant);
      for (const Account& job : books.OpenJobs(INT64_MAX))
        if (job.parent == grant->id) EndJob(books, job, Account::State::kExpired);
      Record(books, dataset, analyst, "revoke", absl::StrCat("the grant of ", analyst));
    }
    if (!HasOpenGrant(books, analyst)) books.Put(AnalystRecord{.name = analyst});
    return absl::OkStatus();
  });
}

absl::Status Ledger::Reconcile(const std::vector<SpentSince>& amounts, bool trust_mark) {
  return Run([&](Books& books) -> absl::Status {
    if (!sealed_) return BadInput("the ledger is not sealed, so there is nothing to reconcile");
    const std::optional<Mark::Reading> mark = Mark::Read(mark_file_, id_);
    if (trust_mark && !mark)
      return BadInput("the high-water mark is lost, so say what was spent since the backup");

    absl::flat_hash_map<std::string, Cost> since;
    for (const SpentSince& amount : amounts) {
      PRIVSQ_RETURN_IF_ERROR(FindChain(books, amount.dataset, "").status());
      if (!Cost{}.FitsIn(amount.cost) || !amount.cost.FitsIn({kMaxUnits, kMaxUnits}) ||
          !since.emplace(amount.dataset, amount.cost).second)
        return BadInput("give one amount for '", amount.dataset, "', from 0 upwards");
    }
    const std::vector<Account> datasets = books.AccountsUnder(0);
    for (const Account& dataset : datasets)
      if (!trust_mark && !since.contains(dataset.name))
        return BadInput("say what was spent on '", dataset.name, "' since the backup");

    // The backup's jobs may have spent more since, so none of them can go on.
    for (const Account& job : books.OpenJobs(INT64_MAX))
      EndJob(books, job, Account::State::kClosed);
    for (const Account& dataset : datasets)
      CatchUp(books, dataset, since[dataset.name], mark.value_or(Mark::Reading{}));
    if (mark) KeepLostSpend(books, *mark);
    books.Set(kSealedSetting, "");
    sealed_ = false;
    return absl::OkStatus();
  });
}

}  // namespace privsq
