// Reading a ledger.
#include "absl/strings/str_join.h"
#include "server/ledger/accounting.h"
#include "server/ledger/ledger.h"
#include "server/ledger/mark.h"

namespace privsq {
namespace {

constexpr int64_t kDefaultPage = 100;
constexpr int64_t kLargestPage = 1000;

int64_t PageSize(int64_t limit) {
  return limit <= 0 ? kDefaultPage : std::min(limit, kLargestPage);
}

}  // namespace

absl::Status NoSuch(absl::string_view kind, absl::string_view name,
                    const std::vector<std::string>& known) {
  return absl::NotFoundError(
      absl::StrCat("there is no ", kind, " '", name.substr(0, 100), "'",
                   known.empty() ? "" : "; choose from: ", absl::StrJoin(known, ", ")));
}

absl::StatusOr<Balance> Ledger::BalanceOf(const std::string& dataset, const std::string& analyst) {
  Balance balance;
  PRIVSQ_RETURN_IF_ERROR(RunUnsealed([&](Books& books) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(const Chain chain, FindChain(books, dataset, analyst));
    const Account& holder = chain.holder();
    balance = {holder.cap, holder.spent + holder.reserved, chain.remaining()};
    return absl::OkStatus();
  }));
  return balance;
}

absl::StatusOr<HistoryPage> Ledger::History(const std::string& dataset, const std::string& analyst,
                                            int64_t before, int64_t limit) {
  const int64_t size = PageSize(limit);
  HistoryPage page;
  PRIVSQ_RETURN_IF_ERROR(Run([&](Books& books) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(const Chain chain, FindChain(books, dataset, ""));
    const std::optional<Account> holder =
        analyst.empty() ? chain.dataset : books.FindAccount(chain.dataset.id, analyst);
    if (!holder) return absl::OkStatus();
    for (AuditEntry& line :
         books.EntriesBefore(holder->id, before > 0 ? before : INT64_MAX, size + 1))
      page.entries.push_back(std::move(line.entry));
    return absl::OkStatus();
  }));
  if (std::ssize(page.entries) > size) {
    page.entries.pop_back();
    page.next = page.entries.back().sequence;
  }
  return page;
}

absl::StatusOr<std::vector<AuditEntry>> Ledger::Audit(int64_t after, int64_t limit) {
  std::vector<AuditEntry> entries;
  PRIVSQ_RETURN_IF_ERROR(Run([&](Books& books) {
    entries = books.EntriesAfter(after, PageSize(limit));
    return absl::OkStatus();
  }));
  return entries;
}

absl::StatusOr<Overview> Ledger::Survey() {
  Overview overview;
  PRIVSQ_RETURN_IF_ERROR(Run([&](Books& books) {
    overview.sealed = books.Setting(kSealedSetting);
    const std::optional<Mark::Reading> mark = sealed_ ? Mark::Read(mark_file_, id_) : std::nullopt;
    for (const Account& account : books.AccountsUnder(0))
      overview.datasets.push_back(
          {.record = books.FindDataset(account.name).value_or(DatasetRecord{}),
           .account = account,
           .grants = books.AccountsUnder(account.id),
           .spending = books.SpendPoints(account.id),
           .marked = mark ? std::optional(mark->SpentBy(account)) : std::nullopt});
    overview.analysts = books.Analysts();
    overview.open_jobs = books.OpenJobs(INT64_MAX);
    return absl::OkStatus();
  }));
  return overview;
}

}  // namespace privsq
