#include "client/synth/rows.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "client/synth/lanes.h"

namespace privsq::synth {

std::vector<int32_t> CellsOfRows(const Domain& domain, const Scope& scope, const CodedRows& rows) {
  std::vector<int32_t> cells(rows.front().size());
  for (const Axis axis : scope) {
    const int32_t groups = Groups(domain, axis);
    const int32_t* const group_of = domain[axis.column].group_of(axis.level).data();
    const Code* const codes = rows[axis.column].data();
    for (size_t row = 0; row < cells.size(); ++row) {
      cells[row] = cells[row] * groups + group_of[codes[row]];
    }
  }
  return cells;
}

SampleTables::SampleTables(const Domain& domain, WeightedRows sample)
    : domain_(domain), counts_(std::move(sample.counts)) {
  for (size_t column = 0; column < domain.size(); ++column) {
    CodedRows& levels = groups_.emplace_back(domain[column].finest(), sample.rows[column]);
    for (int level = 0; level < domain[column].finest(); ++level) {
      const std::vector<int32_t>& group_of = domain[column].group_of(level);
      for (Code& code : levels[level]) code = static_cast<Code>(group_of[code]);
    }
    levels.push_back(std::move(sample.rows[column]));
  }
}

PRIVSQ_VECTORIZED std::vector<float> SampleTables::Shares(const Scope& scope) const {
  constexpr size_t kRun = 1024;
  std::vector<int32_t> sums(static_cast<size_t>(Cells(domain_, scope)));
  for (size_t first = 0; first < counts_.size(); first += kRun) {
    const size_t count = std::min(kRun, counts_.size() - first);
    std::array<int32_t, kRun> cells = {};
    for (const Axis axis : scope) {
      const int32_t size = Groups(domain_, axis);
      const Code* const groups = &groups_[axis.column][axis.level][first];
      for (size_t i = 0; i < count; ++i) cells[i] = cells[i] * size + groups[i];
    }
    for (size_t i = 0; i < count; ++i) sums[cells[i]] += counts_[first + i];
  }
  const auto total = static_cast<float>(std::accumulate(sums.begin(), sums.end(), 0));
  std::vector<float> shares(sums.begin(), sums.end());
  for (float& share : shares) share /= total;
  return shares;
}

WeightedRows DrawWeighted(const Domain& domain, std::span<const Conditional> chain, int32_t total,
                          Dice& dice) {
  WeightedRows drawn = {CodedRows(domain.size(), {0}), {total}};
  for (const Conditional& step : chain) {
    const Ladder& ladder = domain[step.axis.column];
    const size_t groups = ladder.groups(step.axis.level);
    const std::vector<int32_t> contexts = CellsOfRows(domain, step.given, drawn.rows);
    std::vector<Code>& codes = drawn.rows[step.axis.column];
    std::vector<int32_t> copied_from;
    for (size_t row = 0; row < contexts.size(); ++row) {
      const auto [first, end] = ladder.Within(step.from_level, codes[row], step.axis.level);
      const float* const chances = &step.chances[contexts[row] * groups];
      const int32_t count = drawn.counts[row];
      double reached = dice.Uniform();
      for (int group = first, placed = 0; placed < count; ++group) {
        reached += static_cast<double>(chances[group]) * count;
        const int32_t due = group + 1 == end ? count : std::min(count, static_cast<int>(reached));
        if (due == placed) continue;
        const auto code = static_cast<Code>(ladder.starts(step.axis.level)[group]);
        if (placed == 0) {
          codes[row] = code;
          drawn.counts[row] = due;
        } else {
          codes.push_back(code);
          drawn.counts.push_back(due - placed);
          copied_from.push_back(static_cast<int32_t>(row));
        }
        placed = due;
      }
    }
    for (std::vector<Code>& column : drawn.rows) {
      if (&column == &codes) continue;
      column.resize(codes.size());
      for (size_t i = 0; i < copied_from.size(); ++i) {
        column[contexts.size() + i] = column[copied_from[i]];
      }
    }
  }
  return drawn;
}

}  // namespace privsq::synth
