#include "client/oracle/run.h"

#include <algorithm>
#include <memory>

#include "client/oracle/derived_oracle.h"
#include "client/oracle/job.h"

namespace privsq {
namespace {

// A call may buy a better size, which moves the later calls' prices a little.
constexpr double kHeadroom = 1.05;

class ReportingOracle final : public DerivedOracle {
 public:
  ReportingOracle(Job& job, Cost price, const RunOptions& options)
      : DerivedOracle(job), job_(job), price_(price), options_(options) {}

  const Dataset& dataset() const override { return job_.dataset(); }

  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override {
    PRIVSQ_RETURN_IF_ERROR(ReportSpent());
    return job_.Query(request);
  }

  absl::StatusOr<SelectReply> Select(const SelectRequest& request) override {
    PRIVSQ_RETURN_IF_ERROR(ReportSpent());
    return SelectOnParent(request);
  }

 private:
  absl::Status ReportSpent() const {
    const double done = price_.loss > 0 ? job_.spent().real_loss() / price_.real_loss() : 0;
    return Report(options_.progress, done, options_.title);
  }

  Job& job_;
  Cost price_;
  const RunOptions& options_;
};

}  // namespace

absl::StatusOr<CloseJobReply> RunAsJob(Oracle& oracle, const Aim& aim, const RunOptions& options,
                                       absl::FunctionRef<absl::StatusOr<Cost>()> price,
                                       absl::FunctionRef<absl::Status(Oracle&)> body) {
  Cost reserved = aim.budget;
  if (!aim.is_budget()) {
    PRIVSQ_ASSIGN_OR_RETURN(const Cost bound, price());
    reserved = Times(bound, kHeadroom);
  }
  if (options.quote_only) {
    PRIVSQ_ASSIGN_OR_RETURN(const Cost remaining, Remaining(oracle));
    return CloseJobReply{reserved, remaining};
  }
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Job> job,
                          Job::Open(oracle, {.title = options.title,
                                             .budget = reserved,
                                             .options = {.request_id = options.run_id}}));
  ReportingOracle reporting(*job, reserved, options);
  PRIVSQ_RETURN_IF_ERROR(body(reporting));
  return job->Close();
}

}  // namespace privsq
