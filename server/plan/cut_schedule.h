// The two ways to draw many quantiles by the exponential mechanism. The proofs are in
// server/vault/rank_cut.md.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/plan/choice_price.h"

namespace privsq {

// One draw, which aims at a share of the rows that lie between two earlier cuts.
struct Cut {
  static constexpr int kShareBits = 32;
  static constexpr int32_t kEnd = -1;  // Of the domain, in place of an earlier cut.

  int32_t index = 0;  // Of the rank that it answers. `lower` and `upper` are such indexes too.
  int32_t lower = kEnd;
  int32_t upper = kEnd;
  uint64_t share = 0;  // In units of 2^-kShareBits.
  double rank = 0;     // That it answers: a share of all the rows.
};

struct CutSchedule {
  // Every cut reads all the rows, and is paid for in full.
  static CutSchedule Separate(std::span<const double> ranks, int64_t max_rows);
  // The middle rank is cut first, and each side is then cut on its own rows. Cuts at one depth
  // share no rows, so they share one price.
  static CutSchedule Nested(std::span<const double> ranks, int64_t max_rows);

  std::vector<Cut> cuts;  // Each comes after those that it names.
  Draws draws;
  bool nested = false;
  double growth = 1;  // The worst cut's error, in units of the error of one draw.
};

}  // namespace privsq
