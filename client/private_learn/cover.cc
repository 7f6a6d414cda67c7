#include "client/private_learn/cover.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "common/scan/scan.h"

namespace privsq {
namespace {

using RulesAt = std::vector<Expr> (*)(const Expr& x, const Value& value);

absl::StatusOr<std::vector<Value>> SortedValues(const Field& field, const Table& points) {
  const absl::StatusOr<int> column = points.schema().Find(field.name);
  if (!column.ok()) return Within("the public points", column.status());
  if (points.schema().fields[*column].type != field.type) {
    return BadInput("in the public points, \"", field.name, "\" must be of type ",
                    TypeName(field.type));
  }
  std::vector<Value> values;
  for (int64_t row = 0; row < points.rows(); ++row) {
    Value value = points.At(row, *column);
    if (!IsMissing(value) && (!field.listed() || field.RankOf(value)))
      values.push_back(std::move(value));
  }
  if (values.empty()) return BadInput("the public points have no value of \"", field.name, "\"");
  std::sort(values.begin(), values.end());
  return values;
}

absl::StatusOr<Method> Covered(const Field& field, const Examples& examples, const Table& points,
                               RulesAt rules_at) {
  PRIVSQ_ASSIGN_OR_RETURN(std::vector<Value> sorted, SortedValues(field, points));
  const auto run = [x = Col(field.name), sorted = std::move(sorted), examples, rules_at](
                       ExtendedOracle& oracle, const Attempt& attempt) -> absl::StatusOr<Learned> {
    // More points than the aim can use would only lengthen the list.
    const auto size = static_cast<double>(sorted.size());
    const auto stride = static_cast<size_t>(std::max(size * attempt.aim / 8, 1.0));
    std::vector<Expr> rules = {false, !IsNull(x)};
    for (size_t i = stride - 1; i < sorted.size(); i += stride) {
      if (i >= stride && sorted[i] == sorted[i - stride]) continue;
      for (Expr& rule : rules_at(x, sorted[i])) rules.push_back(std::move(rule));
    }
    const double failure = (1 - attempt.spend.confidence) / 3;
    Attempt pick = attempt;
    pick.spend.confidence = 1 - failure;
    PRIVSQ_ASSIGN_OR_RETURN(Learned learned, LearnFiniteClass(oracle, examples, rules, pick));
    // Some rule differs from the population's best concept on a stretch with fewer than `stride`
    // public points. By Chernoff's bound, that stretch holds at most `share` of the population. By
    // Bernstein's, it then holds at most 1.5 * share * n + 4 / 3 * surprise of the table's n rows.
    const double surprise = std::log(1 / failure);
    const auto others = static_cast<double>(stride - 1);
    const double share = (others + surprise + std::sqrt(surprise * (surprise + 2 * others))) / size;
    learned.promise.floor = 1.5 * share;
    learned.promise.margin += 4 * surprise / 3;
    return learned;
  };
  return Method{.name = "cover",
                .title =
                    "the exponential mechanism on a cover of the public points, which must be "
                    "drawn like the table's rows",
                .against_population = true,
                .run = run};
}

}  // namespace

absl::StatusOr<std::vector<Expr>> CoverOf(const std::vector<Expr>& hypotheses,
                                          const Table& points) {
  Program program(points.schema());
  absl::flat_hash_set<std::vector<uint8_t>> labellings;
  std::vector<Expr> cover;
  for (const Expr& hypothesis : hypotheses) {
    PRIVSQ_ASSIGN_OR_RETURN(const NodeId node, program.AddCondition(hypothesis));
    if (labellings.insert(EvaluateCondition(points, program, node)).second)
      cover.push_back(hypothesis);
  }
  return cover;
}

absl::StatusOr<Method> CoveredPoint(const Field& field, const Examples& examples,
                                    const Table& points) {
  return Covered(field, examples, points,
                 [](const Expr& x, const Value& value) { return std::vector{x == value}; });
}

absl::StatusOr<Method> CoveredThreshold(const Field& field, const Examples& examples,
                                        const Table& points) {
  return Covered(field, examples, points, [](const Expr& x, const Value& value) {
    return std::vector{x <= value, x > value};
  });
}

}  // namespace privsq
