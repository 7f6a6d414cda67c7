#include "client/fit/survey.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/model/program.h"

namespace privsq {
namespace {

constexpr double kOctaves = 11;    // That the logarithmic cells span.
constexpr double kCrowded = 0.35;  // A cell with this share of the rows is looked at again.

bool IsWhole(const Field& field) { return field.type != Type::kNumber; }
double Lowest(const Field& field) { return AsNumber(field.minimum).value_or(0); }
double Highest(const Field& field) { return AsNumber(field.maximum).value_or(1); }

// Adds cuts between `low` and `high`: even ones, logarithmic ones on each side of the value nearest
// zero, and a cell for that value alone, since amounts tend to be skewed and often exactly zero.
void AddCuts(const Field& field, double low, double high, int resolution,
             std::vector<double>& cuts) {
  if (IsWhole(field) && high - low < 2 * resolution) {
    for (int step = 1; step <= high - low; ++step) cuts.push_back(low + step);
    return;
  }
  const double width = high - low;
  const double zero = std::clamp(0.0, low, high);
  std::vector<double> wanted = {zero, zero + (IsWhole(field) ? 1 : width * 1e-9)};
  for (int step = 1; step <= resolution; ++step) {
    wanted.push_back(low + width * step / resolution);
    const double octave = kOctaves * step / resolution;
    if (octave <= 2 || field.type == Type::kDate) continue;
    for (const double side : {-1, 1}) wanted.push_back(zero + side * width * std::exp2(-octave));
  }
  for (const double cut : wanted) {
    if (cut > low && cut <= high) cuts.push_back(cut);
  }
}

void SetEdges(std::vector<double> cuts, Histogram& histogram) {
  const Field& field = histogram.field;
  std::sort(cuts.begin(), cuts.end());
  histogram.edges.clear();
  for (const double cut : cuts) {
    if (IsWhole(field) && std::abs(cut) >= 0x1p63) continue;
    const Value edge =
        IsWhole(field) ? field.ValueOfRank(static_cast<int64_t>(std::ceil(cut))) : Value(cut);
    if (histogram.edges.empty() || histogram.edges.back() != edge) histogram.edges.push_back(edge);
  }
}

// Cuts the crowded cells finer. False if there are none.
bool Zoom(Histogram& histogram, double rows, int resolution) {
  if (histogram.field.listed()) return false;
  std::vector<double> cuts;
  for (const Value& edge : histogram.edges) cuts.push_back(*AsNumber(edge));
  const double range = Highest(histogram.field) - Lowest(histogram.field);
  for (size_t cell = 0; cell < histogram.cells(); ++cell) {
    if (histogram.counts[cell] > std::max(kCrowded * rows, 6 * histogram.noise) &&
        histogram.high(cell) - histogram.low(cell) >
            (IsWhole(histogram.field) ? 0 : range * 2e-9)) {
      AddCuts(histogram.field, histogram.low(cell), histogram.high(cell), resolution, cuts);
    }
  }
  if (cuts.size() == histogram.edges.size()) return false;
  SetEdges(std::move(cuts), histogram);
  return true;
}

// `answer` may have a last class of unlabelled rows, which is empty.
void Record(const Answer& answer, size_t cells, int class_count, Histogram& histogram) {
  const size_t stride = answer.values.size() / cells;
  histogram.counts.assign(cells, 0);
  histogram.by_class.assign(class_count, std::vector<double>(cells));
  for (size_t cell = 0; cell < cells; ++cell) {
    for (int label = 0; label < class_count; ++label) {
      histogram.counts[cell] += histogram.by_class[label][cell] =
          answer.values[cell * stride + label];
    }
  }
  histogram.noise = answer.noise_scale * std::sqrt(class_count);
}

// Each histogram gives the classes' sizes, the more exactly the fewer cells it has.
void CountClasses(Survey& survey, int class_count) {
  survey.class_counts.assign(class_count, 0);
  double precision = 0;
  for (const Histogram& histogram : survey.histograms) {
    const double weight =
        1 / (static_cast<double>(histogram.counts.size()) * histogram.noise * histogram.noise);
    precision += weight;
    for (int label = 0; label < class_count; ++label) {
      const std::vector<double>& counts = histogram.by_class[label];
      survey.class_counts[label] += weight * std::accumulate(counts.begin(), counts.end(), 0.0);
    }
  }
  survey.rows = 0;
  for (double& count : survey.class_counts) {
    count = std::max({count / precision, 1 / std::sqrt(precision * class_count), 0.5});
    survey.rows += count;
  }
}

}  // namespace

Key Histogram::key() const {
  return field.listed() ? Key(Col(field.name)) : Key::Bins(Col(field.name), edges);
}

double Histogram::low(size_t cell) const {
  return cell == 0 ? Lowest(field) : *AsNumber(edges[cell - 1]);
}

double Histogram::high(size_t cell) const {
  return cell == edges.size() ? Highest(field) : *AsNumber(edges[cell]) - (IsWhole(field) ? 1 : 0);
}

absl::StatusOr<Survey> TakeSurvey(FitRun& run, const Schema& schema,
                                  const std::vector<int>& columns, const Key& classes,
                                  int class_count, int resolution, double share) {
  Survey survey;
  for (const int column : columns) {
    Histogram& histogram =
        survey.histograms.emplace_back(Histogram{.field = schema.fields[column]});
    if (histogram.field.listed()) continue;
    std::vector<double> cuts;
    AddCuts(histogram.field, Lowest(histogram.field), Highest(histogram.field), resolution, cuts);
    SetEdges(std::move(cuts), histogram);
  }

  std::vector<Histogram*> unknown;
  for (Histogram& histogram : survey.histograms) unknown.push_back(&histogram);
  for (int look = 1; !unknown.empty(); ++look) {
    std::vector<Statistic> statistics;
    for (const Histogram* histogram : unknown)
      statistics.push_back(Count().By(histogram->key()).By(classes));
    const double part =
        share * static_cast<double>(unknown.size()) / static_cast<double>(columns.size());
    PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> answers,
                            run.Ask(std::move(statistics), part, "surveying the columns"));
    for (size_t i = 0; i < unknown.size(); ++i) {
      const Field& field = unknown[i]->field;
      const size_t present = field.listed() ? field.levels.size() : unknown[i]->edges.size() + 1;
      Record(answers[i], present + (field.required ? 0 : 1), class_count, *unknown[i]);
    }
    CountClasses(survey, class_count);
    std::erase_if(unknown, [&](Histogram* histogram) {
      return look == Survey::kStatisticsEach || !Zoom(*histogram, survey.rows, resolution);
    });
  }
  return survey;
}

std::vector<int32_t> MergeNeighbours(std::span<const double> counts, double least, int wanted) {
  double mass = std::accumulate(counts.begin(), counts.end(), 0.0) / wanted;
  for (int round = 0; round < 3; ++round) {
    double spread = 0;
    int spikes = 0;
    for (const double count : counts) count > std::max(mass, least) ? ++spikes : spread += count;
    mass = spread / std::max(wanted - spikes, 1);
  }
  mass = std::max({mass, least, 0.5});

  std::vector<int32_t> groups;
  int32_t group = 0;
  double held = 0;
  for (const double count : counts) {
    if (count >= mass && held > mass / 2) {
      ++group;
      held = 0;
    }
    groups.push_back(group);
    held = std::max(held + count, 0.0);
    if (held >= mass) {
      ++group;
      held = 0;
    }
  }
  if (held < mass / 2 && group > 0) std::replace(groups.begin(), groups.end(), group, group - 1);
  return groups;
}

std::vector<int32_t> PoolRare(std::span<const double> counts, double least, size_t most) {
  if (counts.size() > most) {
    std::vector<double> sorted(counts.begin(), counts.end());
    std::nth_element(sorted.begin(), sorted.begin() + most, sorted.end(), std::greater());
    least = std::max(least, sorted[most]);
  }
  least = std::max(least, 0.5);
  const auto pool = static_cast<int32_t>(
      std::count_if(counts.begin(), counts.end(), [&](double n) { return n > least; }));
  std::vector<int32_t> groups;
  int32_t next = 0;
  for (const double count : counts) groups.push_back(count > least ? next++ : pool);
  return groups;
}

std::vector<double> GroupTotals(std::span<const double> values, std::span<const int32_t> groups) {
  std::vector<double> totals(*std::max_element(groups.begin(), groups.end()) + 1);
  for (size_t i = 0; i < groups.size(); ++i) totals[groups[i]] += values[i];
  return totals;
}

}  // namespace privsq
