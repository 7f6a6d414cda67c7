// Sums a counted cube down into the answers that follow from it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/scan/batch.h"

namespace privsq::scan {

using Answers = std::vector<std::vector<int64_t>>;

// Sets the answer of each tally of `cube` and of its parts.
void Deliver(const Batch& batch, const Cube& cube, std::span<const int64_t> cells,
             Answers& answers);

// About how many cells Deliver reads.
int64_t DeliveryWork(const Batch& batch, const Cube& cube);

// Less than this many cells of work is not worth waking a thread for.
inline constexpr int64_t kParallelDelivery = 1 << 17;

}  // namespace privsq::scan
