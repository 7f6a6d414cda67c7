#include "server/plan/centred.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace privsq {
namespace {

// The last tally counts the rows. It has the last block, if `rows_scale` is positive.
class Centred final : public Strategy {
 public:
  Centred(const Batch& batch, std::span<const int32_t> members, Tally rows, double own_share,
          double rows_scale)
      : cells_(rows.cells), measures_rows_(rows_scale > 0) {
    members_.assign(members.begin(), members.end());
    tallies_.reserve(members.size() + 1);
    blocks_.reserve(members.size() + 1);
    for (const int32_t member : members) {
      const Wanted& wanted = batch.wanted[member];
      tallies_.push_back(wanted.tally);
      twice_centres_.push_back(wanted.low + wanted.high);
      blocks_.push_back(
          {.size = cells_, .bound = wanted.range(), .scale = 2 * own_share * wanted.scale});
    }
    tallies_.push_back(std::move(rows));
    if (measures_rows_) blocks_.push_back({.size = cells_, .scale = rows_scale});
  }

  absl::string_view name() const override { return "centring"; }

  void Measure(Sums sums, std::span<absl::int128> measured) const override {
    const std::vector<int64_t>& rows = sums.back();
    auto out = measured.begin();
    for (size_t member = 0; member < members_.size(); ++member) {
      const absl::int128 twice_centre = twice_centres_[member];
      for (int64_t cell = 0; cell < cells_; ++cell) {
        *out++ = absl::int128(sums[member][cell]) * 2 - twice_centre * rows[cell];
      }
    }
    if (measures_rows_) std::copy(rows.begin(), rows.end(), out);
  }

  void Estimate(std::span<const double> noisy, Estimates& estimates) const override {
    const std::span<const double> rows = noisy.last(cells_);
    for (size_t member = 0; member < members_.size(); ++member) {
      std::vector<double>& cells = estimates[members_[member]];
      cells.resize(cells_);
      const double weight = measures_rows_ ? static_cast<double>(twice_centres_[member]) : 0;
      for (int64_t cell = 0; cell < cells_; ++cell) {
        cells[cell] = (noisy[member * cells_ + cell] + weight * rows[cell]) / 2;
      }
    }
  }

  NoiseTerms NoiseOf(int member) const override {
    NoiseTerms terms = {{blocks_[member].scale / 2}};
    if (measures_rows_) {
      terms.push_back({std::abs(twice_centres_[member]) * blocks_.back().scale / 2});
    }
    return terms;
  }

 private:
  int64_t cells_;
  bool measures_rows_;
  std::vector<int64_t> twice_centres_;
};

// With power p, giving the rows a part v of each answer's variance costs
// exposure^p / v^(p/2) + load / (1 - v)^(p/2). That is least where v : 1 - v is this ratio.
std::pair<double, double> BestRatio(const Centring& centring, const Tails& tails) {
  if (!tails.pure()) return {centring.exposure, std::sqrt(centring.load)};
  return {std::cbrt(centring.exposure * centring.exposure),
          std::cbrt(centring.load * centring.load)};
}

}  // namespace

Centring Centring::Of(const Batch& batch, int32_t member) {
  const Wanted& wanted = batch.wanted[member];
  return {.load = batch.tails.Raise(wanted.range() / (2 * wanted.scale)),
          .exposure = std::abs(wanted.low + wanted.high) / (2 * wanted.scale)};
}

Centring& Centring::operator+=(const Centring& other) {
  load += other.load;
  exposure = std::max(exposure, other.exposure);
  return *this;
}

double Centring::LoadWithRows(const Tails& tails) const {
  const auto [rows, own] = BestRatio(*this, tails);
  return (rows + own) * tails.Raise(std::sqrt(rows + own));
}

std::unique_ptr<Strategy> MakeCentred(const Batch& batch, std::span<const int32_t> members,
                                      NodeId cover) {
  Centring centring;
  for (const int32_t member : members) centring += Centring::Of(batch, member);
  const Tally& first = batch.wanted[members[0]].tally;
  Tally counted = {.filter = cover, .keys = first.keys, .cells = first.cells};
  const auto [rows, own] = BestRatio(centring, batch.tails);
  return std::make_unique<Centred>(batch, members, std::move(counted),
                                   std::sqrt(own / (rows + own)),
                                   std::sqrt(rows / (rows + own)) / centring.exposure);
}

std::unique_ptr<Strategy> MakeCentredOnSize(Batch& batch, std::span<const int32_t> members) {
  for (const int32_t member : members) {
    Wanted& wanted = batch.wanted[member];
    wanted.centre = static_cast<double>(wanted.low + wanted.high) / 2;
  }
  return std::make_unique<Centred>(batch, members, Tally(), 1, 0);
}

}  // namespace privsq
