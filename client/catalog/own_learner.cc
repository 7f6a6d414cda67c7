#include "client/catalog/own_learner.h"

#include "client/learn/setup.h"
#include "client/oracle/run.h"
#include "client/private_learn/private_learn.h"
#include "common/model/program.h"

namespace privsq {

absl::StatusOr<LearnResult> LearnWith(Oracle& oracle, const LearnRequest& request,
                                      const Learner& learner) {
  if (request.semi_supervised) {
    return LearnSemiSupervised(oracle, request, [&](Oracle& view, const LearnRequest& inner) {
      return LearnWith(view, inner, learner);
    });
  }
  const Dataset& dataset = oracle.dataset();
  PRIVSQ_ASSIGN_OR_RETURN(Model model, StartModel(dataset, request));
  PRIVSQ_ASSIGN_OR_RETURN(const Aim aim, Aim::Of(request.spend, dataset.guarantee, request.alpha));
  const Expr label = If(request.filter, request.label, Value());
  Hypothesis found;
  const auto run = [&](Oracle& job) -> absl::Status {
    PRIVSQ_ASSIGN_OR_RETURN(found, learner.Learn(job, label, aim));
    return Within("the learner's result",
                  Program(model.schema).AddCondition(found.condition).status());
  };
  const RunOptions options{
      absl::StrCat("learn ", request.learner, " of ", ToString(request.label, 100)),
      request.quote_only, "", request.progress};
  PRIVSQ_ASSIGN_OR_RETURN(
      const CloseJobReply paid,
      RunAsJob(oracle, aim, options, [&] { return learner.Price(oracle, label, aim); }, run));
  LearnResult result{.cost = paid.cost, .remaining = paid.remaining};
  if (request.quote_only) return result;
  model.outputs = {IsTrue(found.condition)};
  model.rule = found.rule.empty() ? ToString(found.condition) : found.rule;
  if (found.excess < 1) model.excess_error = found.excess;
  result.model = std::move(model);
  return result;
}

}  // namespace privsq
