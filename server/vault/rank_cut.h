// One draw of the exponential mechanism for a point of given rank. The proof is in rank_cut.md.
#pragma once

#include <gmpxx.h>

#include <cstdint>

#include "absl/numeric/int128.h"
#include "server/noise/random.h"
#include "server/vault/ranked_rows.h"
#include "server/vault/value_line.h"

namespace privsq {

class RankCut {
 public:
  // An amount of rows, in units of 2^-64.
  using Mass = absl::int128;

  // Aims `share` (as in Cut) of the way through the rows between two positions. A null one is the
  // line's end. `line` and `rows` must outlive this.
  RankCut(const ValueLine& line, const RankedRows& rows, const mpz_class* lower,
          const mpz_class* upper, uint64_t share);

  // How far `position` is from the aim. Negative if the aim lies inside its ties.
  Mass Deficit(const mpz_class& position) const;

  // A position from `lower` to `upper`, with probability in proportion to 2^-(Deficit / halving),
  // where `halving` is the least Mass that `rate` makes worth a halving.
  mpz_class Draw(absl::int128 rate, Random& random) const;

  // How many rows either side of the aim a draw looks at, all but surely; and an ample time for it.
  static double Reach(const ValueLine& line, absl::int128 rate);
  static double Nanoseconds(const ValueLine& line);

 private:
  // The positions that share a place among the rows: a part of a tie.
  struct Part {
    mpz_class first;
    mpz_class end;
  };
  struct Masses {
    Mass before = 0;
    Mass through = 0;
  };

  Masses MassesAt(const mpz_class& position) const;
  Part PartHolding(Mass mass) const;
  // The first position whose mass through it is at least `mass`, and the first whose mass before it
  // is more.
  mpz_class FirstReaching(Mass mass) const;
  mpz_class FirstPast(Mass mass) const;

  const ValueLine& line_;
  const RankedRows& rows_;
  mpz_class first_;
  mpz_class end_;
  Mass least_ = 0;
  Mass most_ = 0;
  Mass aim_ = 0;
};

}  // namespace privsq
