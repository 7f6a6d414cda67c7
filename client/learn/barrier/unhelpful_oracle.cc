#include "client/learn/barrier/unhelpful_oracle.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "common/model/program.h"

namespace privsq {

absl::StatusOr<std::unique_ptr<UnhelpfulOracle>> UnhelpfulOracle::Create(int bits,
                                                                         uint32_t secret) {
  if (bits < 1 || bits > kMostBits)
    return BadInput("there may be 1 to ", kMostBits, " bits, not ", bits);
  Schema schema;
  std::vector<Cells> columns(bits + 1);
  for (int column = 0; column <= bits; ++column) {
    schema.fields.push_back({.name = column < bits ? absl::StrCat("x", column) : "label",
                             .type = Type::kBoolean,
                             .required = true});
    for (uint32_t row = 0; row < 1U << bits; ++row) {
      columns[column].ranks.push_back(std::popcount(row & (column < bits ? 1U << column : secret)) %
                                      2);
    }
  }
  PRIVSQ_ASSIGN_OR_RETURN(Table truth, Table::FromColumns(schema, columns));
  for (int64_t& label : columns.back().ranks) label = 1 - label;
  PRIVSQ_ASSIGN_OR_RETURN(Table flipped, Table::FromColumns(schema, columns));
  return std::unique_ptr<UnhelpfulOracle>(
      new UnhelpfulOracle(std::move(truth), std::move(flipped)));
}

UnhelpfulOracle::UnhelpfulOracle(Table truth, Table flipped)
    : truth_(std::move(truth)), flipped_(std::move(flipped)) {
  for (const Field& field : dataset().schema.fields) bits_.push_back(Col(field.name));
  bits_.pop_back();
}

Expr UnhelpfulOracle::ParityOf(uint32_t subset) const {
  std::vector<Expr> parts;
  for (size_t bit = 0; bit < bits_.size(); ++bit) {
    if ((subset >> bit & 1) != 0) parts.push_back(bits_[bit]);
  }
  return parts.empty() ? Expr(false) : Parity(std::move(parts));
}

absl::StatusOr<QueryReply> UnhelpfulOracle::Query(const QueryRequest& request) {
  if (request.spend.kind != Spend::Kind::kTolerance)
    return BadInput("this oracle takes only a tolerance");
  PRIVSQ_ASSIGN_OR_RETURN(QueryReply reply, truth_.Query(request));
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply flipped, flipped_.Query(request));
  reply.receipt.tolerance = request.spend.amount;
  Program program(dataset().schema);
  for (size_t i = 0; i < reply.answers.size(); ++i) {
    PRIVSQ_ASSIGN_OR_RETURN(const Term value, program.AddTerm(request.statistics[i].value));
    const Node& range = program.node(value.number);
    Answer& answer = reply.answers[i];
    answer.margin = request.spend.amount * (std::max(range.high, 0.0) - std::min(range.low, 0.0)) *
                    (request.as_shares ? 1 : dataset().size.rows);
    for (size_t cell = 0; cell < answer.values.size(); ++cell) {
      const double coin = (answer.values[cell] + flipped.answers[i].values[cell]) / 2;
      if (std::abs(coin - answer.values[cell]) <= answer.margin) answer.values[cell] = coin;
    }
  }
  return reply;
}

}  // namespace privsq
