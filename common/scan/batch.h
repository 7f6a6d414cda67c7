// A batch of tallies, regrouped into cubes: the distinct tables that have to be counted.
//
// Tallies that sum the same thing over the same columns share one cube, whose axes are just fine
// enough for all their keys. Each tally is then a sum over the cube's cells.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "common/model/program.h"
#include "common/scan/binning.h"
#include "common/table/table.h"

namespace privsq::scan {

using Indexes = absl::InlinedVector<int32_t, 4>;

// What is summed. A sum of a constant is a count, and its tally has a factor.
struct Measure {
  NodeId filter = kTrueNode;
  NodeId value = kOneNode;
  Grid grid;
  // If one of these is set, bits can be counted in place of rows: a row adds exactly `base`, plus
  // `weight` times the column's code or the condition's 0 or 1.
  int32_t column = -1;
  NodeId condition = -1;
  int64_t base = 1;
  int64_t weight = 1;

  bool is_count() const { return value == kOneNode; }
  bool fits_bits() const { return is_count() || column >= 0 || condition >= 0; }
};

// Either a binning of a column, or else a group node.
struct Axis {
  Binning binning;
  NodeId node = -1;
  NodeId condition =
      -1;  // If set, the node follows from this: place 0 where it holds, else place 1.
  int32_t size = 0;
};

// How a key follows from an axis.
struct Reading {
  int32_t axis = 0;
  std::vector<int32_t> groups;  // For each place on the axis.
};

struct Cube {
  int32_t measure = 0;
  Indexes axes;  // Rising, and the last runs fastest.
  int64_t cells = 1;
  Indexes tallies;
  Indexes parts;         // Cubes that are summed from this one.
  bool by_bits = false;  // Each cell is a count of bits, not a cell of a histogram.
};

struct Batch {
  Batch(const Table& table, const Program& program, std::span<const Tally> tallies);

  const Table& table;
  const Program& program;
  std::span<const Tally> tallies;

  std::vector<Measure> measures;
  std::vector<Axis> axes;
  std::vector<Reading> readings;
  std::vector<Cube> cubes;
  // For each tally: a reading for each key, and what to multiply its cube's sums by.
  std::vector<Indexes> key_readings;
  std::vector<int64_t> factors;
};

}  // namespace privsq::scan
