#include "server/ledger/accounting.h"

#include "absl/strings/str_format.h"

namespace privsq {
namespace {

constexpr int64_t kSpendPoints = 1000;

std::string Describe(Books& books, const Chain& chain, Cost cost, bool as_delta) {
  if (as_delta) return absl::StrFormat("delta %.3g", cost.real_delta());
  const std::optional<DatasetRecord> record = books.FindDataset(chain.dataset.name);
  const bool pure = !record || chain.payer().kind == Account::Kind::kView;
  return (pure ? Guarantee{.epsilon = 1} : record->guarantee).Describe(cost);
}

void Save(Books& books, const Chain& chain) {
  books.Update(chain.dataset);
  if (chain.grant) books.Update(*chain.grant);
  if (chain.job) books.Update(*chain.job);
}

}  // namespace

Cost Chain::remaining() const {
  if (job) return job->open() ? job->left() : Cost{};
  return Lesser(holder().left(), dataset.left());
}

absl::StatusOr<Chain> FindChain(Books& books, absl::string_view dataset,
                                absl::string_view analyst) {
  std::optional<Account> account = books.FindAccount(0, dataset);
  if (!account) return absl::NotFoundError(absl::StrCat("there is no dataset '", dataset, "'"));
  Chain chain{.dataset = *std::move(account)};
  if (analyst.empty()) return chain;
  chain.grant = books.FindAccount(chain.dataset.id, analyst);
  if (!chain.grant || !chain.grant->open())
    return absl::PermissionDeniedError(
        absl::StrCat(analyst, " has no grant on '", dataset, "'; ask the curator for one"));
  return chain;
}

absl::Status AddJob(Books& books, absl::string_view job, Chain& chain) {
  if (job.empty()) return absl::OkStatus();
  if (chain.grant) chain.job = books.FindAccount(chain.grant->id, job);
  if (chain.job) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat("there is no job '", job, "'; open it first"));
}

absl::Status CheckAffordable(Books& books, const Chain& chain, Cost cost,
                             const std::optional<Cost>& max_cost) {
  if (!Cost{}.FitsIn(cost) || !cost.FitsIn({kMaxUnits, kMaxUnits}))
    return BadInput("the amount is negative or too large");
  if (chain.grant && chain.grant->requests >= chain.grant->max_requests)
    return absl::PermissionDeniedError(
        absl::StrCat("the grant's limit of ", chain.grant->max_requests,
                     " requests is reached; the curator can raise it with --max-requests"));

  const auto refuse = [&](Cost limit, absl::string_view before, absl::string_view after) {
    const bool as_delta = cost.loss <= limit.loss;
    return NotEnoughBudget("not enough budget: this costs ", Describe(books, chain, cost, as_delta),
                           ", but ", before, Describe(books, chain, limit, as_delta), after);
  };
  if (max_cost && !cost.FitsIn(*max_cost)) return refuse(*max_cost, "its max_cost is ", "");
  if (cost.FitsIn(chain.remaining())) return absl::OkStatus();
  if (chain.job) return refuse(chain.remaining(), "the job has ", " left");
  if (!chain.grant) return refuse(chain.remaining(), "the dataset's cap has ", " left");
  const bool cap_binds = cost.FitsIn(chain.grant->left());
  return refuse(chain.remaining(), cap_binds ? "the dataset's cap has " : "you have ",
                absl::StrCat(" left; ask for less accuracy",
                             chain.grant->reserved == Cost{} ? "" : ", or close an open job",
                             cap_binds ? "" : ", or ask the curator for more"));
}

int64_t Post(Books& books, Chain& chain, Cost cost, Line line) {
  if (chain.job) chain.job->spent += cost;
  if (chain.grant) ++chain.grant->requests;
  if (chain.payer().kind != Account::Kind::kView) {
    const int64_t step = chain.dataset.cap.loss / kSpendPoints + 1;
    const int64_t before = chain.dataset.spent.loss;
    if (cost.loss > 0 && (before == 0 || (before + cost.loss) / step != before / step))
      books.AddSpendPoint(chain.dataset.id, before + cost.loss);
    for (Account* account : {&chain.dataset, chain.grant ? &*chain.grant : nullptr}) {
      if (account == nullptr) continue;
      account->spent += cost;
      if (chain.job) account->reserved = account->reserved - cost;
    }
  }
  Save(books, chain);
  line.holder = chain.holder().id;
  line.payer = chain.payer().id;
  line.cost = cost;
  return books.Add(line);
}

void SetAside(Books& books, Chain& chain, Cost amount) {
  chain.dataset.reserved += amount;
  chain.grant->reserved += amount;
  Save(books, chain);
}

void EndJob(Books& books, Account job, Account::State state) {
  Chain chain{.grant = books.AccountOf(job.parent)};
  chain.dataset = books.AccountOf(chain.grant->parent);
  const Cost unspent = job.open() && job.kind == Account::Kind::kJob ? job.left() : Cost{};
  job.state = state;
  chain.job = std::move(job);
  SetAside(books, chain, Cost{} - unspent);
}

std::vector<Account> DatasetsAndGrants(Books& books) {
  std::vector<Account> all;
  for (const Account& dataset : books.AccountsUnder(0)) {
    all.push_back(dataset);
    for (Account& grant : books.AccountsUnder(dataset.id)) all.push_back(std::move(grant));
  }
  return all;
}

}  // namespace privsq
