// A way to answer some statistics: which integers to measure with noise, and how to get the answers
// back from them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "server/plan/batch.h"

namespace privsq {

// A run of measurements that get noise of one scale.
struct Block {
  int64_t size = 1;
  // Privacy rests on these two. One row moves the block by a vector whose L1 norm is at most
  // bound * spread on a pure dataset, and otherwise whose squared L2 norm is at most
  // bound^2 * spread. A row outside the filters of all the strategy's tallies does not move it.
  int64_t bound = 1;
  absl::uint128 spread = 1;
  // The noise that the plan would like. Any value is private: see Measurement.
  double scale = 1;
};

using Sums = std::span<const std::vector<int64_t>>;  // For each tally, its cells.
using Estimates = std::vector<std::vector<double>>;  // For each Wanted, its cells, in steps.

class Strategy {
 public:
  virtual ~Strategy() = default;

  virtual absl::string_view name() const = 0;
  // Writes all the blocks, in order, as a linear function of the sums of tallies().
  virtual void Measure(Sums sums, std::span<absl::int128> measured) const = 0;
  // Sets the members' estimates, as a linear function of the blocks.
  virtual void Estimate(std::span<const double> noisy, Estimates& estimates) const = 0;
  // The noise in any one cell of members()[member].
  virtual NoiseTerms NoiseOf(int member) const = 0;
  // Bounds the bias of an estimate, as a share of the table's rows times the value's bound.
  virtual double bias() const { return 0; }

  // The statistics that it answers, as indices into Batch::wanted.
  std::span<const int32_t> members() const { return {members_.data(), members_.size()}; }
  std::span<const Tally> tallies() const { return {tallies_.data(), tallies_.size()}; }
  std::span<const Block> blocks() const { return {blocks_.data(), blocks_.size()}; }

  void Rescale(double factor);
  // Rescales the noise until it just fits each member's `room` for a margin, with `risk` for each
  // member. Returns the load of one row.
  double Fit(Batch& batch, double risk, absl::FunctionRef<double(const Wanted&)> room);
  // For an error of one row, at the batch's `risk_each`. This is how strategies are compared.
  double Fit(Batch& batch);

 protected:
  absl::InlinedVector<int32_t, 1> members_;
  absl::InlinedVector<Tally, 1> tallies_;
  absl::InlinedVector<Block, 1> blocks_;
};

// Adds noise to each cell. A row is in one cell, so the cells share a price.
std::unique_ptr<Strategy> MakeDirect(const Batch& batch, int32_t member);
inline constexpr absl::string_view kDirectName = "independent noise";
// What Fit would return for it.
double DirectLoad(const Batch& batch, int32_t member);

// A strategy that was found to answer several statistics of rows that all pass `filter`.
struct Family {
  std::unique_ptr<Strategy> strategy;
  NodeId filter = kTrueNode;
  double load = 0;
};

// Strategies, arranged by which of them one row can move.
struct Part {
  std::unique_ptr<Strategy> strategy;  // Or else:
  std::vector<Part> parts;
  bool disjoint = false;  // No row moves two of `parts`. Privacy rests on this.
  double load = 0;
};

// Calls `visit` on each strategy, in order.
void ForEachStrategy(const Part& part, absl::FunctionRef<void(Strategy&)> visit);

}  // namespace privsq
