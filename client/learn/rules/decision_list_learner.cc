#include "client/learn/rules/decision_list_learner.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "common/model/program.h"

namespace privsq {
namespace {

struct Rule {
  Expr literal;
  bool label;
};

// How a run divides its aim.
class Schedule {
 public:
  Schedule(const Dataset& dataset, const Aim& aim, size_t tests)
      : aim_(aim), rounds_(static_cast<int>(tests) + 1) {
    if (!exhaustive())
      rounds_ = std::min(rounds_, std::clamp(AffordableRounds(dataset, aim) / 4, 3, 24));
  }

  bool exhaustive() const { return aim_.kind == Aim::Kind::kAccuracy; }
  int rounds() const { return rounds_; }

  int64_t Penalty(int round) const {
    if (exhaustive()) return static_cast<int64_t>(std::ceil(4 / aim_.amount));
    const double done = rounds_ > 1 ? static_cast<double>(round) / (rounds_ - 1) : 1;
    return std::llround(std::pow(12.0, 1 - done));
  }
  Aim Choice(int round) const {
    return aim_.Part(0.75 / rounds_, static_cast<double>(Penalty(round)) / (4 * rounds_));
  }
  Aim Check() const { return aim_.Part(0.2 / rounds_, 1.0 / 16); }
  Aim Last() const { return aim_.Part(0.05, 1.0 / 16); }

 private:
  Aim aim_;
  int rounds_;
};

Expr Merit(const Expr& label, bool predicted, int64_t penalty) {
  return If(IsNull(label), Value(), If(predicted ? label : !label, 1, -penalty));
}

// Missing where no rule applies, unless there is an `otherwise`.
Expr Verdict(const std::vector<Rule>& rules, const Expr& otherwise) {
  std::vector<Expr> choices;
  for (const Rule& rule : rules) choices.push_back(If(rule.literal, rule.label, Value()));
  choices.push_back(otherwise);
  return choices.size() == 1 ? otherwise : Coalesce(std::move(choices));
}

std::string InWords(const std::vector<Rule>& rules, bool otherwise) {
  std::string text;
  for (const Rule& rule : rules) {
    absl::StrAppend(&text, text.empty() ? "if " : "else if ", ToString(rule.literal), " then ",
                    rule.label ? "true" : "false", "\n");
  }
  return absl::StrCat(text, rules.empty() ? "" : "else ", otherwise ? "true" : "false");
}

// The tests that the schema allows to go either way on the rows that pass `rest`.
absl::StatusOr<std::vector<const ColumnTest*>> OpenTests(const Schema& schema, const Expr& rest,
                                                         const std::vector<ColumnTest>& tests) {
  Program program(schema);
  PRIVSQ_ASSIGN_OR_RETURN(const NodeId rows, program.AddCondition(rest));
  std::vector<const ColumnTest*> open;
  for (const ColumnTest& test : tests) {
    PRIVSQ_ASSIGN_OR_RETURN(const NodeId yes, program.AddCondition(test.yes));
    const NodeId both = program.And({rows, yes});
    if (both != kFalseNode && both != rows) open.push_back(&test);
  }
  return open;
}

// Ends the list with the commoner label of the `rest`, and measures its error.
absl::StatusOr<Hypothesis> Finish(Oracle& oracle, const Expr& label, std::vector<Rule> rules,
                                  const Expr& rest, const Aim& aim) {
  const Expr wrong = Verdict(rules, label) != label;
  PRIVSQ_ASSIGN_OR_RETURN(
      const std::vector<Answer> shares,
      AskShares(oracle, {ByLabel(Count().Where(rest), label), Count().Where(wrong)}, aim));
  const bool otherwise = shares[0].values[1] > shares[0].values[0];
  const double error = shares[0].values[otherwise ? 0 : 1] + shares[0].margin +
                       shares[1].values[0] + shares[1].margin;
  while (!rules.empty() && rules.back().label == otherwise) rules.pop_back();
  return Hypothesis{.condition = Verdict(rules, otherwise),
                    .excess = std::clamp(error, 0.0, 1.0),
                    .rule = InWords(rules, otherwise)};
}

}  // namespace

absl::StatusOr<Hypothesis> DecisionListLearner::Learn(Oracle& oracle, const Expr& label,
                                                      const Aim& aim) const {
  const Schedule schedule(oracle.dataset(), aim, tests_.size());
  std::vector<Rule> rules;
  std::vector<Expr> uncovered;
  for (int round = 0; round < schedule.rounds(); ++round) {
    const Expr rest = All(uncovered);
    PRIVSQ_ASSIGN_OR_RETURN(const std::vector<const ColumnTest*> open,
                            OpenTests(oracle.dataset().schema, rest, tests_));
    // For each label: the rule that covers all the rest, and then both literals of each test.
    const int64_t penalty = schedule.Penalty(round);
    std::vector<Candidates> candidates;
    for (const bool predicted : {false, true}) {
      const Statistic merit{Merit(label, predicted, penalty), rest};
      candidates.push_back({merit});
      for (const ColumnTest* test : open) candidates.push_back({merit.By(test->key)});
    }
    PRIVSQ_ASSIGN_OR_RETURN(const Chosen best,
                            Choose(oracle, std::move(candidates), schedule.Choice(round)));
    const size_t place = best.index % (open.size() + 1);
    if (place == 0) {
      if (schedule.exhaustive()) break;
      continue;
    }
    const ColumnTest& test = *open[place - 1];
    const bool holds = best.cell == 1;
    const bool predicted = best.index > open.size();

    PRIVSQ_ASSIGN_OR_RETURN(
        const std::vector<Answer> check,
        AskShares(oracle, {ByLabel(Count().Where(rest).By(test.key), label)}, schedule.Check()));
    const double* covered = &check[0].values[holds ? 2 : 0];
    const double* left = &check[0].values[holds ? 0 : 2];
    const double noise = check[0].noise_scale;
    // With few rounds, a rule is kept only if it clearly does good.
    if (!schedule.exhaustive() && covered[predicted] - covered[!predicted] <= 2 * noise) continue;
    rules.push_back({test.literal(holds), predicted});
    uncovered.push_back(test.literal(!holds));
    if (std::min(left[0], left[1]) <= (schedule.exhaustive() ? aim.amount / 8 : 0)) break;
  }
  return Finish(oracle, label, std::move(rules), All(uncovered), schedule.Last());
}

absl::StatusOr<Cost> DecisionListLearner::Price(Oracle& oracle, const Expr& label,
                                                const Aim& aim) const {
  if (aim.is_budget()) return aim.budget;
  const Schedule schedule(oracle.dataset(), aim, tests_.size());
  const Key& key = tests_.at(0).key;
  // With a penalty of 1, a row moves the two labels' scores furthest apart for their range.
  const int round = schedule.rounds() - 1;
  const Candidates sample{Sum(Merit(label, true, schedule.Penalty(round))).By(key)};
  PRIVSQ_ASSIGN_OR_RETURN(
      const Cost choice,
      PriceOfChoice(oracle, sample, 2.0 * (tests_.size() + 1), schedule.Choice(round)));
  const Statistic table = ByLabel(Count().By(key), label);
  PRIVSQ_ASSIGN_OR_RETURN(const Cost check, PriceOfShares(oracle, {table}, schedule.Check()));
  PRIVSQ_ASSIGN_OR_RETURN(const Cost last,
                          PriceOfShares(oracle, {table}, schedule.Last().Part(0.5)));
  // The sample has one value, and a real choice has two, which doubles the range that Select pays
  // for and so at most quadruples its price. The last step asks for two statistics.
  return Times(Times(Times(choice, 4) + check, schedule.rounds()) + Times(last, 4), 1);
}

}  // namespace privsq
