#include "common/scan/batch.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "common/table/storage.h"

namespace privsq::scan {
namespace {

// A shared cube may have this many cells, and refining a batch's axes may take this many steps.
constexpr int64_t kSharedCells = 1 << 20;
constexpr size_t kRefiningSteps = 1 << 25;

void SortUnique(Indexes& indexes) {
  std::ranges::sort(indexes);
  indexes.erase(std::unique(indexes.begin(), indexes.end()), indexes.end());
}

int64_t StepsOf(double number, const Grid& grid) {
  const double steps = std::isnan(number) ? 0 : std::nearbyint(number / grid.unit);
  return static_cast<int64_t>(
      std::clamp(steps, static_cast<double>(grid.low), static_cast<double>(grid.high)));
}

// Sets `column` and `base` if the value is a whole column, perhaps plus or less a whole constant,
// that the grid neither rounds nor clamps.
void FindPlanes(const Table& table, const Program& program, Measure& measure) {
  const Node* value = &program.node(measure.value);
  double shift = 0;
  if ((value->step == Step::kAdd || value->step == Step::kSubtract) && value->args.size() == 2) {
    const Node& constant = program.node(value->args[1]);
    if (constant.step != Step::kConstant) return;
    shift = value->step == Step::kAdd ? constant.numbers[0] : -constant.numbers[0];
    value = &program.node(value->args[0]);
  }
  if (value->step != Step::kValue || measure.grid.unit != 1 || shift != std::floor(shift) ||
      std::abs(shift) > 0x1p50 || table.schema().fields[value->column].type == Type::kNumber) {
    return;
  }
  const Column& column = *table.storage().columns[value->column];
  const double base = static_cast<double>(column.lowest) + shift;
  if (base < static_cast<double>(measure.grid.low) ||
      base + static_cast<double>(column.span) > static_cast<double>(measure.grid.high)) {
    return;
  }
  measure.column = value->column;
  measure.base = static_cast<int64_t>(base);
}

// Sets `condition`, `base` and `weight` if the value is a choice between two constants.
void FindChoice(const Program& program, Measure& measure) {
  const Node& value = program.node(measure.value);
  if (value.step != Step::kIf) return;
  const Node& then = program.node(value.args[1]);
  const Node& otherwise = program.node(value.args[2]);
  if (then.step != Step::kConstant || otherwise.step != Step::kConstant) return;
  measure.condition = value.args[0];
  measure.base = StepsOf(otherwise.numbers[0], measure.grid);
  measure.weight = StepsOf(then.numbers[0], measure.grid) - measure.base;
}

class Grouper {
 public:
  explicit Grouper(Batch& batch) : batch_(batch) {}

  void Run() {
    // A family is the tallies of one measure whose keys have the same sources.
    absl::flat_hash_map<std::pair<int32_t, Indexes>, size_t> family_of;
    std::vector<std::pair<int32_t, Indexes>> families;
    family_of.reserve(batch_.tallies.size());
    for (int32_t tally = 0; tally < batch_.tallies.size(); ++tally) {
      const int32_t measure = MeasureOf(tally);
      const auto [entry, added] =
          family_of.try_emplace({measure, SourcesOf(tally)}, families.size());
      if (added) families.emplace_back(measure, Indexes());
      families[entry->second].second.push_back(tally);
    }
    batch_.cubes.reserve(families.size());
    for (const auto& [measure, members] : families) {
      if (AddSharedCube(measure, members)) continue;
      // Too fine to share: only equal tallies do.
      absl::flat_hash_map<std::vector<NodeId>, size_t> place;
      std::vector<Indexes> equals;
      for (const int32_t tally : members) {
        const auto [entry, added] = place.try_emplace(batch_.tallies[tally].keys, equals.size());
        if (added) equals.emplace_back();
        equals[entry->second].push_back(tally);
      }
      for (const Indexes& same : equals) {
        AddCube(measure, same, [&](NodeId key) { return AxisOf({key}); });
      }
    }
  }

 private:
  int32_t MeasureOf(int32_t index) {
    const Tally& tally = batch_.tallies[index];
    Measure measure{.filter = tally.filter};
    if (const Node& value = batch_.program.node(tally.value); value.step == Step::kConstant) {
      batch_.factors[index] = StepsOf(value.numbers[0], tally.grid);
    } else {
      measure.value = tally.value;
      measure.grid = tally.grid;
    }
    const Grid& grid = measure.grid;
    const auto [entry, added] = measure_of_.try_emplace(
        {measure.filter, measure.value, grid.unit, grid.low, grid.high}, batch_.measures.size());
    if (added) {
      FindPlanes(batch_.table, batch_.program, measure);
      FindChoice(batch_.program, measure);
      batch_.measures.push_back(measure);
    }
    return entry->second;
  }

  // Keys with one source can share an axis. A column is a negative number.
  int32_t SourceOf(NodeId key) const {
    const Node& node = batch_.program.node(key);
    return IsBinning(node.step) ? -1 - node.column : key;
  }

  Indexes SourcesOf(int32_t tally) const {
    Indexes sources;
    for (const NodeId key : batch_.tallies[tally].keys) sources.push_back(SourceOf(key));
    SortUnique(sources);
    return sources;
  }

  const Binning& BinningOfKey(NodeId key) {
    const auto [entry, added] = binnings_.try_emplace(key);
    if (added) {
      const Node& node = batch_.program.node(key);
      entry->second = BinningOf(node, *batch_.table.storage().columns[node.column]);
    }
    return entry->second;
  }

  Axis NodeAxis(NodeId key) const {
    const Node& node = batch_.program.node(key);
    if (node.step == Step::kNumberLevel && node.args[1] == kFalseNode && node.numbers[0] == 0 &&
        node.map.size() == 3) {
      const Node& source = batch_.program.node(node.args[0]);
      if (source.step == Step::kIndicator)
        return {.node = key, .condition = source.args[0], .size = 2};
    }
    return {.node = key, .size = node.groups};
  }

  // For sorted keys of one source. -1 if there are several, and refining them is too much work.
  int32_t AxisOf(const Indexes& keys) {
    if (const auto known = axis_of_keys_.find(keys); known != axis_of_keys_.end())
      return known->second;
    auto axis = static_cast<int32_t>(batch_.axes.size());
    if (SourceOf(keys[0]) >= 0) {
      batch_.axes.push_back(NodeAxis(keys[0]));
    } else {
      std::vector<const Binning*> binnings;
      size_t runs = 0;
      for (const NodeId key : keys)
        runs += binnings.emplace_back(&BinningOfKey(key))->starts.size();
      const uint64_t span = batch_.table.storage().columns[binnings[0]->column]->span;
      if (keys.size() > 1) {
        const size_t steps = keys.size() * std::min<uint64_t>(runs, span);
        if (steps > refining_steps_left_) return -1;
        refining_steps_left_ -= steps;
      }
      const auto [entry, added] = axis_of_binning_.try_emplace(Refine(binnings), axis);
      if (added) batch_.axes.push_back({.binning = entry->first, .size = entry->first.size});
      axis = entry->second;
    }
    return axis_of_keys_[keys] = axis;
  }

  int32_t ReadingOf(int32_t axis, NodeId key) {
    const auto [entry, added] = reading_of_.try_emplace({axis, key}, batch_.readings.size());
    if (!added) return entry->second;
    Reading& reading = batch_.readings.emplace_back(Reading{.axis = axis});
    if (batch_.axes[axis].node < 0) {
      reading.groups = Coarsening(batch_.axes[axis].binning, BinningOfKey(key));
    } else if (batch_.axes[axis].condition >= 0) {
      const std::vector<int32_t>& map = batch_.program.node(key).map;
      reading.groups = {map[1], map[0]};
    } else {
      reading.groups.resize(batch_.axes[axis].size);
      std::iota(reading.groups.begin(), reading.groups.end(), 0);
    }
    return entry->second;
  }

  // With one axis for each source. False if summing it down would cost more than sharing it saves.
  bool AddSharedCube(int32_t measure, const Indexes& members) {
    const Indexes sources = SourcesOf(members[0]);
    const auto place_of = [&](NodeId key) {
      return std::ranges::lower_bound(sources, SourceOf(key)) - sources.begin();
    };
    absl::InlinedVector<Indexes, 4> keys(sources.size());
    int64_t wanted_cells = 0;
    for (const int32_t tally : members) {
      wanted_cells += batch_.tallies[tally].cells;
      for (const NodeId key : batch_.tallies[tally].keys) keys[place_of(key)].push_back(key);
    }
    const int64_t most_cells =
        std::min(batch_.table.capacity(), kSharedCells) + wanted_cells / std::ssize(members);

    Indexes axes;
    int64_t cells = 1;
    for (Indexes& of_source : keys) {
      SortUnique(of_source);
      axes.push_back(AxisOf(of_source));
      if (axes.back() < 0) return false;
      cells *= batch_.axes[axes.back()].size;
      if (cells > most_cells) return false;
    }
    AddCube(measure, members, [&](NodeId key) { return axes[place_of(key)]; });
    return true;
  }

  template <typename AxisOfKey>
  void AddCube(int32_t measure, const Indexes& members, AxisOfKey axis_of) {
    Cube& cube = batch_.cubes.emplace_back(Cube{.measure = measure, .tallies = members});
    for (const int32_t tally : members) {
      for (const NodeId key : batch_.tallies[tally].keys) {
        batch_.key_readings[tally].push_back(ReadingOf(axis_of(key), key));
      }
    }
    for (const NodeId key : batch_.tallies[members[0]].keys) cube.axes.push_back(axis_of(key));
    SortUnique(cube.axes);
    for (const int32_t axis : cube.axes) cube.cells *= batch_.axes[axis].size;
  }

  Batch& batch_;
  size_t refining_steps_left_ = kRefiningSteps;
  absl::flat_hash_map<std::tuple<NodeId, NodeId, double, int64_t, int64_t>, int32_t> measure_of_;
  absl::node_hash_map<NodeId, Binning> binnings_;
  absl::flat_hash_map<Indexes, int32_t> axis_of_keys_;
  absl::flat_hash_map<Binning, int32_t> axis_of_binning_;
  absl::flat_hash_map<std::pair<int32_t, NodeId>, int32_t> reading_of_;
};

}  // namespace

Batch::Batch(const Table& table, const Program& program, std::span<const Tally> tallies)
    : table(table),
      program(program),
      tallies(tallies),
      key_readings(tallies.size()),
      factors(tallies.size(), 1) {
  Grouper(*this).Run();
}

}  // namespace privsq::scan
