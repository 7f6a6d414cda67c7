// Adaptive feature selection overfits a plain holdout, and not a reusable one.
//
// The tables are generated, and their labels are coin tosses, so no classifier is right more than
// half the time. The analyst keeps the features that seem to predict the label on both the training
// set and the holdout, lets them vote, and then asks the holdout how accurate the vote is.
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include "client/oracle/table_oracle.h"
#include "client/private_learn/reusable_holdout.h"

namespace privsq {
namespace {

constexpr int kRows = 4000;
constexpr int kFeatures = 4000;

Expr Feature(int i) { return Col(absl::StrCat("x", i)); }

absl::StatusOr<Table> CoinTosses(uint64_t seed) {
  std::mt19937_64 word(seed);
  Schema schema;
  std::vector<Cells> columns(kFeatures + 1);
  for (int i = 0; i <= kFeatures; ++i) {
    const std::string name = i < kFeatures ? absl::StrCat("x", i) : "label";
    schema.fields.push_back({.name = name, .type = Type::kBoolean, .required = true});
    for (int row = 0; row < kRows; ++row)
      columns[i].ranks.push_back(static_cast<int64_t>(word() & 1));
  }
  return Table::FromColumns(schema, columns);
}

// How often each guess is the label.
absl::StatusOr<std::vector<double>> Accuracies(Oracle& oracle, const std::vector<Expr>& guesses) {
  QueryRequest request{.spend = Spend::Tolerance(0.01), .as_shares = true};
  for (const Expr& guess : guesses)
    request.statistics.push_back(Count().Where(guess == Col("label")));
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply reply, oracle.Query(request));
  std::vector<double> accuracies;
  for (const Answer& answer : reply.answers) accuracies.push_back(answer.values[0]);
  return accuracies;
}

absl::Status Analyse(const char* title, Oracle& training, Oracle& holdout, Oracle& fresh) {
  std::vector<Expr> features;
  for (int i = 0; i < kFeatures; ++i) features.push_back(Feature(i));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<double> trained, Accuracies(training, features));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<double> checked, Accuracies(holdout, features));

  const double deviation = 0.5 / std::sqrt(kRows);
  std::vector<Expr> votes;
  for (int i = 0; i < kFeatures; ++i) {
    if (std::min(trained[i], checked[i]) > 0.5 + deviation) votes.push_back(features[i]);
    if (std::max(trained[i], checked[i]) < 0.5 - deviation) votes.push_back(!features[i]);
  }
  const Expr majority = 2 * Total(votes) > votes.size();
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<double> claimed, Accuracies(holdout, {majority}));
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<double> real, Accuracies(fresh, {majority}));
  std::printf("%-9s %8zu %13.3f %10.3f\n", title, votes.size(), claimed[0], real[0]);
  return absl::OkStatus();
}

absl::Status Compare() {
  PRIVSQ_ASSIGN_OR_RETURN(const Table first, CoinTosses(1));
  PRIVSQ_ASSIGN_OR_RETURN(const Table second, CoinTosses(2));
  PRIVSQ_ASSIGN_OR_RETURN(const Table third, CoinTosses(3));
  TableOracle training(first);
  TableOracle holdout(second);
  TableOracle fresh(third);
  ReusableHoldout reusable(training, holdout, {.seed = 4});
  std::printf("holdout   features  its accuracy  on fresh\n");
  PRIVSQ_RETURN_IF_ERROR(Analyse("plain", training, holdout, fresh));
  return Analyse("reusable", training, reusable, fresh);
}

}  // namespace
}  // namespace privsq

int main() {
  const absl::Status status = privsq::Compare();
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return privsq::ExitStatus(status);
}
