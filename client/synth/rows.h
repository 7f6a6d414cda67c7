// Rows from a model.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "client/synth/junction_tree.h"

namespace privsq::synth {

// The codes of each column.
using CodedRows = std::vector<std::vector<Code>>;

// SplitMix64. These draws only process what is already released, so they need not be secret, but a
// seed must give the same ones with every standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) { state_ = Bits(); }

  uint64_t Bits() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  // At least 0 and less than 1.
  double Uniform() { return static_cast<double>(Bits() >> 11) * 0x1p-53; }
  size_t Below(size_t count) { return Bits() % count; }

  template <typename T>
  void Shuffle(std::vector<T>& items) {
    for (size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[Below(left)]);
    }
  }

 private:
  uint64_t state_;
};

// For each row, its cell in a table over `scope`. A column that is only drawn down to some level
// holds the first code of its group there.
std::vector<int32_t> CellsOfRows(const Domain& domain, const Scope& scope, const CodedRows& rows);

// Distinct rows, and how often each stands.
struct WeightedRows {
  CodedRows rows;
  std::vector<int32_t> counts;
};

// Counts many tables of the same rows.
class SampleTables {
 public:
  // `domain` must outlive it.
  SampleTables(const Domain& domain, WeightedRows sample);

  size_t distinct_rows() const { return counts_.size(); }
  // The share of the rows in each cell.
  std::vector<float> Shares(const Scope& scope) const;

 private:
  const Domain& domain_;
  std::vector<int32_t> counts_;
  std::vector<CodedRows> groups_;  // By column, level and row.
};

// `total` rows. Equal rows are split by systematic rounding, so common rows have almost exactly
// their share, and the work grows only with the distinct ones.
WeightedRows DrawWeighted(const Domain& domain, std::span<const Conditional> chain, int32_t total,
                          Dice& dice);

// `count` rows in random order, whose tables of up to three columns are far closer to the model's
// than those of independent draws. Each step keeps up to `tables` tables in balance.
CodedRows DrawBalanced(const Domain& domain, std::span<const Conditional> chain, int32_t count,
                       int tables, Dice& dice);

}  // namespace privsq::synth
