// Whether a query should lean on the noisy size that the dataset has, or buy a better one.
//
// Shares and centred statistics carry some of the size's error. The old size is free, but its
// error is no longer random to an analyst who has seen it, so a bound on it is added to margins in
// full. A fresh size costs budget, and is one more independent term of noise.
#pragma once

#include "server/plan/batch.h"

namespace privsq {

// How many steps an answer moves, at most, for each row of error in the size.
double ExposureOf(const Wanted& wanted, double centre, bool as_shares);

// Statistics that are priced as one.
struct Exposed {
  void Include(const Wanted& wanted, double exposure);

  double load = 0;        // For an error of one row, with an exact size.
  double per_target = 0;  // The largest exposure / target.
  double per_scale = 0;   // The largest exposure / scale.
};

// Errors are in rows. Either a load is given, or the errors that are allowed.
struct Goal {
  double load = 0;
  double error = 0;
  double error_on_old_size = 0;  // A share of the old size need not allow for fewer rows.
  double old_size_error = 0;     // Infinite if the old size is of no use.
};

struct SizeUse {
  enum class Kind : uint8_t { kNone, kOld, kFresh };

  // Whether this meets a goal with less error, or for less.
  bool Beats(const SizeUse& other, const Goal& goal) const {
    return goal.load > 0 ? error < other.error : load < other.load;
  }

  Kind kind = Kind::kNone;
  double error = 0;
  double load = 0;
  double fresh_scale = 0;
};

SizeUse ChooseSizeUse(const Tails& tails, const Goal& goal, const Exposed& plain,
                      const Exposed& centred = {});

}  // namespace privsq
