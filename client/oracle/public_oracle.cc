#include "client/oracle/public_oracle.h"

#include <utility>

#include "client/oracle/candidates.h"
#include "common/model/program.h"

namespace privsq {

PublicOracle::PublicOracle(std::string name, const Schema& schema, double rows,
                           const Guarantee& guarantee)
    : dataset_{.name = std::move(name),
               .schema = schema,
               .guarantee = guarantee,
               .size = {.rows = rows}} {}

Receipt PublicOracle::FreeReceipt() const {
  return {.remaining = dataset_.guarantee.Cap(),
          .size = dataset_.size,
          .data_version = dataset_.version,
          .strategy = "exact"};
}

absl::StatusOr<QueryReply> PublicOracle::Query(const QueryRequest& request) {
  PRIVSQ_RETURN_IF_ERROR(request.spend.Validate());
  QueryReply reply{.answers = std::vector<Answer>(request.statistics.size()),
                   .receipt = FreeReceipt()};
  if (request.options.validate_only) {
    PRIVSQ_RETURN_IF_ERROR(Program(dataset_.schema).AddStatistics(request.statistics).status());
    return reply;
  }
  PRIVSQ_ASSIGN_OR_RETURN(std::vector<std::vector<double>> sums, Sums(request.statistics));
  for (size_t i = 0; i < sums.size(); ++i) {
    if (request.as_shares && dataset_.size.rows > 0) {
      for (double& sum : sums[i]) sum /= dataset_.size.rows;
    }
    reply.answers[i].values = std::move(sums[i]);
  }
  return reply;
}

absl::StatusOr<SelectReply> PublicOracle::Select(const SelectRequest& request) {
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply sums,
                          Query({.statistics = StatisticsOf(request.candidates),
                                 .spend = request.spend,
                                 .options = {.validate_only = request.options.validate_only}}));
  SelectReply reply{.receipt = FreeReceipt()};
  if (!request.options.validate_only) {
    PRIVSQ_ASSIGN_OR_RETURN(reply.picks,
                            BestCandidates(request.candidates, sums.answers, 1, request.picks));
  }
  return reply;
}

absl::StatusOr<OpenJobReply> PublicOracle::OpenJob(const OpenJobRequest& request) {
  if (request.view) return BadInput("a relabelled view needs a curator's server");
  return OpenJobReply{.receipt = FreeReceipt()};
}

absl::StatusOr<CloseJobReply> PublicOracle::CloseJob(const std::string& /*job*/) {
  return CloseJobReply{.remaining = FreeReceipt().remaining};
}

}  // namespace privsq
