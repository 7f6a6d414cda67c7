// Divides a request's budget, and its chance of failure, among the strategies.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/plan/size_use.h"
#include "server/plan/strategy.h"

namespace privsq {

// The error in each cell of one statistic, in steps of its grid.
struct ErrorBound {
  // Of fresh noise, at the scales that the blocks ask for. These grow with the noise.
  double margin = 0;
  double deviation = 0;
  // Bounds the rest: rounding, and the error of an old size.
  double fixed_margin = 0;
  double fixed_deviation = 0;
};

struct Design {
  // The blocks' scales meet `goal` closely. `errors` is right for them in any case. The table has
  // at most `most_rows`, and a fresh size joins the batch as its last statistic.
  static Design Create(Batch& batch, const Goal& goal, bool as_shares, const NoisySize& size,
                       double most_rows);

  Part root;
  SizeUse size_use;
  std::vector<ErrorBound> errors;  // For each distinct statistic of the request.
  std::string description;
};

// The load at which noise on each of the request's statistics alone would meet `goal`.
double IndependentLoad(Batch& batch, const Goal& goal, bool as_shares);

}  // namespace privsq
