#include "server/ledger/committer.h"

#include <semaphore.h>

namespace privsq {

// A POSIX semaphore wakes its thread with one system call, and may be destroyed as soon as it has.
struct Committer::Waiter : Task {
  explicit Waiter(absl::FunctionRef<absl::Status(Books&)> work) : Task{work} {
    sem_init(&semaphore, 0, 0);
  }
  ~Waiter() { sem_destroy(&semaphore); }

  void Sleep() {
    while (sem_wait(&semaphore) != 0) continue;  // A signal interrupted it.
  }
  void Wake() { sem_post(&semaphore); }

  sem_t semaphore;
  bool done = false;  // If not, a woken waiter is the next leader.
};

absl::Status Committer::Run(absl::FunctionRef<absl::Status(Books&)> work) {
  Waiter self(work);
  std::unique_lock lock(mutex_);
  queue_.push_back(&self);
  const bool follow = std::exchange(has_leader_, true);
  lock.unlock();
  if (follow) self.Sleep();
  if (!self.done) Lead(self);
  return std::move(self.result);
}

void Committer::Lead(const Waiter& self) noexcept {
  std::unique_lock lock(mutex_);
  const std::vector<Task*> batch = std::exchange(queue_, {});
  lock.unlock();

  const absl::Status outcome = halted_.ok() ? transaction_(batch) : halted_;

  lock.lock();
  // The commit may or may not be on disk, so no balance is known any more.
  halted_ = outcome;
  Task* next = queue_.empty() ? nullptr : queue_.front();
  has_leader_ = next != nullptr;
  lock.unlock();

  if (next != nullptr) static_cast<Waiter*>(next)->Wake();
  for (Task* task : batch) {
    auto* waiter = static_cast<Waiter*>(task);
    if (!outcome.ok()) waiter->result = outcome;
    waiter->done = true;
    if (waiter != &self) waiter->Wake();
  }
}

absl::Status Committer::halted() const {
  const std::lock_guard lock(mutex_);
  return halted_;
}

}  // namespace privsq
