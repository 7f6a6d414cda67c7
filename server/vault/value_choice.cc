#include "server/vault/value_choice.h"

#include <optional>
#include <vector>

namespace privsq {
namespace {

using Rows = ValueCandidates::Rows;

// The stretches of the line on which the score is constant. Some are empty.
class Pieces {
 public:
  // With `isolate`, each key that occurs is a piece, and so is each gap. Otherwise a piece runs
  // from one such key up to the next.
  Pieces(const ValueLine& line, std::span<const KeyTotal> totals, bool isolate)
      : line_(line), totals_(totals), isolate_(isolate) {}

  size_t size() const { return totals_.size() * (isolate_ ? 2 : 1) + 1; }

  mpz_class First(size_t piece) const {
    if (piece == 0) return 0;
    if (piece == size()) return line_.end();
    const uint64_t key = KeyOf(piece);
    if (!IsGap(piece)) return line_.Start(key);
    return line_.Start(key) + (mpz_class(1) << line_.WidthBits(key));
  }

  mpz_class Length(size_t piece) const { return First(piece + 1) - First(piece); }

  // CeilExponent of the length, if the piece is not empty.
  std::optional<int64_t> Exponent(size_t piece) const {
    if (isolate_ && !IsGap(piece)) return line_.WidthBits(KeyOf(piece));
    if (piece == 0 || piece + 1 == size()) {
      const mpz_class length = Length(piece);
      return length == 0 ? std::nullopt : std::optional(CeilExponent(length));
    }
    return line_.GapExponent(KeyOf(piece), isolate_, KeyOf(piece + 1));
  }

  std::vector<int64_t> Scores() const {
    std::vector<int64_t> scores(size());
    for (size_t i = 0; i < totals_.size(); ++i) {
      if (isolate_) {
        scores[2 * i + 1] = totals_[i].total;
      } else {
        scores[i + 1] = scores[i] + totals_[i].total;
      }
    }
    return scores;
  }

 private:
  bool IsGap(size_t piece) const { return isolate_ && piece % 2 == 0; }
  // The key that the piece starts on or just after.
  uint64_t KeyOf(size_t piece) const { return totals_[(piece - 1) >> isolate_].key; }

  const ValueLine& line_;
  std::span<const KeyTotal> totals_;
  bool isolate_;
};

}  // namespace

Pick DrawValue(const ValueLine& line, std::span<const KeyTotal> totals, Rows rows, LogWeight rate,
               Random& random) {
  const Pieces pieces(line, totals, rows == Rows::kEqual);
  const std::vector<int64_t> scores = pieces.Scores();
  const size_t sides = rows == Rows::kEitherSide ? 2 : 1;
  const auto weight = [&](size_t piece, size_t side) {
    return rate * (side == 0 ? scores[piece] : scores.back() - scores[piece]);
  };
  std::vector<int64_t> exponents(pieces.size() * sides, Envelope::kNegligible);
  for (size_t piece = 0; piece < pieces.size(); ++piece) {
    const std::optional<int64_t> length = pieces.Exponent(piece);
    for (size_t side = 0; length && side < sides; ++side) {
      exponents[piece * sides + side] = *length + CeilExponent(weight(piece, side));
    }
  }

  const Envelope envelope(exponents);
  while (true) {
    const std::optional<size_t> index = envelope.Propose(random);
    if (!index || exponents[*index] == Envelope::kNegligible) continue;
    const size_t piece = *index / sides;
    const size_t side = *index % sides;
    const std::optional<mpz_class> offset = ProposeBelow(pieces.Length(piece), random);
    if (offset && AcceptsWeight(weight(piece, side), random)) {
      return {.cell = static_cast<int64_t>(side),
              .value = line.ValueAt(pieces.First(piece) + *offset)};
    }
  }
}

double DrawValueNanoseconds(const ValueLine& line, double most_keys) {
  constexpr double kTrials = 16;
  return most_keys * (line.open() ? 650 : 65) + kTrials * (1000 + line.bits() / 8.0);
}

}  // namespace privsq
