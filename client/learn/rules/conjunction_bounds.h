// Rules out conjunctions that cannot be the best, from the measured shares of their parts.
//
// Let pos(g) and neg(g) be the shares of rows that g accepts with a true and with a false label.
// The best conjunction has the highest score pos(g) - neg(g). Adding a literal l never raises pos,
// and lowers neg by at most neg(not l). So
//
//   score(g) <= min over measured parts h of pos(h) - max(0, neg(h) - sum of neg(not l)),
//
// with the sum over the literals of g outside h.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "common/model/calls.h"

namespace privsq {

// Conjunctions over one set of tests. Each entry is 2 * test + (1 if it must hold), rising.
struct ConjunctionGroup {
  absl::InlinedVector<int32_t, 4> literals;
  bool all_signs = false;  // It stands for every way of negating them.
};

struct ConjunctionPool {
  std::vector<ConjunctionGroup> groups;  // The narrowest first.
  double floor = 0;                      // No conjunction outside the pool scores more.
  double ceiling = 0;                    // None at all scores more.
};

class ConjunctionBounds {
 public:
  // One answer for each test, by the test and then the label.
  ConjunctionBounds(const std::vector<Answer>& singles, int width);

  // The tests, with those that say most about the label first.
  std::vector<int> TestsByPromise() const;
  // The tests that can be part of a conjunction that scores more than `floor`.
  std::vector<int> TestsAbove(double floor) const;

  // An answer by the two tests and then the label.
  void AddPair(int first, int second, const Answer& answer);

  // All conjunctions that may score more than `floor`, or if they make more than `most` groups,
  // more than a higher floor.
  ConjunctionPool Pool(double floor, size_t most) const;

 private:
  struct Range {
    double most_pos = 1;
    double least_neg = 0;
  };
  struct Literal {
    int32_t id = 0;
    Range range;
    double most_removed = 0;  // Of neg, by adding this literal.
  };
  class Search;

  int width_;
  std::vector<double> promise_;    // For each test.
  std::vector<Literal> literals_;  // By falling `most_removed`.
  absl::flat_hash_map<std::pair<int32_t, int32_t>, Range> pairs_;
};

}  // namespace privsq
