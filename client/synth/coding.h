// How a column's values become the model's codes, and come back.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "client/synth/rows.h"
#include "common/model/expr.h"
#include "common/model/schema.h"
#include "common/table/cells.h"

namespace privsq::synth {

// A range of ranks, both ends included, in which values are taken to be spread evenly.
struct Piece {
  int64_t first = 0;
  int64_t last = 0;
  double weight = 1;
};

// One or more rising pieces.
using Bin = std::vector<Piece>;

// Whether the column has too many values for each to get a code.
bool NeedsBins(const Field& field);

// A key on the field in which each of the rising `ranks` starts a new group.
Key KeyWithEdges(const Field& field, std::span<const int64_t> ranks);

struct Coding {
  Field field;
  std::vector<Bin> bins;  // Rising. Empty unless the field needs them.
  // For each code, the index of its value or bin. Missing has the last index.
  std::vector<int32_t> index_of_code;

  // With codes in the order of the values.
  static Coding Of(Field field, std::vector<Bin> bins = {});

  int codes() const { return static_cast<int>(index_of_code.size()); }
  // The number of values or bins, without missing.
  int present() const { return codes() - (field.required ? 0 : 1); }
  bool ordered() const { return field.ordered() && present() > 2; }

  // The key whose groups are those of `ladder` at `level`.
  Key KeyAt(const Ladder& ladder, int level) const;
  privsq::Cells Decode(std::span<const Code> column, Dice& dice) const;
  // For people: the values of the codes from `first` to before `end`.
  std::string Label(int first, int end) const;
};

}  // namespace privsq::synth
