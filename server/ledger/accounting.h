// The rules by which amounts move between accounts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/ledger/books.h"

namespace privsq {

inline constexpr char kSealedSetting[] = "sealed";

// A payer and the accounts above it, as they stand in this transaction.
struct Chain {
  Account dataset;
  std::optional<Account> grant;
  std::optional<Account> job;

  const Account& holder() const { return grant ? *grant : dataset; }
  const Account& payer() const { return job ? *job : holder(); }
  Cost remaining() const;
};

// The dataset and, unless `analyst` is empty, that analyst's grant, which must be in force.
absl::StatusOr<Chain> FindChain(Books& books, absl::string_view dataset, absl::string_view analyst);
// Extends `chain` with a job, open or not.
absl::Status AddJob(Books& books, absl::string_view job, Chain& chain);

// Why the payer cannot take on `cost`, if it cannot.
absl::Status CheckAffordable(Books& books, const Chain& chain, Cost cost,
                             const std::optional<Cost>& max_cost);

// Adds `cost` to what the payer and the accounts above it have spent, and records `line` for it.
// Returns the line's sequence.
int64_t Post(Books& books, Chain& chain, Cost cost, Line line);
// Sets `amount` aside in a grant and its dataset, or returns it if it is negative.
void SetAside(Books& books, Chain& chain, Cost amount);
// Ends an open job, and returns its unspent part.
void EndJob(Books& books, Account job, Account::State state);

std::vector<Account> DatasetsAndGrants(Books& books);

}  // namespace privsq
