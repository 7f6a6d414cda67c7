#include "server/vault/rank_cut.h"

#include <algorithm>
#include <vector>

#include "server/noise/exponential.h"
#include "server/plan/choice_price.h"
#include "server/plan/cut_schedule.h"

namespace privsq {
namespace {

using Mass = RankCut::Mass;

constexpr int kMassBits = 64;
// Once all the rest of a side weighs this many halvings less than some shell, it is one shell.
constexpr int64_t kTailBits = 26;
// Allowances cover strings that agree in up to this many bytes.
constexpr int kUsualTextBytes = 64;

Mass MassOf(int64_t rows) { return Mass(rows) << kMassBits; }

// Positions whose deficits exceed the least one by at least `halvings`, and but for the two
// outermost shells by at most one more.
struct Shell {
  mpz_class first;
  mpz_class length;
  int64_t halvings = 0;
};

double UsualBits(const ValueLine& line) {
  return std::min(line.bits(), OrderedDomain::kBitsPerByte * kUsualTextBytes) + kTailBits + 2;
}

}  // namespace

RankCut::RankCut(const ValueLine& line, const RankedRows& rows, const mpz_class* lower,
                 const mpz_class* upper, uint64_t share)
    : line_(line),
      rows_(rows),
      first_(lower != nullptr ? *lower : 0),
      end_(upper != nullptr ? *upper + 1 : line.end()),
      least_(lower != nullptr ? MassesAt(*lower).before : 0),
      most_(upper != nullptr ? MassesAt(*upper).before : MassOf(rows.size())),
      // Exact, since a part of a tie is at least 2^-32 of a row.
      aim_(least_ + ((most_ - least_) >> Cut::kShareBits) * share) {}

RankCut::Masses RankCut::MassesAt(const mpz_class& position) const {
  const ValueLine::Place place = line_.Locate(position);
  const RankedRows::Ties ties = rows_.TiesOf(place.key);
  Masses masses{MassOf(ties.below), MassOf(ties.below)};
  if (!place.on_key || ties.count == 0) return masses;
  const Mass part = MassOf(ties.count) >> line_.tie_bits();
  if (line_.tie_bits() > 0) {
    const int part_bits = line_.WidthBits(place.key) - line_.tie_bits();
    masses.before += part * mpz_class((position - line_.Start(place.key)) >> part_bits).get_ui();
  }
  masses.through = masses.before + part;
  return masses;
}

Mass RankCut::Deficit(const mpz_class& position) const {
  const Masses masses = MassesAt(position);
  return std::max(masses.before - aim_, aim_ - std::min(masses.through, most_));
}

RankCut::Part RankCut::PartHolding(Mass mass) const {
  const uint64_t key = rows_.KeyAt(absl::Int128High64(mass));
  const int part_bits = line_.WidthBits(key) - line_.tie_bits();
  Part part{.first = line_.Start(key)};
  if (line_.tie_bits() > 0) {
    const RankedRows::Ties ties = rows_.TiesOf(key);
    const Mass earlier = (mass - MassOf(ties.below)) / (MassOf(ties.count) >> line_.tie_bits());
    part.first += mpz_class(absl::Int128Low64(earlier)) << part_bits;
  }
  part.end = part.first + (mpz_class(1) << part_bits);
  return part;
}

mpz_class RankCut::FirstReaching(Mass mass) const {
  return mass <= least_ ? first_ : std::max(PartHolding(mass - 1).first, first_);
}

mpz_class RankCut::FirstPast(Mass mass) const {
  return mass >= most_ ? end_ : PartHolding(mass).end;
}

mpz_class RankCut::Draw(absl::int128 rate, Random& random) const {
  static_assert(kMassBits + kLogWeightBits == 128);
  const Mass halving(absl::Uint128Max() / absl::uint128(rate) + 1);

  // The deficit is least on [left, right), and rises from there on both sides.
  mpz_class left = FirstReaching(aim_);
  mpz_class right = FirstPast(aim_);
  const Mass least = Deficit(left);
  const auto halvings_of = [&](Mass deficit) {
    return static_cast<int64_t>((deficit - least) / halving);
  };
  std::vector<Shell> shells;
  std::vector<int64_t> exponents;
  int64_t top = Envelope::kNegligible;
  const auto add = [&](const mpz_class& first, const mpz_class& end, int64_t halvings) {
    shells.push_back({first, end - first, halvings});
    exponents.push_back(CeilExponent(shells.back().length) - halvings);
    top = std::max(top, exponents.back());
  };
  const auto negligible = [&](const mpz_class& length, int64_t halvings) {
    return CeilExponent(length) - halvings < top - kTailBits;
  };

  add(left, right, 0);
  while (left > first_) {
    // The deficit at left - 1, since a part starts at `left`.
    const int64_t halvings = halvings_of(aim_ - MassesAt(left).before);
    mpz_class next = negligible(left - first_, halvings)
                         ? first_
                         : FirstReaching(aim_ - least - halving * (halvings + 1));
    add(next, left, halvings);
    left = std::move(next);
  }
  while (right < end_) {
    const int64_t halvings = halvings_of(Deficit(right));
    mpz_class next = negligible(end_ - right, halvings)
                         ? end_
                         : FirstPast(aim_ + least + halving * (halvings + 1));
    add(right, next, halvings);
    right = std::move(next);
  }

  const Envelope envelope(exponents);
  while (true) {
    const std::optional<size_t> index = envelope.Propose(random);
    if (!index) continue;
    const Shell& shell = shells[*index];
    const std::optional<mpz_class> offset = ProposeBelow(shell.length, random);
    if (!offset) continue;
    mpz_class position = shell.first + *offset;
    const Mass excess = Deficit(position) - least - halving * shell.halvings;
    if (SurvivesHalvings(absl::uint128(excess), absl::uint128(halving), random)) return position;
  }
}

double RankCut::Reach(const ValueLine& line, absl::int128 rate) {
  return UsualBits(line) * 0x1p64 / static_cast<double>(rate) + 2;
}

double RankCut::Nanoseconds(const ValueLine& line) {
  constexpr double kTrials = 16;
  const double each = line.open() ? 4000 + line.bits() / 8.0 : 400;
  return (2 * UsualBits(line) + kTrials) * each;
}

}  // namespace privsq
