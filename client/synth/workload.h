// Which columns are released, and which of their tables matter.
#pragma once

#include <vector>

#include "client/release/methods.h"
#include "client/synth/rows.h"

namespace privsq::synth {

inline constexpr size_t kMostColumns = 500;
inline constexpr int kWidestTable = 4;  // That is ever measured, in columns.

// Rising indices into the workload's fields.
using ColumnSet = std::vector<int32_t>;

class Workload {
 public:
  static absl::StatusOr<Workload> Create(const Schema& schema, const ReleaseRequest& request,
                                         std::vector<std::string>& notes);

  const std::vector<Field>& fields() const { return fields_; }
  // The most columns of a workload table, or kWidestTable if that is less.
  int width() const { return width_; }

  // About `count` distinct parts of the workload's tables, or all if there are no more. Where there
  // are many, half of the wider ones grow out of `related`, the sets that proved worth measuring.
  // Yes-or-no columns also form sets one wider than the way, whose small tables each measure
  // several of the workload's.
  std::vector<ColumnSet> Sets(size_t count, const std::vector<ColumnSet>& related,
                              Dice& dice) const;
  // How much error in a set's table counts: the mean over its columns of the weight of the tables
  // that hold the column.
  double Weight(const ColumnSet& set) const;

 private:
  bool Allows(const ColumnSet& set) const;
  std::vector<ColumnSet> SetsOfSize(int size, size_t count, const std::vector<ColumnSet>& related,
                                    Dice& dice) const;

  std::vector<Field> fields_;
  std::vector<double> column_weights_;
  std::vector<ColumnSet> tables_;  // If they are listed.
  ColumnSet narrow_;               // The yes-or-no columns.
  int way_ = 0;
  int target_ = -1;
  int width_ = 0;
};

}  // namespace privsq::synth
