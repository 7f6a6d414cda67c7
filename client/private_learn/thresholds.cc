#include "client/private_learn/thresholds.h"

#include <algorithm>
#include <vector>

namespace privsq {
namespace {

// Of the prefix learner's price, for counting the labels and for the last pick. The points take the
// rest, and all of the delta.
constexpr double kSideShare = 0.04;

// Every threshold that is at most one tie away from one of `points`.
std::vector<Expr> RulesAround(const Expr& x, const std::vector<Value>& points) {
  std::vector<Expr> rules = {false, !IsNull(x)};
  for (const Value& point : points) {
    if (!IsMissing(point)) rules.insert(rules.end(), {x <= point, x<point, x> point, x >= point});
  }
  return rules;
}

absl::StatusOr<Learned> LearnByPrefixes(ExtendedOracle& oracle, const Expr& x,
                                        const Examples& examples, const Attempt& attempt) {
  const Expr labelled = examples.filter && !IsNull(examples.label) && !IsNull(x);
  QuantileRequest points{.value = x,
                         .filter = labelled,
                         .ranks = {0.25, 0.75},
                         .method = QuantileRequest::Method::kPrefix,
                         .spend = attempt.spend,
                         .options = {.validate_only = true}};
  PRIVSQ_ASSIGN_OR_RETURN(const QuantileReply whole, oracle.Quantile(points));
  const Cost price = whole.receipt.cost;
  const Attempt side = attempt.Part(price, kSideShare, 0, 0.1);

  PRIVSQ_ASSIGN_OR_RETURN(
      const QueryReply labels,
      oracle.Query({.statistics = {Count().Where(labelled).By(IsTrue(examples.label))},
                    .spend = side.spend,
                    .options = side.options()}));
  if (!attempt.quote_only) {
    const double no = std::max(labels.answers[0].values[0], 0.0);
    const double yes = std::max(labels.answers[0].values[1], 0.0);
    const double lesser = no + yes > 0 ? std::min(no, yes) / (no + yes) : 0.5;
    points.ranks = {lesser};
    if (1 - lesser > lesser) points.ranks.push_back(1 - lesser);
  }
  points.spend = attempt.Part(price, 1 - 2 * kSideShare, 1, 0.8).spend;
  points.options = attempt.options();
  PRIVSQ_ASSIGN_OR_RETURN(QuantileReply cuts, oracle.Quantile(points));

  // A quote has no points, so it prices as many rules as two would make.
  std::vector<Expr> rules = RulesAround(x, cuts.values);
  if (attempt.quote_only) rules.resize(10, false);
  PRIVSQ_ASSIGN_OR_RETURN(Learned learned, LearnFiniteClass(oracle, examples, rules, side));
  learned.promise.cost = price;
  // The rank p * n is off by (1 - p) times one count's noise and p times the other's, over the
  // noisy total. That is within twice their margin once the labels are four margins or more.
  learned.promise.margin += cuts.margin + 2 * labels.answers[0].margin;
  return learned;
}

}  // namespace

Method ExponentialThreshold(const std::string& column, const Examples& examples) {
  const auto run = [=](ExtendedOracle& oracle, const Attempt& attempt) -> absl::StatusOr<Learned> {
    PRIVSQ_ASSIGN_OR_RETURN(
        const SelectReply reply,
        oracle.Select({.values = {{column, examples.Votes(), ValueCandidates::Rows::kEitherSide}},
                       .spend = attempt.spend,
                       .options = attempt.options()}));
    Learned learned{{reply.receipt.cost, reply.receipt.remaining, reply.margin}};
    if (!reply.picks.empty()) {
      const Pick& pick = reply.picks[0];
      learned.rule = pick.cell == 0 ? Col(column) <= pick.value : Col(column) > pick.value;
    }
    return learned;
  };
  return {
      .name = "exponential", .title = "the exponential mechanism among all thresholds", .run = run};
}

Method PrefixThreshold(const std::string& column, const Examples& examples) {
  const auto run = [=](ExtendedOracle& oracle, const Attempt& attempt) {
    return LearnByPrefixes(oracle, Col(column), examples, attempt);
  };
  return {.name = "prefix",
          .title = "an interior point of the rows nearest the threshold, by common prefixes",
          .agnostic = false,
          .needs_delta = true,
          .several_calls = true,
          .run = run};
}

}  // namespace privsq
