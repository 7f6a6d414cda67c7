#include "client/private_learn/points.h"

#include "client/private_learn/representation.h"

namespace privsq {

Method ProperPoint(const std::string& column, const Examples& examples) {
  const auto run = [=](ExtendedOracle& oracle, const Attempt& attempt) -> absl::StatusOr<Learned> {
    PRIVSQ_ASSIGN_OR_RETURN(const SelectReply reply,
                            oracle.Select({.values = {{column, examples.Votes()}},
                                           .spend = attempt.spend,
                                           .options = attempt.options()}));
    Learned learned{{reply.receipt.cost, reply.receipt.remaining, reply.margin}};
    if (!reply.picks.empty()) learned.rule = Col(column) == reply.picks[0].value;
    return learned;
  };
  return {.name = "proper", .title = "the exponential mechanism among all values", .run = run};
}

Method ImproperPoint(const std::string& column, const Examples& examples) {
  const auto run = [=](ExtendedOracle& oracle, const Attempt& attempt) {
    return LearnFromRepresentation(oracle, examples, HashedPoints(column), attempt);
  };
  return {.name = "improper",
          .title = "the exponential mechanism among random hash rules, which do not name the point",
          .run = run};
}

Method StablePoint(const std::string& column, const Examples& examples) {
  const auto run = [=](ExtendedOracle& oracle, const Attempt& attempt) -> absl::StatusOr<Learned> {
    PRIVSQ_ASSIGN_OR_RETURN(
        const FrequentReply reply,
        oracle.Frequent({.column = column,
                         .filter = examples.Votes().Where(examples.label).filter,
                         .mode = FrequentRequest::Mode::kWinner,
                         .spend = attempt.spend,
                         .options = attempt.options()}));
    Learned learned{{reply.receipt.cost, reply.receipt.remaining, reply.threshold + reply.margin}};
    if (!reply.values.empty()) learned.rule = Col(column) == reply.values[0];
    return learned;
  };
  return {.name = "stable",
          .title = "the commonest value among the true labels, if it clearly leads",
          .agnostic = false,
          .needs_delta = true,
          .run = run};
}

}  // namespace privsq
