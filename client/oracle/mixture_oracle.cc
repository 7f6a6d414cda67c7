#include "client/oracle/mixture_oracle.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "client/oracle/candidates.h"
#include "common/model/limits.h"

namespace privsq {
namespace {

// Replaces one column by a constant, and keeps shared sub-expressions shared.
class Substitution {
 public:
  Substitution(std::string column, Expr constant)
      : column_(std::move(column)), constant_(std::move(constant)) {}

  Expr Apply(const Expr& expr) {
    const ExprNode& node = expr.node();
    if (node.op == Op::kColumn && node.name == column_) return constant_;
    // What is too deep is refused later, by the oracle that answers.
    if (node.args.empty() || node.depth > limits::kDepth) return expr;
    if (const auto known = done_.find(&node); known != done_.end()) return known->second.second;
    ExprNode changed = node;
    for (Expr& arg : changed.args) arg = Apply(arg);
    Expr result(std::move(changed));
    done_.try_emplace(&node, expr, result);
    return result;
  }

 private:
  std::string column_;
  Expr constant_;
  // Holds each input too, so that its address is not reused.
  absl::flat_hash_map<const ExprNode*, std::pair<Expr, Expr>> done_;
};

// Leaves a tenth of the chance of failure for the noise in the private table's size.
double TakeSizeError(const Dataset& dataset, Spend& spend) {
  const double failure = (1 - spend.confidence) / 10;
  spend.confidence += failure;
  return dataset.SizeError(failure);
}

}  // namespace

MixtureOracle::MixtureOracle(Oracle& hidden, Oracle& known)
    : DerivedOracle(hidden), known_(known), dataset_(hidden.dataset()) {
  dataset_.schema = known.dataset().schema;
  while (dataset_.schema.Find(source_).ok()) source_ += "_";
  dataset_.schema.fields.push_back({.name = source_, .type = Type::kBoolean, .required = true});
  dataset_.size = {2 * dataset_.size.rows, 2 * dataset_.size.scale};
}

std::vector<Statistic> MixtureOracle::OnHalf(std::vector<Statistic> statistics,
                                             bool is_private) const {
  Substitution substitution(source_, is_private);
  for (Statistic& statistic : statistics) {
    statistic.value = substitution.Apply(statistic.value);
    statistic.filter = substitution.Apply(statistic.filter);
    for (Key& key : statistic.keys) key = substitution.Apply(key.expr());
  }
  return statistics;
}

absl::StatusOr<std::vector<Answer>> MixtureOracle::KnownShares(
    const std::vector<Statistic>& statistics) const {
  PRIVSQ_ASSIGN_OR_RETURN(QueryReply reply, known_.Query({.statistics = OnHalf(statistics, false),
                                                          .spend = Spend::Tolerance(1),
                                                          .as_shares = true}));
  return std::move(reply.answers);
}

absl::StatusOr<QueryReply> MixtureOracle::Query(const QueryRequest& request) {
  PRIVSQ_RETURN_IF_ERROR(request.spend.Validate());
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> known, KnownShares(request.statistics));
  QueryRequest inner{OnHalf(request.statistics, true), request.spend, request.as_shares,
                     request.options};
  const double rows = dataset_.size.rows / 2;
  double size_error = 0;
  if (!request.as_shares) {
    size_error = TakeSizeError(parent().dataset(), inner.spend);
  } else if (!inner.spend.is_budget()) {
    inner.spend.amount = std::min(1.0, 2 * inner.spend.amount);
  }
  PRIVSQ_ASSIGN_OR_RETURN(QueryReply reply, parent().Query(inner));
  const double scale = request.as_shares ? 0.5 : 1;
  for (size_t i = 0; i < known.size(); ++i) {
    Answer& answer = reply.answers[i];
    double largest = 0;
    for (const double share : known[i].values) largest = std::max(largest, std::abs(share));
    for (size_t cell = 0; cell < answer.values.size(); ++cell) {
      answer.values[cell] += known[i].values[cell] * (request.as_shares ? 1 : rows);
      answer.values[cell] *= scale;
    }
    answer.margin = answer.margin * scale + largest * size_error;
    answer.noise_scale *= scale;
  }
  reply.receipt.tolerance = (reply.receipt.tolerance + size_error / std::max(rows, 1.0)) / 2;
  reply.receipt.size = dataset_.size;
  return reply;
}

absl::StatusOr<SelectReply> MixtureOracle::Select(const SelectRequest& request) {
  if (request.values) return Unsupported();
  PRIVSQ_RETURN_IF_ERROR(request.spend.Validate());
  const std::vector<Statistic> statistics = StatisticsOf(request.candidates);
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Answer> known, KnownShares(statistics));
  std::vector<Statistic> hidden = OnHalf(statistics, true);

  // The public half's sums move into the references. They stand on the noisy size, so its error
  // adds to the margin.
  SelectRequest inner = request;
  double leverage = 0;
  for (size_t i = 0; i < known.size(); ++i) {
    Candidates& group = inner.candidates[i];
    group.statistic = std::move(hidden[i]);
    if (group.reference.empty()) group.reference.resize(known[i].values.size());
    if (group.reference.size() != known[i].values.size()) {
      return BadInput("candidate ", i + 1, " needs one reference value for each cell");
    }
    double weight = 0;
    for (size_t cell = 0; cell < group.reference.size(); ++cell) {
      const double share = known[i].values[cell];
      group.reference[cell] -= share * dataset_.size.rows / 2;
      weight = group.score == Candidates::Score::kTableGap ? weight + std::abs(share)
                                                           : std::max(weight, std::abs(share));
    }
    leverage = std::max(leverage, weight * std::abs(group.weight));
  }
  const double size_margin = 2 * leverage * TakeSizeError(parent().dataset(), inner.spend);
  if (inner.spend.kind == Spend::Kind::kMargin) {
    inner.spend.amount = std::max(inner.spend.amount - size_margin, inner.spend.amount / 2);
  }
  PRIVSQ_ASSIGN_OR_RETURN(SelectReply reply, SelectOnParent(inner));
  reply.margin += size_margin;
  reply.receipt.size = dataset_.size;
  return reply;
}

}  // namespace privsq
