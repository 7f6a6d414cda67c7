#include "client/synth/columns.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "client/synth/binning.h"

namespace privsq::synth {
namespace {

constexpr int kMostCoarseGroups = 64;

std::vector<double> Normalised(std::vector<double> weights, double added) {
  for (double& weight : weights) weight += added;
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

// Fits the column alone, which takes out much of the noise where it is smooth or nearly empty.
absl::StatusOr<ColumnShape> Denoise(const Coding& coding, const NoisyCounts& noisy, double rows) {
  const int codes = coding.codes();
  ColumnShape shape = {
      .shares = Normalised(ClipToTotal(noisy.counts, rows),
                           std::min(0.2 * noisy.noise, 0.1 * rows / codes)),
      .ordered_codes = coding.ordered() ? coding.present() : 0,
  };
  if (coding.ordered()) shape.smoothness = LikeliestSmoothness(shape, noisy.noise / rows);
  const Domain alone = {Ladder(codes)};
  Fit fit(alone, {shape});
  fit.Add({{{0, 0}}, noisy.counts, noisy.noise});
  PRIVSQ_RETURN_IF_ERROR(fit.Run(rows, {.iterations = 200}));
  shape.shares = Normalised(fit.fitted().front(), 1e-4 * rows / codes);
  return shape;
}

// 2, 4, 8 and more groups: of about equal weight in an ordered column, and otherwise the commonest
// values and one group for the rest.
Ladder LadderOf(const ColumnShape& shape) {
  const int codes = static_cast<int>(shape.shares.size());
  std::vector<std::vector<int32_t>> levels;
  for (int groups = 2; groups <= kMostCoarseGroups && 1.3 * groups < codes; groups *= 2) {
    if (shape.ordered_codes > 0) {
      levels.push_back(MergeLightest(shape.shares, groups, shape.ordered_codes < codes));
    } else {
      levels.emplace_back(groups);
      std::iota(levels.back().begin(), levels.back().end(), 0);
    }
  }
  return Ladder(codes, std::move(levels));
}

absl::StatusOr<Coding> FindCoding(const Field& field, const Schedule& schedule, double loss,
                                  Meter& meter, std::vector<std::string>& notes) {
  if (!NeedsBins(field)) return Coding::Of(field);
  PRIVSQ_ASSIGN_OR_RETURN(std::vector<Bin> bins,
                          FindBins(field, schedule.bins, schedule.rows, loss, meter));
  if (!bins.empty()) return Coding::Of(field, std::move(bins));
  notes.push_back(absl::StrCat("Column \"", field.name,
                               "\" has too few values to find their range at this budget, so ",
                               field.bounded() ? "they follow its bounds." : "they mean nothing."));
  return Coding::Of(field, BlindBins(field));
}

}  // namespace

std::vector<Key> Columns::KeysOf(const Scope& scope) const {
  std::vector<Key> chosen;
  for (const Axis axis : scope) chosen.push_back(keys[axis.column][axis.level]);
  return chosen;
}

absl::StatusOr<Columns> MeasureColumns(const Workload& workload, const Schedule& schedule,
                                       Meter& meter, const Progress& progress,
                                       std::vector<std::string>& notes) {
  Columns columns;
  const int count = static_cast<int>(workload.fields().size());
  for (int column = 0; column < count; ++column) {
    PRIVSQ_RETURN_IF_ERROR(Report(progress, 1.0 * column / count, "Measuring columns"));
    PRIVSQ_ASSIGN_OR_RETURN(Coding coding, FindCoding(workload.fields()[column], schedule,
                                                      schedule.binning[column], meter, notes));
    PRIVSQ_ASSIGN_OR_RETURN(
        NoisyCounts noisy,
        meter.Measure({coding.KeyAt(Ladder(coding.codes()), 0)}, schedule.one_way[column]));
    if (!coding.ordered()) {
      std::ranges::stable_sort(coding.index_of_code, std::greater(),
                               [&](int32_t index) { return noisy.counts[index]; });
      std::ranges::sort(noisy.counts, std::greater());
    }
    PRIVSQ_ASSIGN_OR_RETURN(ColumnShape shape, Denoise(coding, noisy, schedule.rows));
    const Ladder& ladder = columns.domain.emplace_back(LadderOf(shape));
    std::vector<Key>& keys = columns.keys.emplace_back();
    for (int level = 0; level <= ladder.finest(); ++level)
      keys.push_back(coding.KeyAt(ladder, level));
    columns.one_ways.push_back({{{column, ladder.finest()}}, std::move(noisy.counts), noisy.noise});
    columns.shapes.push_back(std::move(shape));
    columns.codings.push_back(std::move(coding));
  }
  return columns;
}

}  // namespace privsq::synth
