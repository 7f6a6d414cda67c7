// The parts that releases are built from. Any that fits here plugs into the reductions.
#pragma once

#include <cstdint>
#include <memory>

#include "client/oracle/aim.h"
#include "client/oracle/oracle.h"
#include "client/release/release.h"

namespace privsq {

// A concept on which the private table and a guess differ. All numbers are shares of the rows.
struct Disagreement {
  Expr condition = false;
  double guess = 0;  // What the guess says of it.
  double share = 0;  // What the private table says, within `margin`.
  double margin = 0;
  double noise_scale = 0;
  double largest = 1;  // No concept of the class differs by more.
};

class Distinguisher {
 public:
  virtual ~Distinguisher() = default;

  // `guess` answers exactly and for free. For an accuracy a, the margin is at most a / 4, and the
  // measured gap is within 3 a / 4 of `largest`. So the concept's true gap is within a of the best.
  virtual absl::StatusOr<Disagreement> Distinguish(Oracle& data, Oracle& guess,
                                                   const Aim& aim) const = 0;
  // A free upper bound on what Distinguish spends. Unless overridden, it knows only a budget's
  // price.
  virtual absl::StatusOr<Cost> Price(Oracle& data, Oracle& guess, const Aim& aim) const;
};

// A public guess at the table that improves when told where it is wrong.
class UpdateRule {
 public:
  virtual ~UpdateRule() = default;

  // Later updates do not change a release that was returned.
  virtual std::shared_ptr<const Release> Current() const = 0;
  // Learns that `condition` holds for between `low` and `high` of the rows.
  virtual absl::Status Update(const Expr& condition, double low, double high) = 0;
  // How many true updates there can be whose intervals each miss the guess by at least `gap`.
  virtual double MostUpdates(double gap) const = 0;
};

struct Released {
  std::shared_ptr<const Release> release;
  double error = 1;  // Bounds the error of every query of its class, as a share of the rows.
  int64_t updates = 0;
};

class Releaser {
 public:
  virtual ~Releaser() = default;

  // An accuracy bounds the error.
  virtual absl::StatusOr<Released> Run(Oracle& oracle, const Aim& aim) const = 0;
  // A free upper bound on what Run spends. Unless overridden, it knows only a budget's price.
  virtual absl::StatusOr<Cost> Price(Oracle& oracle, const Aim& aim) const;
};

}  // namespace privsq
