#include "tests/support/vault_oracle/vault_oracle.h"

#include <utility>

#include "server/vault/frequent_mechanism.h"
#include "server/vault/quantile_mechanism.h"
#include "server/vault/query_mechanism.h"
#include "server/vault/select_mechanism.h"

namespace privsq::testing {

VaultOracle::VaultOracle(Table table, const Guarantee& guarantee, uint64_t seed)
    : table_(std::move(table)),
      dataset_{.name = "test",
               .schema = table_.schema(),
               .guarantee = guarantee,
               .size = {.rows = static_cast<double>(table_.rows()), .scale = 0.01}},
      random_(seed) {}

template <typename Plan, typename Reply, typename Request>
absl::StatusOr<Reply> VaultOracle::Answer(absl::StatusOr<Reply> (*run)(const Plan&, const Table&,
                                                                       Random&),
                                          const Request& request) {
  const bool in_job = !request.options.job.empty();
  const bool on_view = in_job && view_;
  PRIVSQ_ASSIGN_OR_RETURN(const Plan plan,
                          Plan::Create(on_view ? view_->dataset : dataset_, request));
  Reply reply = plan.Quote();
  if (!request.options.validate_only) {
    if (in_job && !plan.cost().FitsIn(left_in_job_)) return NotEnoughBudget("the job is spent");
    if (in_job) left_in_job_ = left_in_job_ - plan.cost();
    if (!on_view) spent_ += plan.cost();
    PRIVSQ_ASSIGN_OR_RETURN(reply, run(plan, on_view ? view_->table : table_, random_));
  }
  reply.receipt.remaining = in_job ? left_in_job_ : dataset_.guarantee.Cap();
  return reply;
}

absl::StatusOr<QueryReply> VaultOracle::Query(const QueryRequest& request) {
  return Answer(RunQuery, request);
}

absl::StatusOr<SelectReply> VaultOracle::Select(const SelectRequest& request) {
  return Answer(RunSelect, request);
}

absl::StatusOr<QuantileReply> VaultOracle::Quantile(const QuantileRequest& request) {
  return Answer(RunQuantile, request);
}

absl::StatusOr<FrequentReply> VaultOracle::Frequent(const FrequentRequest& request) {
  return Answer(RunFrequent, request);
}

absl::StatusOr<OpenJobReply> VaultOracle::OpenJob(const OpenJobRequest& request) {
  OpenJobReply reply{.receipt = {.cost = request.budget}};
  spent_before_job_ = spent_;
  left_in_job_ = request.budget;
  if (request.view) {
    PRIVSQ_ASSIGN_OR_RETURN(const ViewPlan plan, ViewPlan::Create(dataset_, request));
    reply = plan.Quote();
    if (request.options.validate_only) return reply;
    PRIVSQ_ASSIGN_OR_RETURN(view_, RunView(plan, table_, random_));
    spent_ += plan.cost();
    left_in_job_ = view_->budget;
    reply.view = view_->dataset;
  }
  reply.job = "job";
  return reply;
}

absl::StatusOr<CloseJobReply> VaultOracle::CloseJob(const std::string& /*job*/) {
  view_.reset();
  return CloseJobReply{.cost = spent_ - spent_before_job_};
}

}  // namespace privsq::testing
