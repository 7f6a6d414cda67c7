#include "server/vault/window_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "common/model/parallel.h"
#include "server/vault/sift.h"

namespace privsq {
namespace {

constexpr double kDeviations = 5.5;
constexpr int64_t kSecondSample = 1 << 13;
constexpr int64_t kSampleTasks = 32;
constexpr int64_t kTaskRows = 16 * KeyColumn::kChunkRows;

// Balances reading the sample, a row at a time, against keeping the window.
double SampleSize(int64_t rows) { return std::pow(static_cast<double>(rows) / 50, 2.0 / 3) + 1; }

// The share of the rows that a sample of this size adds to a window.
double Slack(double sample) {
  return std::min(kDeviations * (std::sqrt(sample) + kDeviations) / sample, 1.0);
}

// What one thread has seen.
struct alignas(64) Seen {
  SiftCounts counts;
  std::vector<uint64_t> between;
};

}  // namespace

WindowRows::WindowRows(const KeyColumn& column, const Extent& extent, uint64_t seed)
    : column_(column), jitter_(seed) {
  const int64_t stride = column.rows() / static_cast<int64_t>(SampleSize(column.rows())) + 1;
  MoveEnds(SampleColumn(stride), stride, extent);
  Gather();
  if (!between_.empty()) Narrow(extent);
  SortKeys(between_);
  high_ties_.below = low_ties_.below + low_ties_.count + std::ssize(between_);
}

std::vector<uint64_t> WindowRows::SampleColumn(int64_t stride) {
  std::vector<uint64_t> sample;  // Of rows, and then of their keys.
  for (int64_t first = 0; first < column_.rows(); first += stride) {
    const int64_t row = first + static_cast<int64_t>(jitter_() % stride);
    if (row < column_.rows() && column_.passes()[row] != 0) sample.push_back(row);
  }
  ParallelFor(kSampleTasks, [&](int64_t task, int) {
    const size_t end = sample.size() * (task + 1) / kSampleTasks;
    for (size_t i = sample.size() * task / kSampleTasks; i < end; ++i) {
      column_.Read(static_cast<int64_t>(sample[i]), {&sample[i], 1});
    }
  });
  return sample;
}

void WindowRows::MoveEnds(std::vector<uint64_t> sample, int64_t stride, const Extent& extent) {
  SortKeys(sample);
  const auto size = static_cast<double>(sample.size());
  const double extra = extent.reach / static_cast<double>(stride);
  const auto spread = [&](double share) {
    return extra + kDeviations * (std::sqrt(size * share * (1 - share) + extra) + kDeviations / 2);
  };
  if (const double first = extent.first_share * size - spread(extent.first_share); first >= 0) {
    low_ = sample[static_cast<size_t>(first)];
  }
  if (const double last = extent.last_share * size + spread(extent.last_share); last < size) {
    high_ = sample[static_cast<size_t>(last)];
  }
}

void WindowRows::Gather() {
  std::vector<Seen> threads(Workers());
  // Only the pages that are written cost anything, and growing would write them twice.
  for (Seen& seen : threads) seen.between.reserve(column_.rows() / 4);
  ParallelFor((column_.rows() + kTaskRows - 1) / kTaskRows, [&](int64_t task, int worker) {
    Seen& seen = threads[worker];
    std::array<uint64_t, KeyColumn::kChunkRows> chunk;
    const int64_t end = std::min((task + 1) * kTaskRows, column_.rows());
    for (int64_t first = task * kTaskRows; first < end; first += KeyColumn::kChunkRows) {
      const std::span<uint64_t> keys(chunk.data(), std::min(KeyColumn::kChunkRows, end - first));
      column_.Read(first, keys);
      // Ties at the ends may be most of the column, so they are only counted.
      const size_t kept = Sift(keys, &column_.passes()[first], low_, high_, seen.counts);
      seen.between.insert(seen.between.end(), keys.begin(), keys.begin() + kept);
    }
  });
  between_ = std::exchange(threads[0].between, {});
  for (const Seen& seen : threads) {
    size_ += seen.counts.rows;
    low_ties_.below += seen.counts.below;
    low_ties_.count += seen.counts.at_low;
    high_ties_.count += low_ == high_ ? 0 : seen.counts.at_high;
    between_.insert(between_.end(), seen.between.begin(), seen.between.end());
  }
}

void WindowRows::Narrow(const Extent& extent) {
  const int64_t size = std::ssize(between_);
  const int64_t before = low_ties_.below + low_ties_.count;
  const auto within = [&](double share) {
    const double rank = share * static_cast<double>(size_) - static_cast<double>(before);
    return std::clamp(rank / static_cast<double>(size), 0.0, 1.0);
  };
  const int64_t stride = size / kSecondSample + 1;
  std::vector<uint64_t> sample;
  for (int64_t first = 0; first + stride <= size; first += stride) {
    sample.push_back(between_[first + jitter_() % stride]);
  }
  const uint64_t old_low = low_;
  const uint64_t old_high = high_;
  MoveEnds(std::move(sample), stride,
           {within(extent.first_share), within(extent.last_share), extent.reach});

  SiftCounts counts;
  between_.resize(Sift(between_, std::vector<uint8_t>(size, 1).data(), low_, high_, counts));
  if (low_ != old_low) low_ties_ = {before + counts.below, counts.at_low};
  if (high_ != old_high) high_ties_.count = low_ == high_ ? 0 : counts.at_high;
}

SortedRows WindowRows::All() const {
  if (!all_) all_.emplace(column_, std::span<const int32_t>(), 1);
  return SortedRows((*all_)[0]);
}

uint64_t WindowRows::KeyAt(int64_t rank) const {
  if (rank < low_ties_.below || rank >= high_ties_.below + high_ties_.count) {
    return All().KeyAt(rank);
  }
  if (rank >= high_ties_.below) return high_;
  const int64_t past_low = rank - low_ties_.below - low_ties_.count;
  return past_low < 0 ? low_ : between_[past_low];
}

RankedRows::Ties WindowRows::TiesOf(uint64_t key) const {
  if (key < low_ || key > high_) return All().TiesOf(key);
  if (key == low_) return low_ties_;
  if (key == high_) return high_ties_;
  const Ties ties = SortedRows(between_).TiesOf(key);
  return {low_ties_.below + low_ties_.count + ties.below, ties.count};
}

double WindowRows::Nanoseconds(const KeyColumn& column, const Extent& extent) {
  const int64_t capacity = column.capacity();
  const auto rows = static_cast<double>(capacity);
  const double sample = SampleSize(capacity);
  const double wanted = (extent.last_share - extent.first_share) * rows + 3 * extent.reach;
  const double kept = std::min(rows, wanted + Slack(sample) * rows);
  const double sorted = std::min(kept, wanted + Slack(kSecondSample) * kept);
  return 400'000 + (2000 * sample + column.ReadingNanoseconds()) / Workers() + 8 * kept +
         12 * sorted;
}

}  // namespace privsq
