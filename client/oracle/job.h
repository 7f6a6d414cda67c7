// A run of several calls under one price.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/oracle/oracle.h"

namespace privsq {

// An oracle that pays from a budget reserved up front, so a run cannot stop halfway for lack of it,
// and is one line in the history. Where `parent` has only Query, or is itself a job, nothing is
// reserved, and calls pass through and are added up. So every algorithm can open one.
class Job final : public ExtendedOracle {
 public:
  // With `request.options.request_id` set, the job is resumable: its n-th spending call takes an id
  // made from that and n. Opening it again and repeating the same calls replays their answers,
  // free.
  static absl::StatusOr<std::unique_ptr<Job>> Open(Oracle& parent, const OpenJobRequest& request);
  static absl::StatusOr<std::unique_ptr<Job>> Open(Oracle& parent, std::string title, Cost budget);

  // Closes the job, unless it is resumable.
  ~Job() override;

  // Returns the unspent budget, and reports what the run cost.
  absl::StatusOr<CloseJobReply> Close();

  // The view's, if the job has one.
  const Dataset& dataset() const override;
  // Null if the parent has only Query.
  ExtendedOracle* extended() override;
  // The total of this job's receipts.
  Cost spent() const { return spent_; }

  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override;
  absl::StatusOr<SelectReply> Select(const SelectRequest& request) override;
  absl::StatusOr<QuantileReply> Quantile(const QuantileRequest& request) override;
  absl::StatusOr<FrequentReply> Frequent(const FrequentRequest& request) override;
  absl::StatusOr<OpenJobReply> OpenJob(const OpenJobRequest& request) override;
  absl::StatusOr<CloseJobReply> CloseJob(const std::string& job) override;

 private:
  Job(Oracle& parent, OpenJobReply opened, std::string resume_id);

  template <typename Target, typename Request, typename Reply>
  absl::StatusOr<Reply> Forward(Target* target,
                                absl::StatusOr<Reply> (Target::*call)(const Request&),
                                Request request);

  Oracle& parent_;
  OpenJobReply opened_;  // With no `job` if nothing is reserved.
  std::string resume_id_;
  int64_t calls_ = 0;
  Cost spent_;
  Cost remaining_;
  bool closed_ = false;
};

// What the caller has left: the `remaining` of a free quote.
absl::StatusOr<Cost> Remaining(Oracle& oracle);

}  // namespace privsq
