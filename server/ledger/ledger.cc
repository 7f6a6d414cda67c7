// Opening a ledger, and running its transactions.
#include "server/ledger/ledger.h"

#include <openssl/rand.h>

#include <chrono>

#include "absl/strings/escaping.h"
#include "server/ledger/accounting.h"
#include "server/ledger/mark.h"

namespace privsq {
namespace {

constexpr char kFormat[] = "1";

absl::Status Sealed() {
  return absl::PermissionDeniedError(
      "the ledger is sealed, since it was restored from an earlier state; nothing is answered "
      "until the curator runs 'privsqd reconcile'");
}

// Runs `work` alone in a transaction, which is kept only if all goes well.
absl::Status InTransaction(Store& store, Books& books, absl::FunctionRef<absl::Status()> work) {
  PRIVSQ_RETURN_IF_ERROR(store.Begin());
  const absl::Status result = work();
  if (books.status().ok() && result.ok()) return store.Commit();
  store.Rollback();
  return books.status().ok() ? result : books.status();
}

absl::Status CheckBooks(Books& books) {
  const std::string format = books.Setting("format");
  if (format.empty()) return absl::DataLossError("it is not a ledger");
  if (format != kFormat)
    return absl::UnimplementedError(
        absl::StrCat("it has format ", format, ", and this privsqd reads format ", kFormat));
  if (const std::optional<std::string> name = books.FindUnbalancedAccount())
    return absl::DataLossError(absl::StrCat("the account '", *name, "' does not add up"));
  for (const Account& dataset : books.AccountsUnder(0)) {
    const std::optional<DatasetRecord> record = books.FindDataset(dataset.name);
    // A unit of slack allows for another machine's logarithms.
    if (!record || !record->guarantee.Validate().ok() ||
        !dataset.cap.FitsIn(record->guarantee.Cap() + Cost{1, 1}))
      return absl::DataLossError(
          absl::StrCat("the cap of '", dataset.name, "' does not match its guarantee"));
  }
  return absl::OkStatus();
}

// Why the ledger may not be the latest, if it may not.
std::string Doubt(Books& books, const std::optional<Mark::Reading>& mark) {
  if (!mark) return "it is a backup, or its high-water mark is missing";
  bool behind = books.LastSequence() < mark->sequence;
  for (const Account& account : DatasetsAndGrants(books))
    behind |= !mark->SpentBy(account).FitsIn(account.spent);
  return behind ? "it is older than its high-water mark" : "";
}

}  // namespace

int64_t NowMicros() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

absl::StatusOr<std::string> RandomToken() {
  unsigned char bytes[16];
  if (RAND_priv_bytes(bytes, sizeof bytes) != 1)
    return absl::InternalError("the random generator failed");
  return absl::BytesToHexString({reinterpret_cast<const char*>(bytes), sizeof bytes});
}

absl::Status Ledger::Create(Store& store, const std::filesystem::path& mark) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::string id, RandomToken());
  Books books(store, NowMicros());
  PRIVSQ_RETURN_IF_ERROR(InTransaction(store, books, [&] {
    books.CreateTables();
    books.Set("format", kFormat);
    books.Set("id", id);
    return absl::OkStatus();
  }));
  return Mark::Start(mark, id, 0, {}).status();
}

Ledger::Ledger(std::unique_ptr<Store> store, std::filesystem::path mark, Clock clock)
    : store_(std::move(store)),
      mark_file_(std::move(mark)),
      clock_(std::move(clock)),
      committer_([this](std::span<Committer::Task* const> tasks) {
        const absl::Status status = Transact(tasks);
        if (status.ok()) return status;
        return absl::DataLossError(
            absl::StrCat("the ledger failed (", status.message(),
                         "), so nothing is answered until the curator restarts the server"));
      }) {}

Ledger::~Ledger() = default;

absl::StatusOr<std::unique_ptr<Ledger>> Ledger::Open(std::unique_ptr<Store> store,
                                                     std::filesystem::path mark, Clock clock) {
  std::unique_ptr<Ledger> ledger(new Ledger(std::move(store), std::move(mark), std::move(clock)));
  Books books(*ledger->store_, ledger->clock_());
  PRIVSQ_RETURN_IF_ERROR(
      InTransaction(*ledger->store_, books, [&] { return ledger->Recover(books); }));
  PRIVSQ_RETURN_IF_ERROR(ledger->Run([](Books&) { return absl::OkStatus(); }));  // Starts the mark.
  return ledger;
}

absl::Status Ledger::Recover(Books& books) {
  PRIVSQ_RETURN_IF_ERROR(CheckBooks(books));
  id_ = books.Setting("id");
  if (books.Setting(kSealedSetting).empty())
    books.Set(kSealedSetting, Doubt(books, Mark::Read(mark_file_, id_)));
  sealed_ = !books.Setting(kSealedSetting).empty();
  books.FailRunningLines();
  for (const Account& job : books.OpenJobs(INT64_MAX))
    if (job.kind == Account::Kind::kView) EndJob(books, job, Account::State::kClosed);
  // The last commit of a killed process may be in the page cache alone. A write of our own syncs it
  // before anything is replayed.
  PRIVSQ_ASSIGN_OR_RETURN(const std::string token, RandomToken());
  books.Set("opening", token);
  return absl::OkStatus();
}

absl::Status Ledger::Transact(std::span<Committer::Task* const> tasks) {
  Books books(*store_, clock_());
  std::optional<std::vector<Account>> to_mark;  // If a mark is to be started.
  int64_t sequence = 0;
  PRIVSQ_RETURN_IF_ERROR(InTransaction(*store_, books, [&] {
    if (!sealed_)
      for (const Account& job : books.OpenJobs(books.now()))
        EndJob(books, job, Account::State::kExpired);
    for (Committer::Task* task : tasks) task->result = task->work(books);
    if (mark_ == nullptr && !sealed_) {
      to_mark = DatasetsAndGrants(books);
      sequence = books.LastSequence();
    }
    return absl::OkStatus();
  }));
  if (to_mark) {
    PRIVSQ_ASSIGN_OR_RETURN(mark_, Mark::Start(mark_file_, id_, sequence, *to_mark));
    return absl::OkStatus();
  }
  return mark_ ? mark_->Advance(books.last_added(), books.updated()) : absl::OkStatus();
}

absl::Status Ledger::RunUnsealed(Work work) {
  return Run([&](Books& books) { return sealed_ ? Sealed() : work(books); });
}

absl::Status Ledger::Health() const {
  PRIVSQ_RETURN_IF_ERROR(committer_.halted());
  return sealed_ ? Sealed() : absl::OkStatus();
}

}  // namespace privsq
