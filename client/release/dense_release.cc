#include "client/release/dense_release.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "common/model/limits.h"

namespace privsq {
namespace {

constexpr int64_t kBlockCells = 1024;
constexpr size_t kSampleBatch = 1 << 16;

std::vector<AxisBlock> GroupEqual(const std::vector<AxisSet>& sets) {
  std::map<AxisSet, std::vector<size_t>> members;
  for (size_t i = 0; i < sets.size(); ++i) members[sets[i]].push_back(i);
  std::vector<AxisBlock> blocks;
  for (auto& [set, indices] : members) blocks.push_back({set, std::move(indices)});
  return blocks;
}

std::vector<uint32_t> DrawCells(const std::vector<float>& weights, int64_t rows,
                                std::mt19937_64& random) {
  std::vector<uint32_t> cells;
  cells.reserve(rows);
  const double scale =
      static_cast<double>(rows) / std::accumulate(weights.begin(), weights.end(), 0.0);
  double reached = -std::uniform_real_distribution<>(1e-4, 1 - 1e-4)(random);
  for (uint32_t cell = 0; cell < weights.size(); ++cell) {
    reached += weights[cell] * scale;
    while (cells.size() < rows && static_cast<double>(cells.size()) < reached)
      cells.push_back(cell);
  }
  cells.resize(rows, cells.empty() ? 0 : cells.back());
  std::shuffle(cells.begin(), cells.end(), random);
  return cells;
}

// A value of one group: a part by its share, and then a value evenly from the part.
int64_t DrawRank(const DenseDomain& domain, size_t index, int32_t group, std::mt19937_64& random) {
  const DenseAxis& axis = domain.axes()[index];
  const Field& field = domain.schema().fields[index];
  if (field.listed()) return group;
  std::uniform_real_distribution<> uniform;
  const auto parts = std::ranges::equal_range(axis.groups, group);
  size_t part = parts.begin() - axis.groups.begin();
  if (parts.size() > 1) {
    const size_t last = part + parts.size() - 1;
    for (double left = uniform(random); part < last && left >= axis.shares[part]; ++part) {
      left -= axis.shares[part];
    }
  }
  const int64_t first = axis.starts[part];
  const int64_t last = domain.LastRank(index, part);
  if (first == last) return first;
  if (field.type != Type::kNumber)
    return std::uniform_int_distribution<int64_t>(first, last)(random);
  const double number = std::lerp(NumberOfRank(first), NumberOfRank(last), uniform(random));
  return std::clamp(RankOfNumber(number), first, last);
}

}  // namespace

absl::StatusOr<std::vector<std::vector<double>>> DenseRelease::Answer(
    const std::vector<Statistic>& statistics) const {
  std::vector<AxisSet> sets(statistics.size());
  for (size_t i = 0; i < sets.size(); ++i) {
    PRIVSQ_ASSIGN_OR_RETURN(sets[i], domain_.AxesOf(statistics[i]));
  }
  // Statistics on few columns share their points. With bins they do so only if they name the same
  // columns, so that how finely one is answered does not depend on the others.
  const bool binned = std::ranges::any_of(domain_.axes(), [](const DenseAxis& axis) {
    return axis.starts.size() > axis.groups.back() + 1;
  });
  const std::vector<AxisBlock> blocks =
      binned ? GroupEqual(sets) : GroupIntoBlocks(domain_.shape(), sets, kBlockCells);
  sets.clear();
  for (const AxisBlock& block : blocks) sets.push_back(block.axes);
  const std::vector<std::vector<double>> marginals = distribution_->Marginals(sets);

  std::vector<std::vector<double>> sums(statistics.size());
  for (size_t b = 0; b < blocks.size(); ++b) {
    PRIVSQ_RETURN_IF_ERROR(
        domain_.VisitPoints(sets[b], [&](DenseDomain::Points& points) -> absl::Status {
          std::vector<double> weights = points.shares;
          for (size_t row = 0; row < weights.size(); ++row)
            weights[row] *= size_ * marginals[b][points.cells[row]];
          for (const size_t member : blocks[b].members) {
            PRIVSQ_ASSIGN_OR_RETURN(const RowTally rows, points.rows.Of(statistics[member]));
            std::vector<double>& sum = sums[member];
            sum.resize(rows.cell_count);
            for (size_t row = 0; row < weights.size(); ++row)
              sum[rows.cells[row]] += weights[row] * rows.values[row];
          }
          return absl::OkStatus();
        }));
  }
  return sums;
}

absl::StatusOr<Table> DenseRelease::Sample(int64_t rows, uint64_t seed) const {
  if (rows < 0 || rows > limits::kRows) {
    return BadInput("a sample has from 0 to ", limits::kRows, " rows, not ", rows);
  }
  std::mt19937_64 random(seed);
  std::vector<uint32_t> cells = DrawCells(distribution_->weights().cells(), rows, random);
  TableBuilder builder(schema());
  for (size_t first = 0; first < cells.size(); first += kSampleBatch) {
    const std::span<uint32_t> batch =
        std::span(cells).subspan(first, std::min(kSampleBatch, cells.size() - first));
    std::vector<Cells> columns(domain_.shape().size());
    for (size_t axis = columns.size(); axis-- > 0;) {
      const uint32_t groups = domain_.shape()[axis];
      for (uint32_t& cell : batch) {
        const auto group = static_cast<int32_t>(cell % groups);
        cell /= groups;
        const bool missing = group > domain_.axes()[axis].groups.back();
        columns[axis].missing.push_back(missing);
        columns[axis].ranks.push_back(missing ? domain_.axes()[axis].starts[0]
                                              : DrawRank(domain_, axis, group, random));
      }
    }
    PRIVSQ_RETURN_IF_ERROR(builder.Append(columns));
  }
  return std::move(builder).Finish();
}

}  // namespace privsq
