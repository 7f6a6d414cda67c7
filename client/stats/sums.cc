#include "client/stats/sums.h"

#include "client/stats/purchase.h"
#include "common/model/program.h"

namespace privsq {

absl::StatusOr<Results> Sums(Oracle& oracle, const std::vector<Expr>& values, const Expr& filter,
                             bool as_shares, const AskOptions& options) {
  QueryRequest request{.as_shares = as_shares};
  request.statistics.reserve(values.size());
  for (const Expr& value : values) request.statistics.push_back({value, filter});
  Purchase purchase(oracle, options);
  const int call = purchase.Plan(std::move(request), 1);
  PRIVSQ_RETURN_IF_ERROR(purchase.Settle());
  if (options.quote) return Results{.receipt = purchase.receipt()};
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply reply, purchase.BuyQuery(call));

  const Sampling sampling = purchase.SamplingFor(values.size());
  const NoisySize size = reply.receipt.size;
  ResultColumn column{.name = "value", .noisy = true};
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = reply.answers[i].values[0];
    Interval interval = Interval::Around(value, reply.answers[i].margin);
    if (sampling.on()) {
      PRIVSQ_ASSIGN_OR_RETURN(const ExprType type, TypeOf(oracle.dataset().schema, values[i]));
      const Interval range = Hull({type.low, type.high}, Interval::Point(0));
      interval = as_shares ? sampling.Mean(interval, range, size.rows - 10 * size.scale)
                           : sampling.Sum(interval, range);
    }
    column.Add({value, interval.low, interval.high});
  }
  Results results{.receipt = purchase.receipt()};
  results.tables.emplace_back().columns.push_back(std::move(column));
  return results;
}

}  // namespace privsq
