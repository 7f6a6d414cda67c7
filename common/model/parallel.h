// The process's one pool of threads.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace privsq {

// How many threads ParallelFor may use at once: the cores that this process may run on.
int Workers();

// Calls `body(task, worker)` for each task from 0 to `tasks` - 1, and returns when all are done.
// Tasks start in rising order. No two running calls of one loop share a `worker`, which is less
// than Workers(). The caller works too, so loops may nest, and many threads may call this at once.
void ParallelFor(int64_t tasks, absl::FunctionRef<void(int64_t task, int worker)> body);

}  // namespace privsq
