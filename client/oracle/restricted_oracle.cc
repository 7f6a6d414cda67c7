#include "client/oracle/restricted_oracle.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace privsq {

RestrictedOracle::RestrictedOracle(Oracle& parent, Expr condition, const Answer& share)
    : DerivedOracle(parent), condition_(std::move(condition)), dataset_(parent.dataset()) {
  SetShare(share);
}

void RestrictedOracle::SetShare(const Answer& share) {
  share_ = std::max(share.values.at(0), 1e-12);
  share_margin_ = share.margin;
  const NoisySize& whole = parent().dataset().size;
  dataset_.size = {share_ * whole.rows, std::hypot(share.noise_scale * whole.rows, whole.scale)};
}

absl::StatusOr<Spend> RestrictedOracle::Tightened(Spend spend, double factor) const {
  if (share_ <= share_margin_) {
    return BadInput("too few rows pass ", ToString(condition_, 200),
                    " to promise a tolerance on them; give a budget");
  }
  spend.amount *= factor * (share_ - share_margin_);
  return spend;
}

absl::StatusOr<QueryReply> RestrictedOracle::Query(const QueryRequest& request) {
  QueryRequest inner = request;
  for (Statistic& statistic : inner.statistics) statistic = statistic.Where(condition_);
  // A ratio's error comes from both of its parts, and grows as the divisor's error shrinks it.
  const bool ratio = request.as_shares;
  if (request.spend.kind == Spend::Kind::kTolerance || (ratio && !request.spend.is_budget())) {
    PRIVSQ_ASSIGN_OR_RETURN(inner.spend, Tightened(request.spend, ratio ? 1.0 / 3 : 1));
  }
  const bool measures = ratio && !inner.spend.is_budget() && share_margin_ > inner.spend.amount;
  if (measures) inner.statistics.push_back(Count().Where(condition_));

  PRIVSQ_ASSIGN_OR_RETURN(QueryReply reply, parent().Query(inner));
  double share_margin = share_margin_;
  if (measures) {
    share_margin = reply.answers.back().margin;
    if (!request.options.validate_only) SetShare(reply.answers.back());
    reply.answers.pop_back();
  }
  const double least_share = std::max(share_ - share_margin, 0.0);
  for (Answer& answer : reply.answers) {
    if (!ratio) break;
    double largest = 0;
    for (double& value : answer.values) largest = std::max(largest, std::abs(value /= share_));
    answer.margin = (answer.margin + largest * share_margin) / least_share;
    answer.noise_scale /= share_;
  }
  reply.receipt.tolerance = (reply.receipt.tolerance + (ratio ? share_margin : 0)) / least_share;
  reply.receipt.size = dataset_.size;
  return reply;
}

absl::StatusOr<SelectReply> RestrictedOracle::Select(const SelectRequest& request) {
  SelectRequest inner = request;
  for (Candidates& group : inner.candidates) group.statistic = group.statistic.Where(condition_);
  if (inner.values) inner.values->statistic = inner.values->statistic.Where(condition_);
  if (request.spend.kind == Spend::Kind::kTolerance) {
    PRIVSQ_ASSIGN_OR_RETURN(inner.spend, Tightened(request.spend, 1));
  }
  PRIVSQ_ASSIGN_OR_RETURN(SelectReply reply, SelectOnParent(inner));
  reply.receipt.tolerance /= std::max(share_ - share_margin_, 1e-12);
  reply.receipt.size = dataset_.size;
  return reply;
}

}  // namespace privsq
