#include "client/synth/binning.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace privsq::synth {
namespace {

constexpr int kRefinements = 4;
constexpr double kFirstShare = 1 - kRefinements * kLeastBinningShare;
constexpr double kFalseRangeChance = 0.01;  // A bound on taking an empty range for occupied.
constexpr double kMostParts = 100;

bool IsNumber(const Field& field) { return field.type == Type::kNumber; }

double ValueAt(const Field& field, int64_t rank) {
  return IsNumber(field) ? NumberOfRank(rank) : static_cast<double>(rank);
}

// The double nearest to digits x 10^exponent, which is how a file's text is read.
double Decimal(double digits, int exponent) {
  return exponent < 0 ? digits / std::pow(10.0, -exponent) : digits * std::pow(10.0, exponent);
}

// The first ranks of the parts of a range.
class Cuts {
 public:
  Cuts(const Field& field, const Piece& range)
      : field_(field), range_(range), starts_{range.first} {}

  void At(double value) {
    if (IsNumber(field_)) return Before(RankOfNumber(value));
    if (std::abs(value) < 9e18) Before(static_cast<int64_t>(std::ceil(value)));
  }
  void Isolate(int64_t rank) {
    Before(rank);
    if (rank < range_.last) Before(rank + 1);
  }
  // At the multiples of a round step that gives at most about `parts` parts.
  void Evenly(double parts) {
    const double low = ValueAt(field_, range_.first), high = ValueAt(field_, range_.last);
    const double least_step = std::max(high / parts - low / parts, IsNumber(field_) ? 1e-300 : 1);
    const int exponent = static_cast<int>(std::floor(std::log10(least_step)));
    for (const double digit : {1, 2, 5, 10}) {
      if (Decimal(digit, exponent) < least_step) continue;
      const double first = std::floor(low / Decimal(digit, exponent));
      for (int part = 0; part <= parts + 1; ++part) At(Decimal((first + part) * digit, exponent));
      return;
    }
  }

  std::vector<Piece> Pieces() {
    std::ranges::sort(starts_);
    starts_.erase(std::unique(starts_.begin(), starts_.end()), starts_.end());
    std::vector<Piece> pieces;
    for (size_t i = 0; i < starts_.size(); ++i) {
      pieces.push_back({starts_[i], i + 1 < starts_.size() ? starts_[i + 1] - 1 : range_.last});
    }
    return pieces;
  }

 private:
  void Before(int64_t rank) {
    if (rank > range_.first && rank <= range_.last) starts_.push_back(rank);
  }

  const Field& field_;
  Piece range_;
  std::vector<int64_t> starts_;
};

Piece WholeRange(const Field& field) { return {field.lowest_rank(), field.highest_rank()}; }

// Zero and the bounds, where values pile up, and the ranges between 1, 2, 5, 10, 20 and so on.
std::vector<Piece> Magnitudes(const Field& field) {
  const Piece whole = WholeRange(field);
  Cuts cuts(field, whole);
  for (const int64_t rank : {whole.first, int64_t{0}, whole.last}) cuts.Isolate(rank);
  const double largest = std::max(-ValueAt(field, whole.first), ValueAt(field, whole.last));
  const int top = static_cast<int>(std::clamp(std::log10(largest), -280.0, 30.0));
  for (int exponent = IsNumber(field) ? std::min(top, 0) - 12 : 0; exponent <= top; ++exponent) {
    for (const double digit : {-5, -2, -1, 1, 2, 5}) cuts.At(Decimal(digit, exponent));
  }
  return cuts.Pieces();
}

// The noisy count of each of the rising `pieces`, without the rows in the gaps between them.
absl::StatusOr<NoisyCounts> CountPieces(const Field& field, std::span<const Piece> pieces,
                                        double loss, Meter& meter) {
  std::vector<int64_t> edges;
  std::vector<size_t> groups;
  for (const Piece& piece : pieces) {
    if (piece.first > field.lowest_rank() && (edges.empty() || edges.back() < piece.first)) {
      edges.push_back(piece.first);
    }
    groups.push_back(edges.size());
    if (piece.last < field.highest_rank()) edges.push_back(piece.last + 1);
  }
  PRIVSQ_ASSIGN_OR_RETURN(const NoisyCounts all, meter.Measure({KeyWithEdges(field, edges)}, loss));
  NoisyCounts chosen = {.noise = all.noise};
  for (const size_t group : groups) chosen.counts.push_back(all.counts[group]);
  return chosen;
}

// The pieces whose counts noise alone would not reach, and runs of likely ones next to them. One
// false range far out would ruin every mean.
std::vector<Piece> Occupied(std::vector<Piece> pieces, const NoisyCounts& noisy,
                            const Prices& prices) {
  const int count = static_cast<int>(pieces.size());
  const double sure = noisy.noise * prices.Deviations(count / 2.0, kFalseRangeChance);
  for (int i = 0; i < count; ++i) pieces[i].weight = noisy.counts[i] > sure ? noisy.counts[i] : 0;
  const auto spread = [&](int from, int to) {
    // A spike says little about its neighbours.
    const bool spike =
        pieces[from].first == pieces[from].last || pieces[to].first == pieces[to].last;
    if (pieces[from].weight > 0 && noisy.counts[to] > (spike ? 2.5 : 1) * noisy.noise) {
      pieces[to].weight = noisy.counts[to];
    }
  };
  for (int i = 1; i < count; ++i) spread(i - 1, i);
  for (int i = count - 1; i > 0; --i) spread(i, i - 1);
  std::erase_if(pieces, [](const Piece& piece) { return piece.weight == 0; });
  return pieces;
}

// Shares the weight of `whole` among its parts: evenly, as far as their counts differ from that by
// no more than noise.
void Apportion(const Field& field, const Piece& whole, std::span<const double> counts, double noise,
               std::span<Piece> parts) {
  const auto width = [&](const Piece& piece) {
    return ValueAt(field, piece.last) / 2 - ValueAt(field, piece.first) / 2 +
           (IsNumber(field) ? 1e-307 : 0.5);
  };
  std::vector<double> weights;
  double variance = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    weights.push_back(whole.weight * (width(parts[i]) / width(whole)));
    variance += std::pow(counts[i] - weights[i], 2) / static_cast<double>(parts.size());
  }
  const double excess = std::max(0.0, variance - noise * noise) * static_cast<double>(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    const double gap = counts[i] - weights[i];
    // A narrow part gets little of the variance, so noise makes no spike of it.
    const double own = excess * weights[i] / whole.weight;
    weights[i] += std::abs(gap) > 4 * noise ? gap : gap * own / (own + noise * noise);
  }
  // A shortfall is made up in proportion, since an equal shift would also favour narrow parts.
  double total = 0;
  for (double& weight : weights) total += weight = std::max(weight, 1e-9);
  if (total > whole.weight) weights = ClipToTotal(std::move(weights), total = whole.weight);
  for (size_t i = 0; i < parts.size(); ++i) parts[i].weight = weights[i] * whole.weight / total;
}

// Cuts the heavy pieces. Returns false, and spends nothing, if there are none.
absl::StatusOr<bool> Refine(const Field& field, double heavy, double loss, Meter& meter,
                            std::vector<Piece>& pieces) {
  const double noise = meter.prices().Noise(loss);
  std::vector<Piece> parts;
  std::vector<size_t> starts = {0};
  for (const Piece& piece : pieces) {
    Cuts cuts(field, piece);
    if (piece.weight > std::max(heavy, 4 * noise)) {
      cuts.Evenly(std::clamp(piece.weight / noise, 5.0, kMostParts));
      cuts.Isolate(piece.first);
    }
    for (const Piece& part : cuts.Pieces()) parts.push_back(part);
    starts.push_back(parts.size());
  }
  if (parts.size() == pieces.size()) return false;
  PRIVSQ_ASSIGN_OR_RETURN(const NoisyCounts noisy, CountPieces(field, parts, loss, meter));
  for (size_t i = 0; i < pieces.size(); ++i) {
    const size_t count = starts[i + 1] - starts[i];
    Apportion(field, pieces[i], std::span(noisy.counts).subspan(starts[i], count), noisy.noise,
              std::span(parts).subspan(starts[i], count));
  }
  std::erase_if(parts, [](const Piece& part) { return part.weight < 1e-3; });
  pieces = std::move(parts);
  return true;
}

}  // namespace

absl::StatusOr<std::vector<Bin>> FindBins(const Field& field, int count, double rows, double loss,
                                          Meter& meter) {
  if (field.lowest_rank() == field.highest_rank()) return BlindBins(field);
  std::vector<Piece> pieces = Magnitudes(field);
  PRIVSQ_ASSIGN_OR_RETURN(const NoisyCounts noisy,
                          CountPieces(field, pieces, kFirstShare * loss, meter));
  pieces = Occupied(std::move(pieces), noisy, meter.prices());
  for (int round = 0; round < kRefinements; ++round) {
    PRIVSQ_ASSIGN_OR_RETURN(const bool refined,
                            Refine(field, rows / 100, kLeastBinningShare * loss, meter, pieces));
    if (!refined) break;
  }
  std::vector<double> weights;
  for (const Piece& piece : pieces) weights.push_back(piece.weight);
  std::vector<int32_t> starts = MergeLightest(std::move(weights), count);
  starts.push_back(static_cast<int32_t>(pieces.size()));
  std::vector<Bin> bins;
  for (size_t bin = 0; bin + 1 < starts.size(); ++bin) {
    bins.emplace_back(pieces.begin() + starts[bin], pieces.begin() + starts[bin + 1]);
  }
  return bins;
}

std::vector<Bin> BlindBins(const Field& field) {
  const Piece whole = WholeRange(field);
  const int64_t nearest_zero = std::clamp<int64_t>(0, whole.first, whole.last);
  Cuts cuts(field, field.bounded() ? whole : Piece{nearest_zero, nearest_zero});
  cuts.Evenly(8);
  std::vector<Bin> bins;
  for (const Piece& piece : cuts.Pieces()) bins.push_back({piece});
  return bins;
}

}  // namespace privsq::synth
