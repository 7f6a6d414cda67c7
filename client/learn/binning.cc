#include "client/learn/binning.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "client/oracle/steps.h"

namespace privsq {
namespace {

// Dividing by a power of ten gives the double nearest to the decimal, and multiplying would not.
double Decimal(double digits, int exponent) {
  return exponent >= 0 ? digits * std::pow(10.0, exponent) : digits / std::pow(10.0, -exponent);
}

// Round numbers from `low` to `high`: evenly spaced, and then geometrically towards zero.
std::vector<double> RoundNumbers(double low, double high, int count) {
  const double least_step = std::max(high / count - low / count, 1e-300);
  const int exponent = static_cast<int>(std::floor(std::log10(least_step)));
  int digit = 10;
  for (const int smaller : {5, 2, 1})
    digit = Decimal(smaller, exponent) >= least_step ? smaller : digit;
  const double first = std::ceil(low / Decimal(digit, exponent));
  std::vector<double> numbers;
  for (int i = 0; i <= count; ++i) numbers.push_back(Decimal((first + i) * digit, exponent));
  for (int decade = exponent - 3; decade <= exponent; ++decade) {
    for (const int digits : {10, 15, 20, 30, 50, 70}) {
      const double number = Decimal(digits, decade);
      if (number > Decimal(5 * digit, exponent)) break;
      numbers.insert(numbers.end(), {number, -number});
    }
  }
  return numbers;
}

bool HasCellPerValue(const Field& field, size_t cells) {
  return static_cast<uint64_t>(field.highest_rank()) - static_cast<uint64_t>(field.lowest_rank()) <
         cells;
}

}  // namespace

FineGrid FineGrid::Of(const Schema& schema, int column, int cells) {
  const Field& field = schema.fields[column];
  const int64_t lowest = field.lowest_rank();
  const int64_t highest = field.highest_rank();
  std::vector<int64_t> starts;
  if (field.listed() || HasCellPerValue(field, cells)) {
    for (int64_t i = 0; i <= highest - lowest; ++i) starts.push_back(lowest + i);
  } else {
    starts = {lowest, lowest + 1, highest};
    if (field.type != Type::kDate) starts.insert(starts.end(), {0, 1});
    for (const double number :
         RoundNumbers(*AsNumber(field.minimum), *AsNumber(field.maximum), cells)) {
      if (field.type == Type::kNumber) {
        if (std::isfinite(number)) starts.push_back(RankOfNumber(number));
      } else if (std::abs(number) < 0x1p62) {
        starts.push_back(std::llround(number));
      }
    }
    std::erase_if(starts, [&](int64_t rank) { return rank < lowest || rank > highest; });
    std::sort(starts.begin(), starts.end());
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  }
  return {column, starts, std::vector<double>(starts.size(), 1)};
}

std::vector<size_t> FineGrid::Merge(int bins) const {
  std::vector<size_t> firsts(starts.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  std::vector<double> masses = weights;
  while (firsts.size() > bins) {
    size_t best = 1;
    for (size_t i = 2; i < masses.size(); ++i) {
      if (masses[i - 1] + masses[i] < masses[best - 1] + masses[best]) best = i;
    }
    masses[best - 1] += masses[best];
    masses.erase(masses.begin() + best);
    firsts.erase(firsts.begin() + best);
  }
  return firsts;
}

Key KeyOfStarts(const Field& field, const std::vector<int64_t>& starts) {
  if (field.listed() || (field.type != Type::kNumber && HasCellPerValue(field, starts.size()))) {
    return Col(field.name);
  }
  std::vector<Value> edges;
  for (size_t i = 1; i < starts.size(); ++i) edges.push_back(field.ValueOfRank(starts[i]));
  return Key::Bins(Col(field.name), std::move(edges));
}

Binning::Binning(const Schema& schema, const std::vector<int>& columns, int bins, int cells)
    : bins_(bins) {
  for (const Field& field : schema.fields) listed_.push_back(field.listed());
  for (const int column : columns) {
    const FineGrid& grid = grids_.emplace_back(FineGrid::Of(schema, column, cells));
    if (listed_[column] || grid.starts.size() <= bins) continue;
    measured_.push_back(grids_.size() - 1);
    counts_.push_back(Count().By(KeyOfStarts(schema.fields[column], grid.starts)));
  }
}

std::vector<size_t> Binning::Bins(const FineGrid& grid) const {
  return grid.Merge(listed_[grid.column] ? static_cast<int>(grid.starts.size()) : bins_);
}

Aim Binning::StepOf(const Aim& run) const {
  // No guarantee rests on where the cuts fall.
  return run.Part(share(), 0.25);
}

absl::StatusOr<Cost> Binning::Price(Oracle& oracle, const Aim& run) const {
  if (counts_.empty()) return Cost();
  return PriceOfShares(oracle, counts_, StepOf(run));
}

absl::Status Binning::Measure(Oracle& oracle, const Aim& run) {
  if (counts_.empty()) return absl::OkStatus();
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> answers,
                          AskShares(oracle, counts_, StepOf(run)));
  for (size_t i = 0; i < answers.size(); ++i) {
    std::vector<double>& weights = grids_[measured_[i]].weights;
    const double noise = answers[i].noise_scale;
    for (size_t cell = 0; cell < weights.size(); ++cell) {
      // What could be noise alone is shrunk to almost nothing.
      const double share = std::max(answers[i].values[cell], 0.0);
      const double shrunk = share > 2 * noise ? share - 4 * noise * noise / share : 0;
      weights[cell] = shrunk + noise / 50 + 1e-12;
    }
  }
  return absl::OkStatus();
}

}  // namespace privsq
