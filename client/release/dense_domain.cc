#include "client/release/dense_domain.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/strings/str_format.h"

namespace privsq {
namespace {

constexpr size_t kMostAxes = 64;
constexpr int kFewestBins = 8;
constexpr double kQuickCells = 1 << 20;
constexpr int64_t kMostFinePoints = 1 << 18;
constexpr int64_t kPointBatch = 1 << 16;

absl::Status CheckSize(size_t columns, double cells, int64_t most_cells) {
  if (columns <= kMostAxes && cells <= static_cast<double>(most_cells)) return absl::OkStatus();
  return BadInput("multiplicative weights holds a weight for every combination of values, up to ",
                  most_cells, " of them in ", kMostAxes, " columns, and these ", columns,
                  " columns have ", absl::StrFormat("%.3g", cells),
                  "; use the `adaptive` release method, or fewer columns");
}

bool IsValid(const Field& field, const DenseAxis& axis) {
  const size_t parts = axis.starts.size();
  if (!field.bounded() || parts == 0 || axis.groups.size() != parts ||
      axis.shares.size() != parts || axis.starts[0] != field.lowest_rank() ||
      axis.starts.back() > field.highest_rank() || axis.groups[0] != 0 ||
      (field.listed() && axis.groups.back() != field.highest_rank())) {
    return false;
  }
  for (size_t part = 1; part < parts; ++part) {
    const int64_t step = int64_t{axis.groups[part]} - axis.groups[part - 1];
    if (axis.starts[part] <= axis.starts[part - 1] || step < 0 || step > 1) return false;
  }
  return std::ranges::all_of(axis.shares, [](double share) { return share >= 0 && share <= 1; });
}

std::vector<int64_t> GroupStarts(const DenseAxis& axis) {
  std::vector<int64_t> starts;
  for (size_t part = 0; part < axis.starts.size(); ++part) {
    if (axis.groups[part] == starts.size()) starts.push_back(axis.starts[part]);
  }
  return starts;
}

int64_t MiddleRank(const Field& field, int64_t first, int64_t last) {
  if (field.listed() || field.type != Type::kNumber) return std::midpoint(first, last);
  return std::clamp(RankOfNumber(std::midpoint(NumberOfRank(first), NumberOfRank(last))), first,
                    last);
}

}  // namespace

absl::StatusOr<Binning> DenseDomain::Plan(const Schema& schema, const std::vector<int>& columns,
                                          int most_bins, int64_t most_cells) {
  for (int bins = most_bins;; bins /= 2) {
    Binning binning(schema, columns, bins);
    double cells = 1;
    for (const FineGrid& grid : binning.grids()) {
      cells *= static_cast<double>(binning.Bins(grid).size() +
                                   (schema.fields[grid.column].required ? 0 : 1));
    }
    if (bins > kFewestBins && cells > std::min(kQuickCells, static_cast<double>(most_cells)))
      continue;
    PRIVSQ_RETURN_IF_ERROR(CheckSize(columns.size(), cells, std::min(most_cells, kMostCells)));
    return binning;
  }
}

absl::StatusOr<DenseDomain> DenseDomain::Create(const Schema& schema, const Binning& binning) {
  Schema kept{.missing_values = schema.missing_values};
  std::vector<DenseAxis> axes;
  for (const FineGrid& grid : binning.grids()) {
    kept.fields.push_back(schema.fields[grid.column]);
    DenseAxis& axis = axes.emplace_back(DenseAxis{.starts = grid.starts});
    std::vector<size_t> firsts = binning.Bins(grid);
    firsts.push_back(grid.starts.size());
    for (int32_t group = 0; group + 1 < firsts.size(); ++group) {
      const double total = std::accumulate(grid.weights.begin() + firsts[group],
                                           grid.weights.begin() + firsts[group + 1], 0.0);
      for (size_t part = firsts[group]; part < firsts[group + 1]; ++part) {
        axis.groups.push_back(group);
        axis.shares.push_back(grid.weights[part] / total);
      }
    }
  }
  return Create(std::move(kept), std::move(axes));
}

absl::StatusOr<DenseDomain> DenseDomain::Create(Schema schema, std::vector<DenseAxis> axes) {
  PRIVSQ_RETURN_IF_ERROR(schema.Validate());
  if (axes.size() != schema.fields.size()) return BadInput("each column needs one axis");
  DenseDomain domain;
  double cells = 1;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Field& field = schema.fields[i];
    if (!IsValid(field, axes[i]))
      return BadInput("the bins of \"", field.name, "\" do not fit its field");
    cells *= domain.shape_.emplace_back(axes[i].groups.back() + (field.required ? 1 : 2));
  }
  PRIVSQ_RETURN_IF_ERROR(CheckSize(axes.size(), cells, kMostCells));
  domain.schema_ = std::move(schema);
  domain.axes_ = std::move(axes);
  return domain;
}

int64_t DenseDomain::cells() const {
  return std::accumulate(shape_.begin(), shape_.end(), int64_t{1}, std::multiplies());
}

DenseDomain DenseDomain::Coarse() const {
  DenseDomain coarse = *this;
  for (DenseAxis& axis : coarse.axes_) {
    axis.starts = GroupStarts(axis);
    axis.groups.resize(axis.starts.size());
    std::iota(axis.groups.begin(), axis.groups.end(), 0);
    axis.shares.assign(axis.starts.size(), 1);
  }
  return coarse;
}

int64_t DenseDomain::LastRank(size_t axis, size_t part) const {
  const std::vector<int64_t>& starts = axes_[axis].starts;
  return part + 1 < starts.size() ? starts[part + 1] - 1 : schema_.fields[axis].highest_rank();
}

Statistic DenseDomain::CountBy(AxisSet set) const {
  Statistic count = Count();
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    if ((set >> axis & 1) == 0) continue;
    count.keys.push_back(KeyOfStarts(schema_.fields[axis], GroupStarts(axes_[axis])));
  }
  return count;
}

absl::StatusOr<AxisSet> DenseDomain::AxesOf(const std::vector<std::string>& columns) const {
  AxisSet set = 0;
  for (const std::string& name : columns) {
    PRIVSQ_ASSIGN_OR_RETURN(const int axis, schema_.Find(name));
    set |= AxisSet{1} << axis;
  }
  return set;
}

absl::StatusOr<AxisSet> DenseDomain::AxesOf(const Statistic& statistic) const {
  std::vector<Expr> parts = {statistic.value, statistic.filter};
  for (const Key& key : statistic.keys) parts.push_back(key.expr());
  PRIVSQ_ASSIGN_OR_RETURN(const AxisSet set, AxesOf(ColumnsOf(Total(std::move(parts)))));
  return set == 0 ? 1 : set;  // A table needs a column.
}

absl::Status DenseDomain::VisitPoints(AxisSet set,
                                      absl::FunctionRef<absl::Status(Points&)> visit) const {
  Schema schema;
  std::vector<size_t> chosen;
  double count = 1;
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    if ((set >> axis & 1) == 0) continue;
    chosen.push_back(axis);
    schema.fields.push_back(schema_.fields[axis]);
    count *=
        static_cast<double>(axes_[axis].starts.size() + (schema_.fields[axis].required ? 0 : 1));
  }
  if (count > std::max(kMostFinePoints, CellsOf(shape_, set)))
    return Coarse().VisitPoints(set, visit);

  const auto points = static_cast<int64_t>(count);
  for (int64_t first = 0; first < points; first += kPointBatch) {
    const int64_t rows = std::min(kPointBatch, points - first);
    std::vector<Cells> columns(chosen.size());
    std::vector<int32_t> cells(rows);
    std::vector<double> shares(rows, 1);
    int64_t stride = points;
    for (size_t i = 0; i < chosen.size(); ++i) {
      const DenseAxis& axis = axes_[chosen[i]];
      const size_t present = axis.starts.size();
      const auto parts = static_cast<int64_t>(present + (schema.fields[i].required ? 0 : 1));
      stride /= parts;
      std::vector<int64_t> middles(parts, axis.starts[0]);
      for (size_t part = 0; part < present; ++part) {
        middles[part] = MiddleRank(schema.fields[i], axis.starts[part], LastRank(chosen[i], part));
      }
      columns[i] = {.ranks = std::vector<int64_t>(rows), .missing = std::vector<uint8_t>(rows)};
      for (int64_t row = 0; row < rows; ++row) {
        const size_t part = (first + row) / stride % parts;
        columns[i].ranks[row] = middles[part];
        columns[i].missing[row] = part == present;
        cells[row] = cells[row] * shape_[chosen[i]] +
                     (part == present ? axis.groups.back() + 1 : axis.groups[part]);
        if (part < present) shares[row] *= axis.shares[part];
      }
    }
    PRIVSQ_ASSIGN_OR_RETURN(Table table, Table::FromColumns(schema, columns));
    Points batch{RowTallies(std::move(table)), std::move(cells), std::move(shares)};
    PRIVSQ_RETURN_IF_ERROR(visit(batch));
  }
  return absl::OkStatus();
}

}  // namespace privsq
