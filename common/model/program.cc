#include "common/model/program.h"

#include <algorithm>
#include <cmath>

#include "common/model/limits.h"
#include "common/model/lowering.h"

namespace privsq {
namespace {

constexpr int kRealBits =
    24;  // A real value is rounded to about this many binary places of its range.
constexpr int kWholeBits =
    30;  // A whole value is exact up to 2^30, and rounded to as many bits beyond.
constexpr double kLargestValue = 1e60;
constexpr double kSmallestRange = 1e-60;

Grid GridOf(const Node& value) {
  const double size = std::max({std::abs(value.low), std::abs(value.high), kSmallestRange});
  Grid grid{.exact = value.whole && size <= Grid::kMaxSteps};
  if (!grid.exact) {
    grid.unit = std::ldexp(1.0, std::ilogb(size) + 1 - (value.whole ? kWholeBits : kRealBits));
  }
  grid.low = static_cast<int64_t>(std::floor(value.low / grid.unit));
  grid.high = static_cast<int64_t>(std::ceil(value.high / grid.unit));
  return grid;
}

}  // namespace

struct Program::State : Lowering {
  using Lowering::Lowering;
};

Program::Program(const Schema& schema) : state_(std::make_unique<State>(schema)) {}
Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

absl::StatusOr<Term> Program::AddTerm(const Expr& expr) {
  PRIVSQ_ASSIGN_OR_RETURN(const Lowered lowered, state_->Lower(expr));
  Term term{lowered.type.value_or(Type::kInteger), lowered.number, lowered.missing, lowered.column};
  if (lowered.levels != nullptr) term.levels = *lowered.levels;
  return term;
}

absl::StatusOr<NodeId> Program::AddCondition(const Expr& condition) {
  PRIVSQ_ASSIGN_OR_RETURN(const Truth truth, state_->LowerCondition(condition, true));
  return truth.node;
}

absl::StatusOr<NodeId> Program::AddKey(const Key& key) { return state_->LowerKey(key); }

absl::StatusOr<Tally> Program::AddStatistic(const Statistic& statistic) {
  Tally tally;
  PRIVSQ_ASSIGN_OR_RETURN(tally.filter, AddCondition(statistic.filter));
  PRIVSQ_ASSIGN_OR_RETURN(const Lowered value, state_->LowerNumber(statistic.value));
  if (value.missing != kFalseNode) tally.filter = And({tally.filter, Not(value.missing)});
  if (const Node& number = node(value.number); number.step == Step::kIndicator) {
    tally.filter = And({tally.filter, number.args[0]});  // The sum of a condition is a count.
  } else if (number.low >= -kLargestValue && number.high <= kLargestValue) {
    tally.value = value.number;
    tally.grid = GridOf(number);
  } else {
    return BadInput(
        "the schema gives no bounds for ", ToString(statistic.value, 200),
        ", so no amount of noise could hide one person in its sum; clamp it, as in "
        "LEAST(GREATEST(x, 0), 100), or ask the curator to declare a minimum and a maximum");
  }

  if (statistic.keys.size() > limits::kKeys)
    return BadInput("a statistic may have at most ", limits::kKeys, " keys");
  for (const Key& key : statistic.keys) {
    PRIVSQ_ASSIGN_OR_RETURN(tally.keys.emplace_back(), AddKey(key));
    tally.cells *= node(tally.keys.back()).groups;
    if (tally.cells > limits::kCells) {
      return BadInput(ToString(statistic, 200), " has more than ", limits::kCells,
                      " cells; use fewer keys or wider bins");
    }
  }
  PRIVSQ_RETURN_IF_ERROR(state_->graph().CheckSize());
  return tally;
}

absl::StatusOr<std::vector<Tally>> Program::AddStatistics(
    const std::vector<Statistic>& statistics) {
  if (statistics.size() > limits::kStatistics) {
    return BadInput("a request may have at most ", limits::kStatistics, " statistics");
  }
  std::vector<Tally> tallies;
  tallies.reserve(statistics.size());
  size_t cells = 0;
  for (const Statistic& statistic : statistics) {
    absl::StatusOr<Tally> tally = AddStatistic(statistic);
    if (!tally.ok()) return tally.status();
    cells += tally->cells;
    if (cells > limits::kCells)
      return BadInput("a request may have at most ", limits::kCells, " cells; split it");
    tallies.push_back(*std::move(tally));
  }
  return tallies;
}

NodeId Program::Not(NodeId condition) { return state_->graph().Not(condition); }
NodeId Program::And(std::vector<NodeId> conditions) {
  return state_->graph().And(std::move(conditions));
}
NodeId Program::Or(std::vector<NodeId> conditions) {
  return state_->graph().Or(std::move(conditions));
}
NodeId Program::Intern(Node node) { return state_->graph().Intern(std::move(node)); }

const Schema& Program::schema() const { return state_->graph().schema(); }
const std::vector<Node>& Program::nodes() const { return state_->graph().nodes(); }

absl::StatusOr<ExprType> TypeOf(const Schema& schema, const Expr& expr) {
  Lowering lowering(schema);
  PRIVSQ_ASSIGN_OR_RETURN(const Lowered term, lowering.Lower(expr));
  ExprType type{.type = term.type.value_or(Type::kInteger), .nullable = term.missing != kFalseNode};
  if (term.type != Type::kString) {
    type.low = lowering.graph()[term.number].low;
    type.high = lowering.graph()[term.number].high;
  }
  return type;
}

absl::StatusOr<std::vector<Value>> GroupLabels(const Schema& schema, const Key& key) {
  std::vector<Value> labels;
  PRIVSQ_RETURN_IF_ERROR(Lowering(schema).LowerKey(key, &labels).status());
  return labels;
}

}  // namespace privsq
