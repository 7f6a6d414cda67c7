#include "common/model/parallel.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace privsq {
namespace {

struct Loop {
  absl::FunctionRef<void(int64_t, int)> body;
  int64_t tasks;
  std::atomic<int64_t> next = 0;
  int helpers = 0;  // Guarded by the pool's mutex.

  void Work(int worker) {
    for (int64_t task = next++; task < tasks; task = next++) body(task, worker);
  }
};

class Pool {
 public:
  Pool() {
    for (int worker = 1; worker < Workers(); ++worker) {
      std::thread([this, worker] { Help(worker); }).detach();
    }
  }

  void Run(Loop& loop) {
    std::unique_lock lock(mutex_);
    open_.push_back(&loop);
    lock.unlock();
    opened_.notify_all();
    loop.Work(0);
    lock.lock();
    std::erase(open_, &loop);
    left_.wait(lock, [&loop] { return loop.helpers == 0; });
  }

  // A forked child has none of the threads, and may have inherited a held mutex.
  bool usable() const { return getpid() == owner_; }

 private:
  [[noreturn]] void Help(int worker) {
    std::unique_lock lock(mutex_);
    while (true) {
      opened_.wait(lock, [this] { return !open_.empty(); });
      Loop& loop = *open_.front();
      ++loop.helpers;
      lock.unlock();
      loop.Work(worker);
      lock.lock();
      std::erase(open_, &loop);
      if (--loop.helpers == 0) left_.notify_all();
    }
  }

  const pid_t owner_ = getpid();
  std::mutex mutex_;
  std::condition_variable opened_;
  std::condition_variable left_;
  std::vector<Loop*> open_;
};

// Never destroyed, since its threads outlive main.
Pool& ThePool() {
  static Pool& pool = *new Pool;
  return pool;
}

}  // namespace

int Workers() {
  static const int workers = [] {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::max(1, CPU_COUNT(&cores)) : 1;
  }();
  return workers;
}

void ParallelFor(int64_t tasks, absl::FunctionRef<void(int64_t task, int worker)> body) {
  Loop loop{.body = body, .tasks = tasks};
  if (tasks > 1 && ThePool().usable()) {
    ThePool().Run(loop);
  } else {
    loop.Work(0);
  }
}

}  // namespace privsq
