// The parameters of the prefix method. The claim and its proof are in server/vault/prefix_point.md.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/numeric/int128.h"
#include "common/model/dataset.h"

namespace privsq {

struct PrefixPlan {
  static constexpr int kMaxLevels = 4;

  // What is asked for.
  struct Task {
    int bits = 0;           // Of a value.
    int levels = 1;         // Of the recursion.
    int64_t points = 1;     // For each group.
    int64_t groups = 1;     // Which share no rows.
    bool windowed = false;  // Each point is drawn from the rows around a rank.
  };

  struct Level {
    int bits = 0;
    absl::int128 rate = 0;
    int64_t refusal_score = 0;
  };

  static PrefixPlan Create(const Dataset& dataset, const Task& task, const Cost& price,
                           double failure);

  std::vector<Level> levels;
  absl::int128 last_rate = 0;  // Of the draw that ends the recursion.
  // With this many rows in each group, all points are interior but for `failure`. May be infinite.
  double rows_needed = 0;
};

}  // namespace privsq
