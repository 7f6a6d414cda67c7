#include "server/plan/measurement.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/plan/exact.h"

namespace privsq {
namespace {

// Rounding a multiplier up wastes at most one part in this many.
constexpr double kLeastMultiplier = 0x1p14;
// Discrete noise lies within one step of continuous noise, which is nothing beside this scale.
constexpr double kLeastScale = 0x1p32;
// Of one row's move and of the scale. With 2^32 rows, and noise of under 2^22 scales, an entry of
// the noisy vector stays below 2^127.
constexpr double kLargestMove = 0x1p92;
constexpr size_t kMostScaleBits = 104;

int64_t SizeOf(const Strategy& strategy) {
  int64_t size = 0;
  for (const Block& block : strategy.blocks()) size += block.size;
  return size;
}

// Bounds what one row adds to the vector: its L1 norm if `pure`, and else its squared L2 norm.
// Both add up over blocks, and of disjoint parts only one counts.
class NormOfRow {
 public:
  NormOfRow(bool pure, const absl::int128* multipliers) : pure_(pure), multiplier_(multipliers) {}

  void Add(const Part& part, mpz_class& norm) {
    if (part.strategy != nullptr) {
      for (const Block& block : part.strategy->blocks()) {
        SetBig(static_cast<absl::uint128>(*multiplier_++), move_);
        move_ *= block.bound;
        if (!pure_) move_ *= move_;
        SetBig(block.spread, spread_);
        mpz_addmul(norm.get_mpz_t(), move_.get_mpz_t(), spread_.get_mpz_t());
      }
    } else if (part.disjoint) {
      mpz_class largest;
      mpz_class next;
      for (const Part& inner : part.parts) {
        next = 0;
        Add(inner, next);
        if (next > largest) largest.swap(next);
      }
      norm += largest;
    } else {
      for (const Part& inner : part.parts) Add(inner, norm);
    }
  }

 private:
  bool pure_;
  const absl::int128* multiplier_;
  mpz_class move_;
  mpz_class spread_;
};

absl::Status TooUneven() {
  return BadInput(
      "the budget is too small for this batch's values, whose noise would overflow; spend more, "
      "or split the batch");
}

}  // namespace

absl::StatusOr<Measurement> Measurement::Create(Part root, const Dataset& dataset, int64_t loss) {
  Measurement result;
  result.pure_ = dataset.guarantee.pure();
  const Tails tails(result.pure_);
  double widest = 0;
  size_t tallies = 0;
  ForEachStrategy(root, [&](const Strategy& strategy) {
    for (const Block& block : strategy.blocks()) widest = std::max(widest, block.scale);
    tallies += strategy.tallies().size();
  });
  const double likely_stretch = static_cast<double>(dataset.max_rows) *
                                tails.Root(root.load / tails.power() / Cost{loss}.real_loss());
  const double fineness = std::max(kLeastMultiplier * widest, kLeastScale / likely_stretch);

  bool fits = true;
  result.tallies_.reserve(tallies);
  ForEachStrategy(root, [&](const Strategy& strategy) {
    for (const Block& block : strategy.blocks()) {
      const double multiplier = std::ceil(fineness / block.scale);
      const double move = multiplier * block.bound * tails.Root(static_cast<double>(block.spread));
      fits = fits && multiplier >= 1 && move <= kLargestMove;
      result.multipliers_.emplace_back(fits ? multiplier : 1);
      result.size_ += block.size;
    }
    result.tallies_.insert(result.tallies_.end(), strategy.tallies().begin(),
                           strategy.tallies().end());
  });
  if (!fits) return TooUneven();

  mpz_class norm;
  NormOfRow(result.pure_, result.multipliers_.data()).Add(root, norm);
  norm *= dataset.max_rows;
  const mpz_class scale = result.pure_ ? LaplaceScaleFor(norm, RealLoss(loss))
                                       : GaussianScaleFor(norm * dataset.max_rows, RealLoss(loss));
  if (mpz_sizeinbase(scale.get_mpz_t(), 2) > kMostScaleBits) return TooUneven();
  result.scale_ = FromBig(scale);
  result.stretch_ = static_cast<double>(result.scale_) / fineness;
  result.root_ = std::move(root);
  return result;
}

void Measurement::AddTo(std::span<absl::int128> noise, Sums sums) const {
  auto out = noise.begin();
  auto multiplier = multipliers_.begin();
  std::vector<absl::int128> measured;
  ForEachStrategy(root_, [&](const Strategy& strategy) {
    measured.resize(SizeOf(strategy));
    strategy.Measure(sums.first(strategy.tallies().size()), measured);
    sums = sums.subspan(strategy.tallies().size());
    auto in = measured.begin();
    for (const Block& block : strategy.blocks()) {
      for (int64_t i = 0; i < block.size; ++i) *out++ += *in++ * *multiplier;
      ++multiplier;
    }
  });
}

void Measurement::Estimate(std::span<const absl::int128> noisy, Estimates& estimates) const {
  auto in = noisy.begin();
  auto multiplier = multipliers_.begin();
  std::vector<double> unscaled;
  ForEachStrategy(root_, [&](const Strategy& strategy) {
    unscaled.resize(SizeOf(strategy));
    auto out = unscaled.begin();
    for (const Block& block : strategy.blocks()) {
      const auto divisor = static_cast<double>(*multiplier++);
      for (int64_t i = 0; i < block.size; ++i) *out++ = static_cast<double>(*in++) / divisor;
    }
    strategy.Estimate(unscaled, estimates);
  });
}

}  // namespace privsq
