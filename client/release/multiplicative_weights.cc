#include "client/release/multiplicative_weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "client/release/dense_release.h"

namespace privsq {
namespace {

// The bound needs no step above 4, and a noisy interval could ask for an infinite one.
constexpr double kLongestStep = 4;
constexpr size_t kMostReplayed = 256;

double LogOdds(double share) {
  share = std::clamp(share, 1e-9, 1 - 1e-9);
  return std::log(share / (1 - share));
}

}  // namespace

MultiplicativeWeights::MultiplicativeWeights(DenseDomain domain, double size, int replays)
    : domain_(std::move(domain)),
      size_(std::max(size, 1.0)),
      replays_(replays),
      distribution_(std::make_shared<DenseDistribution>(domain_.shape())) {}

std::shared_ptr<const Release> MultiplicativeWeights::Current() const {
  return std::make_shared<const DenseRelease>(domain_, distribution_, size_);
}

double MultiplicativeWeights::MostUpdates(double gap) const {
  return std::floor(std::log(static_cast<double>(domain_.cells())) / (2 * gap * gap));
}

absl::Status MultiplicativeWeights::Update(const Expr& condition, double low, double high) {
  if (!(low <= high)) return BadInput("an update needs an interval, not ", low, " to ", high);
  const Statistic count = Count().Where(condition);
  PRIVSQ_ASSIGN_OR_RETURN(const AxisSet set, domain_.AxesOf(count));
  // An interval below half a row is noise, and would empty its cells for good.
  const double least = 0.5 / (size_ + 1);
  Interval interval{std::vector<double>(CellsOf(domain_.shape(), set)), std::min(low, 1 - least),
                    std::max(high, least)};
  PRIVSQ_RETURN_IF_ERROR(domain_.VisitPoints(set, [&](DenseDomain::Points& points) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(const RowTally rows, points.rows.Of(count));
    for (size_t row = 0; row < rows.values.size(); ++row) {
      interval.accepted[points.cells[row]] += points.shares[row] * rows.values[row];
    }
    return absl::OkStatus();
  }));
  if (intervals_.size() == kMostReplayed) {
    sets_.erase(sets_.begin());
    intervals_.erase(intervals_.begin());
  }
  sets_.push_back(set);
  intervals_.push_back(std::move(interval));

  if (distribution_.use_count() > 1)
    distribution_ = std::make_shared<DenseDistribution>(*distribution_);
  Enforce(intervals_.size() - 1);
  for (int pass = 0; pass < replays_; ++pass) Enforce(0);
  return absl::OkStatus();
}

void MultiplicativeWeights::Enforce(size_t first) {
  distribution_->Reweight(
      std::span(sets_).subspan(first),
      [&](size_t index, std::span<const double> marginal, std::span<double> logs) {
        const Interval& interval = intervals_[first + index];
        const double guess =
            std::inner_product(marginal.begin(), marginal.end(), interval.accepted.begin(), 0.0);
        const double step =
            std::clamp(LogOdds(std::clamp(guess, interval.low, interval.high)) - LogOdds(guess),
                       -kLongestStep, kLongestStep);
        for (size_t cell = 0; cell < logs.size(); ++cell)
          logs[cell] = step * interval.accepted[cell];
      });
}

}  // namespace privsq
