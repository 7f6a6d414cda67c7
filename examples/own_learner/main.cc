// A statistical-query learner of one's own: `own_learner PROFILE LABEL COLUMN`.
//
// It finds the set of a column's values that best predicts the label. One query asks, for each
// value, how many more of its rows are labelled true than false.

#include <iostream>

#include "client/catalog/own_learner.h"
#include "client/learn/evaluate.h"
#include "client/remote/remote_oracle.h"
#include "client/sql/expression.h"
#include "common/model/program.h"

namespace privsq {
namespace {

class MajorityByValue final : public Learner {
 public:
  explicit MajorityByValue(Expr column) : column_(std::move(column)) {}

  absl::StatusOr<Hypothesis> Learn(Oracle& oracle, const Expr& label,
                                   const Aim& aim) const override {
    PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Value> values,
                            GroupLabels(oracle.dataset().schema, column_));
    const Statistic lead = Sum(2 * label - 1).By(column_);
    PRIVSQ_ASSIGN_OR_RETURN(const QueryReply reply,
                            oracle.Query({.statistics = {lead}, .spend = aim.ToSpend()}));
    std::vector<Value> chosen;
    for (size_t i = 0; i < values.size(); ++i) {
      if (reply.answers[0].values[i] > 0 && !IsMissing(values[i])) chosen.push_back(values[i]);
    }
    return Hypothesis{.condition = In(column_, chosen)};
  }

 private:
  Expr column_;
};

absl::Status Run(const std::filesystem::path& profile, const char* label_sql, const char* column) {
  PRIVSQ_ASSIGN_OR_RETURN(const auto oracle, RemoteOracle::Connect(profile));
  PRIVSQ_ASSIGN_OR_RETURN(const Expr label, ParseSqlCondition(oracle->dataset().schema, label_sql));
  const LearnRequest request{
      .learner = "majority by value", .label = label, .spend = Spend::Epsilon(0.2)};
  PRIVSQ_ASSIGN_OR_RETURN(const LearnResult result,
                          LearnWith(*oracle, request, MajorityByValue(Col(column))));
  PRIVSQ_ASSIGN_OR_RETURN(const Evaluation score,
                          Evaluate(*oracle, *result.model, {.spend = Spend::Epsilon(0.2)}));
  std::cout << "rule: " << result.model->rule << "\naccuracy: " << score.accuracy->value << '\n';
  return absl::OkStatus();
}

}  // namespace
}  // namespace privsq

int main(int argc, char** argv) {
  const absl::Status status = argc == 4
                                  ? privsq::Run(argv[1], argv[2], argv[3])
                                  : privsq::BadInput("usage: own_learner PROFILE LABEL COLUMN");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return privsq::ExitStatus(status);
}
