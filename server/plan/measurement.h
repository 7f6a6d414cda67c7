// The one primitive under every strategy: a vector of integers that is linear in the rows, with
// independent noise of one scale on each entry. Its proof is in server/vault/query_mechanism.md.
//
// Strategies want different noise on different blocks. Each block is multiplied by a whole number
// instead, so that the one scale means more noise to some and less to others. Floating point picks
// those numbers, and any choice is private, because the norm and the scale then follow exactly.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/plan/strategy.h"

namespace privsq {

class Measurement {
 public:
  // Takes the least noise at which measuring all of `root` costs at most `loss`.
  static absl::StatusOr<Measurement> Create(Part root, const Dataset& dataset, int64_t loss);

  const std::vector<Tally>& tallies() const { return tallies_; }
  int64_t size() const { return size_; }
  // Laplace noise of this scale, or else Gaussian noise with this sigma.
  bool pure() const { return pure_; }
  absl::uint128 scale() const { return scale_; }
  // No block has more noise than this times the scale that it asked for.
  double stretch() const { return stretch_; }

  // Adds the vector for the tallies' `sums` to `noise`.
  void AddTo(std::span<absl::int128> noise, Sums sums) const;
  // Post-processing.
  void Estimate(std::span<const absl::int128> noisy, Estimates& estimates) const;

 private:
  Measurement() = default;

  Part root_;
  std::vector<Tally> tallies_;
  std::vector<absl::int128> multipliers_;  // For each block of each strategy.
  int64_t size_ = 0;
  bool pure_ = false;
  absl::uint128 scale_ = 1;
  double stretch_ = 1;
};

}  // namespace privsq
