// Chooses a strategy for every statistic of a batch, and finds which of them share a price.
#pragma once

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "server/plan/strategy.h"

namespace privsq {

// Statistics that would cost less if they were centred on a known size.
struct Pool {
  std::span<const int32_t> members;
  double load = 0;          // As they are.
  double centred_load = 0;  // On an exact size.
  double other_load = 0;    // Of the rest of the batch.
};

// The result's parts overlap, and their loads are for an error of one row. `centre_on_size` is
// called once, even for an empty pool, and decides what becomes of it.
Part Arrange(Batch& batch, absl::FunctionRef<bool(const Pool&)> centre_on_size);

}  // namespace privsq
