#include "client/private_learn/method.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace privsq {

Statistic Examples::Votes() const { return Sum(2 * label - 1).Where(filter); }

double Promise::ErrorAt(double rows) const { return rows > 0 ? floor + margin / rows : INFINITY; }

double Promise::RowsFor(double error) const {
  return error > floor ? std::ceil(margin / (error - floor)) : INFINITY;
}

Attempt Attempt::Part(const Cost& whole, double share, double delta_share,
                      double failure_share) const {
  // An oracle on a public table charges nothing, and takes any budget.
  const Spend part =
      whole.loss == 0 ? spend
                      : Spend::Exactly({whole.Share(share).loss, whole.Share(delta_share).delta});
  return {part.WithConfidence(1 - (1 - spend.confidence) * failure_share), aim, quote_only};
}

absl::StatusOr<Learned> LearnFiniteClass(ExtendedOracle& oracle, const Examples& examples,
                                         const std::vector<Expr>& hypotheses,
                                         const Attempt& attempt) {
  SelectRequest request{.spend = attempt.spend, .options = attempt.options()};
  const Statistic votes = examples.Votes();
  for (const Expr& hypothesis : hypotheses) request.candidates.push_back({votes.Where(hypothesis)});
  PRIVSQ_ASSIGN_OR_RETURN(const SelectReply reply, oracle.Select(request));
  Learned learned{{reply.receipt.cost, reply.receipt.remaining, reply.margin}};
  if (!attempt.quote_only) learned.rule = hypotheses[reply.picks[0].index];
  return learned;
}

Method BestOf(std::vector<Method> on_each_column, const Examples& examples) {
  if (on_each_column.size() == 1) return std::move(on_each_column[0]);
  Method best = on_each_column[0];
  best.several_calls = true;
  best.run = [methods = std::move(on_each_column), examples](
                 ExtendedOracle& oracle, const Attempt& attempt) -> absl::StatusOr<Learned> {
    PRIVSQ_ASSIGN_OR_RETURN(const Learned whole, methods[0].run(oracle, attempt.AsQuote()));
    const Cost price = whole.promise.cost;
    const auto columns = static_cast<double>(methods.size());
    // The last pick is one more call, among few rules. Only the best column's run has to succeed.
    const double share = 1 / (columns + 0.5);
    Promise worst;
    std::vector<Expr> rules;
    for (const Method& method : methods) {
      PRIVSQ_ASSIGN_OR_RETURN(const Learned one,
                              method.run(oracle, attempt.Part(price, share, 1 / columns, 0.5)));
      worst.margin = std::max(worst.margin, one.promise.margin);
      worst.floor = std::max(worst.floor, one.promise.floor);
      rules.push_back(one.rule);
    }
    PRIVSQ_ASSIGN_OR_RETURN(Learned last, LearnFiniteClass(oracle, examples, rules,
                                                           attempt.Part(price, share / 2, 0, 0.5)));
    last.promise = {price, last.promise.remaining, worst.margin + last.promise.margin, worst.floor};
    return last;
  };
  return best;
}

}  // namespace privsq
