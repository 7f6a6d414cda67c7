#include "client/private_learn/representation.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "common/model/limits.h"

namespace privsq {
namespace {

constexpr int kMostHashBits = 14;

}  // namespace

absl::StatusOr<Learned> LearnFromRepresentation(ExtendedOracle& oracle, const Examples& examples,
                                                const DrawRepresentation& draw,
                                                const Attempt& attempt) {
  const double failure = (1 - attempt.spend.confidence) / 2;
  PRIVSQ_ASSIGN_OR_RETURN(const Representation drawn, draw(attempt.aim / 2, failure));
  Attempt pick = attempt;
  pick.spend.confidence = 1 - failure;
  PRIVSQ_ASSIGN_OR_RETURN(Learned learned,
                          LearnFiniteClass(oracle, examples, drawn.hypotheses, pick));
  learned.promise.floor = drawn.error;
  return learned;
}

DrawRepresentation HashedPoints(std::string column) {
  return [column = Col(std::move(column))](double error, double failure) {
    const int bits =
        static_cast<int>(std::clamp<double>(std::ceil(std::log2(2 / error)), 1, kMostHashBits));
    const double share = std::ldexp(1, -bits);
    const double count = std::ceil(2 / share * std::log(1 / failure));
    // The seeds are public. Only accuracy rests on them.
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    std::mt19937_64 word(seed);
    Representation drawn{.hypotheses = {false}, .error = 2 * share};
    while (drawn.hypotheses.size() <= count) {
      drawn.hypotheses.push_back(Hash(column, {word(), word(), word(), word()}, bits) == 0);
    }
    return drawn;
  };
}

absl::StatusOr<Representation> RepresentationOfLearner(
    const std::function<absl::StatusOr<Expr>()>& run_on_empty_table, double epsilon, double rows,
    double error, double failure) {
  const double runs = std::ceil(2 * std::exp(epsilon * rows) * std::log(1 / failure));
  if (!(runs >= 1 && runs <= limits::kStatistics)) {
    return BadInput("this representation would have ", runs, " hypotheses, and may have from 1 to ",
                    limits::kStatistics);
  }
  Representation drawn{.error = error};
  while (drawn.hypotheses.size() < runs) {
    PRIVSQ_ASSIGN_OR_RETURN(Expr hypothesis, run_on_empty_table());
    drawn.hypotheses.push_back(std::move(hypothesis));
  }
  return drawn;
}

}  // namespace privsq
