// The durable record of who may spend what, and of what has been spent.
//
// Claim: across threads, restarts and reloads, a dataset's spend never falls, no charge takes it
// past the cap, and one (analyst, request id) is paid for and answered at most once.
// Proof: all that changes an account is Post or SetAside in accounting.cc. Each runs in a
// transaction that excludes all others, after a check in that same transaction that the amount fits
// every account above the payer. Post only adds. A job spends what it reserved, and so stays
// inside the accounts above it. The transaction that charges also inserts the request id under a
// unique key, and a Paid is made only once it has committed. After any failure of the store nothing
// more is returned.
// Not covered: putting back the whole directory, high-water mark included, to an earlier state.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/model/calls.h"
#include "server/ledger/committer.h"
#include "server/ledger/paid.h"
#include "server/ledger/records.h"
#include "server/ledger/store.h"

namespace privsq {

class Mark;

int64_t NowMicros();
// 128 random bits, in hexadecimal.
absl::StatusOr<std::string> RandomToken();
// The error for a name that is none of `known`.
absl::Status NoSuch(absl::string_view kind, absl::string_view name,
                    const std::vector<std::string>& known);

absl::Status DatasetExists(absl::string_view name);
// Whether `next` can be published after `current`.
absl::Status CheckFollows(const DatasetRecord& current, const DatasetRecord& next);

// A request to be paid for.
struct Order {
  Source source;
  std::string analyst;  // Empty where the dataset itself pays.
  std::string job;      // That pays.
  std::string request_id;
  std::string digest;
  std::string call;
  std::string summary;
  std::optional<Cost> max_cost;
  // If positive, the order opens a job that is named by its request id and lasts this long.
  int64_t job_seconds = 0;
};

// How an order stands.
struct Ticket {
  enum class State : uint8_t {
    kNew,      // Charged just now. Answer or Fail must follow, unless it only reserved.
    kRunning,  // Charged earlier, and still being answered.
    kKnown,    // Charged earlier, and this is its reply.
  };

  State state = State::kNew;
  std::string reply;
  Cost remaining;  // Of the job that pays, or else of the grant.
  int64_t line = 0;
  int64_t holder = 0;
};

template <typename Plan>
struct Charged {
  Ticket ticket;
  std::optional<Paid<Plan>> paid;  // If the ticket is new.
};

// What a request leaves in the ledger.
struct Outcome {
  absl::string_view reply;          // To be replayed.
  std::optional<NoisySize> size;    // Kept if it is better than the dataset's.
  std::optional<Cost> view_budget;  // If the order opened a view.
};

struct GrantTerms {
  std::string analyst;
  std::vector<std::string> datasets;  // Empty for all that there are now.
  double share = 0;
  int64_t max_requests = 10'000'000;  // On each dataset. Bounds the ledger's growth.
};

// What the curator says was spent on a dataset after the backup that the ledger came from.
struct SpentSince {
  std::string dataset;
  Cost cost;
};

struct DatasetAccounts {
  DatasetRecord record;
  Account account;
  std::vector<Account> grants;
  std::vector<SpendPoint> spending;  // One for each thousandth of the cap, at most.
  std::optional<Cost> marked;        // While sealed: the spend that the high-water mark shows.
};

struct Overview {
  std::string sealed;  // Why, or empty.
  std::vector<DatasetAccounts> datasets;
  std::vector<AnalystRecord> analysts;
  std::vector<Account> open_jobs;
};

// Thread-safe. Every call returns only when what it read and wrote is durable.
class Ledger {
 public:
  using Clock = std::function<int64_t()>;

  // Lays out a new ledger in an empty store.
  static absl::Status Create(Store& store, const std::filesystem::path& mark);
  // Checks the books, and ends what a previous process left running. A ledger whose mark is missing
  // or ahead of it is sealed: it charges and replays nothing until Reconcile.
  static absl::StatusOr<std::unique_ptr<Ledger>> Open(std::unique_ptr<Store> store,
                                                      std::filesystem::path mark,
                                                      Clock clock = NowMicros);
  ~Ledger();

  // OK if it is neither sealed nor halted.
  absl::Status Health() const;

  // Spending (charges.cc).

  template <typename Plan>
  absl::StatusOr<Charged<Plan>> Charge(const Order& order, Plan plan) {
    PRIVSQ_ASSIGN_OR_RETURN(Ticket ticket, Debit(order, plan.cost()));
    Charged<Plan> charged{std::move(ticket)};
    if (charged.ticket.state == Ticket::State::kNew)
      charged.paid = Paid<Plan>(std::move(plan), order.source);
    return charged;
  }
  // The ticket of an earlier order with this request id, if there is one.
  absl::StatusOr<std::optional<Ticket>> Find(const Order& order);
  absl::Status Answer(const Order& order, const Ticket& ticket, const Outcome& outcome);
  absl::Status Fail(const Order& order, const Ticket& ticket);  // The charge stands.
  // What the order's payer has left.
  absl::StatusOr<Cost> Remaining(const Order& order);

  // Opens a job. If it is known and has expired, reserves its unspent part again where that fits.
  absl::StatusOr<Ticket> Reserve(const Order& order, Cost budget);
  absl::StatusOr<CloseJobReply> CloseJob(const Order& order);

  // Drops replies older than `max_age_micros`, and the oldest of a grant that stores more than
  // `max_bytes`. Their request ids stay used. Does a bounded amount, and says if more is left.
  absl::StatusOr<bool> AgeReplies(int64_t max_age_micros, int64_t max_bytes);

  // The curator's acts (acts.cc).

  // Opens a dataset's account, or takes over one whose first load failed, with its spend.
  absl::Status Declare(const std::string& dataset, const Guarantee& guarantee);
  // Makes `record`, which has the next version, the one that is served. Ends the dataset's views.
  absl::Status Publish(const DatasetRecord& record);
  // Sets the analyst's caps. What was spent under that name still counts.
  absl::Status Grant(const GrantTerms& terms);
  // Records that a certificate is being issued, and returns the credential for it to name.
  absl::StatusOr<std::string> Certify(const std::string& analyst, int64_t expires);
  // Ends the grants on `datasets`, or on all if it is empty. With the last goes the credential.
  absl::Status Revoke(const std::string& analyst, const std::vector<std::string>& datasets);
  // Unseals. Every dataset needs an amount, unless `trust_mark`, and the mark is always a floor.
  absl::Status Reconcile(const std::vector<SpentSince>& amounts, bool trust_mark);
  absl::Status CopyTo(const std::filesystem::path& file) { return store_->CopyTo(file); }

  // Reading (reports.cc).

  absl::StatusOr<Balance> BalanceOf(const std::string& dataset, const std::string& analyst);
  // Newest first; a job is one entry. With no analyst, the dataset's own lines.
  absl::StatusOr<HistoryPage> History(const std::string& dataset, const std::string& analyst,
                                      int64_t before, int64_t limit);
  // Every line, oldest first.
  absl::StatusOr<std::vector<AuditEntry>> Audit(int64_t after, int64_t limit);
  absl::StatusOr<Overview> Survey();

 private:
  using Work = absl::FunctionRef<absl::Status(Books&)>;

  Ledger(std::unique_ptr<Store> store, std::filesystem::path mark, Clock clock);

  absl::Status Recover(Books& books);
  absl::Status Transact(std::span<Committer::Task* const> tasks);
  // `work` refuses before it writes anything, since its transaction is shared.
  absl::Status Run(Work work) { return committer_.Run(work); }
  absl::Status RunUnsealed(Work work);
  absl::StatusOr<Ticket> Debit(const Order& order, Cost cost);

  std::unique_ptr<Store> store_;
  const std::filesystem::path mark_file_;
  const Clock clock_;
  std::atomic<bool> sealed_ = true;
  // Only the thread that runs a transaction touches these.
  std::string id_;
  std::unique_ptr<Mark> mark_;  // Null while sealed, so that the evidence stays as it is.
  Committer committer_;
};

}  // namespace privsq
