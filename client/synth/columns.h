// The first stage of a run: bins, one-way tables, and from them each column's resolutions.
#pragma once

#include <string>
#include <vector>

#include "client/synth/coding.h"
#include "client/synth/fit.h"
#include "client/synth/schedule.h"

namespace privsq::synth {

struct Columns {
  std::vector<Coding> codings;
  Domain domain;
  std::vector<ColumnShape> shapes;
  std::vector<Measurement> one_ways;
  std::vector<std::vector<Key>> keys;  // By column and level.

  std::vector<Key> KeysOf(const Scope& scope) const;
};

absl::StatusOr<Columns> MeasureColumns(const Workload& workload, const Schedule& schedule,
                                       Meter& meter, const Progress& progress,
                                       std::vector<std::string>& notes);

}  // namespace privsq::synth
