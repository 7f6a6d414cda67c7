// A statistical-query oracle whose every answer lies at the edge of its tolerance.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "client/oracle/table_oracle.h"
#include "common/model/program.h"

namespace privsq::testing {

enum class Edge : uint8_t {
  kHigh,
  kLow,
  kRandom,
  kMisleading,  // Lifts the worst answer that can then seem the best, and lowers all the others.
};
inline constexpr Edge kEdges[] = {Edge::kHigh, Edge::kLow, Edge::kRandom, Edge::kMisleading};

// It charges 1 / tolerance for each cell, so that quotes can be checked. With `stretch` above 1 it
// is a broken twin, which errs by more than the margin it reports.
class EdgeOracle final : public Oracle {
 public:
  EdgeOracle(const Table& table, Edge edge, double stretch = 1)
      : exact_(table), edge_(edge), stretch_(stretch) {}

  const Dataset& dataset() const override { return exact_.dataset(); }
  Cost charged() const { return charged_; }

  absl::StatusOr<QueryReply> Query(const QueryRequest& request) override {
    if (request.spend.kind != Spend::Kind::kTolerance)
      return BadInput("only a tolerance is a statistical query");
    PRIVSQ_ASSIGN_OR_RETURN(QueryReply reply,
                            exact_.Query({request.statistics, request.spend, request.as_shares}));
    const double tolerance = reply.receipt.tolerance = request.spend.amount;
    Program program(dataset().schema);
    double best = -INFINITY;
    for (size_t i = 0; i < reply.answers.size(); ++i) {
      const Node& value = program.node(program.AddTerm(request.statistics[i].value)->number);
      Answer& answer = reply.answers[i];
      answer.margin = tolerance * (std::max(value.high, 0.0) - std::min(value.low, 0.0)) *
                      (request.as_shares ? 1 : dataset().size.rows);
      best = std::max(best, std::ranges::max(answer.values));
      reply.receipt.cost.loss += std::ssize(answer.values) * static_cast<int64_t>(1 / tolerance);
    }
    if (!request.options.validate_only) charged_ += reply.receipt.cost;
    const double* decoy = nullptr;
    for (const Answer& answer : reply.answers) {
      for (const double& value : answer.values) {
        if (value + 2 * stretch_ * answer.margin > best && (decoy == nullptr || value < *decoy))
          decoy = &value;
      }
    }
    for (Answer& answer : reply.answers) {
      for (double& value : answer.values) {
        const bool up = edge_ == Edge::kRandom       ? random_() % 2 == 0
                        : edge_ == Edge::kMisleading ? &value == decoy
                                                     : edge_ == Edge::kHigh;
        value += (up ? stretch_ : -stretch_) * answer.margin;
      }
    }
    return reply;
  }

 private:
  TableOracle exact_;
  Edge edge_;
  double stretch_;
  std::mt19937_64 random_;
  Cost charged_;
};

}  // namespace privsq::testing
