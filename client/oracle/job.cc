#include "client/oracle/job.h"

#include <utility>

namespace privsq {

absl::StatusOr<std::unique_ptr<Job>> Job::Open(Oracle& parent, const OpenJobRequest& request) {
  OpenJobReply opened;
  if (ExtendedOracle* extended = parent.extended()) {
    PRIVSQ_ASSIGN_OR_RETURN(opened, extended->OpenJob(request));
  } else if (request.view) {
    return BadInput("a relabelled view needs a curator's server");
  }
  return std::unique_ptr<Job>(new Job(parent, std::move(opened), request.options.request_id));
}

absl::StatusOr<std::unique_ptr<Job>> Job::Open(Oracle& parent, std::string title, Cost budget) {
  return Open(parent, {.title = std::move(title), .budget = budget});
}

Job::Job(Oracle& parent, OpenJobReply opened, std::string resume_id)
    : parent_(parent),
      opened_(std::move(opened)),
      resume_id_(std::move(resume_id)),
      remaining_(opened_.receipt.remaining) {}

Job::~Job() {
  // If this fails, the reservation still returns when it expires.
  if (!closed_ && resume_id_.empty()) Close().IgnoreError();
}

absl::StatusOr<CloseJobReply> Job::Close() {
  closed_ = true;
  if (opened_.job.empty()) return CloseJobReply{spent_, remaining_};
  return parent_.extended()->CloseJob(opened_.job);
}

const Dataset& Job::dataset() const { return opened_.view ? *opened_.view : parent_.dataset(); }

ExtendedOracle* Job::extended() { return parent_.extended() == nullptr ? nullptr : this; }

template <typename Target, typename Request, typename Reply>
absl::StatusOr<Reply> Job::Forward(Target* target,
                                   absl::StatusOr<Reply> (Target::*call)(const Request&),
                                   Request request) {
  if (target == nullptr) return absl::UnimplementedError("this oracle answers only Query");
  CallOptions& options = request.options;
  if (!opened_.job.empty()) options.job = opened_.job;
  const bool spends = !options.validate_only;
  if (spends && !resume_id_.empty() && options.request_id.empty()) {
    options.request_id = absl::StrCat(resume_id_, "/", calls_++);
  }
  absl::StatusOr<Reply> reply = (target->*call)(request);
  if (reply.ok() && spends) {
    spent_ += reply->receipt.cost;
    remaining_ = reply->receipt.remaining;
  }
  return reply;
}

absl::StatusOr<QueryReply> Job::Query(const QueryRequest& request) {
  return Forward(&parent_, &Oracle::Query, request);
}

absl::StatusOr<SelectReply> Job::Select(const SelectRequest& request) {
  return Forward(parent_.extended(), &ExtendedOracle::Select, request);
}

absl::StatusOr<QuantileReply> Job::Quantile(const QuantileRequest& request) {
  return Forward(parent_.extended(), &ExtendedOracle::Quantile, request);
}

absl::StatusOr<FrequentReply> Job::Frequent(const FrequentRequest& request) {
  return Forward(parent_.extended(), &ExtendedOracle::Frequent, request);
}

absl::StatusOr<OpenJobReply> Job::OpenJob(const OpenJobRequest& request) {
  if (request.view) return BadInput("a relabelled view cannot be opened inside another job");
  return OpenJobReply{.receipt = {.cost = request.budget, .remaining = remaining_}};
}

absl::StatusOr<CloseJobReply> Job::CloseJob(const std::string& job) {
  return BadInput("no job \"", job, "\" was opened inside this one");
}

absl::StatusOr<Cost> Remaining(Oracle& oracle) {
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply quote,
                          oracle.Query({.statistics = {Count()},
                                        .spend = Spend::Exactly({.loss = kLossUnits / 1000}),
                                        .options = {.validate_only = true}}));
  return quote.receipt.remaining;
}

}  // namespace privsq
