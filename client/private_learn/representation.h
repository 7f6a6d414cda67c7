// Learning from a probabilistic representation: a random list of hypotheses, drawn without looking
// at the rows, that is likely to hold a good one whatever the target is. The rows needed then grow
// with the log of the list's length, however large the class is.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "client/private_learn/method.h"

namespace privsq {

struct Representation {
  std::vector<Expr> hypotheses;
  // But for the chance that the draw was asked to allow, one of them is this near the target.
  double error = 0;
};

// Draws one whose error is at most `error`, but for `failure`.
using DrawRepresentation =
    std::function<absl::StatusOr<Representation>(double error, double failure)>;

// Gives half of the attempt's aim, and half of its chance of failure, to the draw.
absl::StatusOr<Learned> LearnFromRepresentation(ExtendedOracle& oracle, const Examples& examples,
                                                const DrawRepresentation& draw,
                                                const Attempt& attempt);

// For the points of `column`: hypotheses that each accept a share q of the values, pairwise
// independently. One accepts the target with probability q. Given that, it accepts a share q of the
// other rows on average, so by Markov's inequality at most 2q half the time. A list of
// (2 / q) ln(1 / failure) therefore holds a good one, whatever the size of the domain.
DrawRepresentation HashedPoints(std::string column);

// The converse. Let a pure epsilon-private learner reach `error` from `rows` rows half the time. On
// an empty table it then does so with probability exp(-epsilon * rows) / 2, so enough runs there
// make a representation. Refuses if they are more than one request may hold.
absl::StatusOr<Representation> RepresentationOfLearner(
    const std::function<absl::StatusOr<Expr>()>& run_on_empty_table, double epsilon, double rows,
    double error, double failure);

}  // namespace privsq
