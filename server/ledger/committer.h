// Lets concurrent callers share one commit.
#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/ledger/books.h"

namespace privsq {

// There is no thread of its own. A caller who finds the store idle commits at once. Those who come
// meanwhile queue, and the first of them then commits for them all.
class Committer {
 public:
  struct Task {
    absl::FunctionRef<absl::Status(Books&)> work;
    absl::Status result;
  };
  // Does the tasks in one transaction and sets their results. An error is a doubt about the store.
  using Transaction = std::function<absl::Status(std::span<Task* const>)>;

  explicit Committer(Transaction transaction) : transaction_(std::move(transaction)) {}

  // Returns once all that `work` read or wrote is durable. `work` may run on another thread.
  // Once a transaction has failed, so does every call.
  absl::Status Run(absl::FunctionRef<absl::Status(Books&)> work);

  // Why every call fails, if it does.
  absl::Status halted() const;

 private:
  struct Waiter;

  void Lead(const Waiter& self) noexcept;

  Transaction transaction_;
  mutable std::mutex mutex_;
  std::vector<Task*> queue_;  // Of Waiters.
  bool has_leader_ = false;
  absl::Status halted_;  // Written by the leader alone, under the mutex.
};

}  // namespace privsq
