#include "client/oracle/table_oracle.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "client/oracle/row_tallies.h"
#include "common/scan/scan.h"

namespace privsq {
namespace {

using Totals = std::vector<std::pair<Value, double>>;

absl::StatusOr<std::vector<Value>> ValuesOf(const Table& table, const Expr& expr) {
  Program program(table.schema());
  PRIVSQ_ASSIGN_OR_RETURN(const Term term, program.AddTerm(expr));
  std::vector<Value> values(table.rows());
  if (term.column >= 0) {
    const Field& field = table.schema().fields[term.column];
    const Cells cells = table.Read(term.column, 0, table.rows());
    for (size_t row = 0; row < values.size(); ++row) {
      if (cells.is_missing(row)) continue;
      values[row] = field.open() ? Value(cells.texts[row]) : field.ValueOfRank(cells.ranks[row]);
    }
    return values;
  }
  const std::vector<double> numbers = EvaluateNumber(table, program, term.number);
  const std::vector<uint8_t> missing = EvaluateCondition(table, program, term.missing);
  const Field field{.type = term.type,
                    .levels = term.type == Type::kString ? term.levels : std::vector<Value>()};
  for (size_t row = 0; row < values.size(); ++row) {
    if (missing[row] != 0) continue;
    values[row] = term.type == Type::kNumber ? Value(numbers[row])
                                             : field.ValueOfRank(std::llround(numbers[row]));
  }
  return values;
}

// The sum of `statistic` over the rows with each value of `column`, by rising value.
absl::StatusOr<Totals> TotalsByValue(const Table& table, const std::string& column,
                                     const Statistic& statistic) {
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Value> values, ValuesOf(table, Col(column)));
  PRIVSQ_ASSIGN_OR_RETURN(const RowTally rows, RowTallies(table).Of(statistic));
  std::map<Value, double> totals;
  for (size_t row = 0; row < values.size(); ++row) {
    if (!IsMissing(values[row])) totals[values[row]] += rows.values[row];
  }
  return Totals(totals.begin(), totals.end());
}

void KeepLargest(Totals& totals, size_t count) {
  std::ranges::stable_sort(totals, std::greater(), &Totals::value_type::second);
  totals.resize(std::min(count, totals.size()));
}

}  // namespace

TableOracle::TableOracle(Table table, const Guarantee& guarantee)
    : PublicOracle("table", table.schema(), static_cast<double>(table.rows()), guarantee),
      table_(std::move(table)) {}

absl::StatusOr<std::vector<std::vector<double>>> TableOracle::Sums(
    const std::vector<Statistic>& statistics) const {
  Program program(table_.schema());
  PRIVSQ_ASSIGN_OR_RETURN(const std::vector<Tally> tallies, program.AddStatistics(statistics));
  const std::vector<std::vector<int64_t>> steps = Scan(table_, program, tallies);
  std::vector<std::vector<double>> sums(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    sums[i].assign(steps[i].begin(), steps[i].end());
    for (double& sum : sums[i]) sum *= tallies[i].grid.unit;
  }
  return sums;
}

absl::StatusOr<SelectReply> TableOracle::Select(const SelectRequest& request) {
  if (!request.values) return PublicOracle::Select(request);
  PRIVSQ_RETURN_IF_ERROR(request.spend.Validate());
  PRIVSQ_ASSIGN_OR_RETURN(Totals totals,
                          TotalsByValue(table_, request.values->column, request.values->statistic));
  SelectReply reply{.receipt = FreeReceipt()};
  if (request.options.validate_only) return reply;
  const ValueCandidates::Rows rows = request.values->rows;
  double all = 0;
  for (const auto& [value, total] : totals) all += total;
  std::vector<std::pair<double, Pick>> scored;
  double so_far = 0;
  for (const auto& [value, total] : totals) {
    so_far += total;
    scored.emplace_back(rows == ValueCandidates::Rows::kEqual ? total : so_far,
                        Pick{.value = value});
    if (rows == ValueCandidates::Rows::kEitherSide)
      scored.emplace_back(all - so_far, Pick{.cell = 1, .value = value});
  }
  std::ranges::stable_sort(scored, std::greater(), &std::pair<double, Pick>::first);
  for (auto& [score, pick] : scored) {
    if (std::ssize(reply.picks) < request.picks) reply.picks.push_back(std::move(pick));
  }
  return reply;
}

absl::StatusOr<QuantileReply> TableOracle::Quantile(const QuantileRequest& request) {
  PRIVSQ_RETURN_IF_ERROR(request.spend.Validate());
  for (const double rank : request.ranks) {
    if (!(rank >= 0 && rank <= 1)) return BadInput("a rank must be from 0 to 1, not ", rank);
  }
  PRIVSQ_ASSIGN_OR_RETURN(std::vector<Value> values, ValuesOf(table_, request.value));
  PRIVSQ_ASSIGN_OR_RETURN(const RowTally rows,
                          RowTallies(table_).Of({.filter = request.filter, .keys = request.keys}));
  QuantileReply reply{.receipt = FreeReceipt()};
  if (request.options.validate_only) return reply;
  std::vector<std::vector<Value>> groups(rows.cell_count);
  for (size_t row = 0; row < values.size(); ++row) {
    if (rows.values[row] != 0 && !IsMissing(values[row])) {
      groups[rows.cells[row]].push_back(std::move(values[row]));
    }
  }
  const std::vector<double> ranks = request.ranks.empty() ? std::vector{0.5} : request.ranks;
  for (std::vector<Value>& group : groups) {
    std::sort(group.begin(), group.end());
    for (const double rank : ranks) {
      const auto place = static_cast<size_t>(std::max(1.0, std::ceil(rank * group.size())));
      reply.values.push_back(group.empty() ? Value() : group[place - 1]);
    }
  }
  return reply;
}

absl::StatusOr<FrequentReply> TableOracle::Frequent(const FrequentRequest& request) {
  PRIVSQ_RETURN_IF_ERROR(request.spend.Validate());
  PRIVSQ_ASSIGN_OR_RETURN(Totals totals,
                          TotalsByValue(table_, request.column, Count().Where(request.filter)));
  FrequentReply reply{.threshold = 1, .receipt = FreeReceipt()};
  if (request.options.validate_only) return reply;
  std::erase_if(totals, [](const auto& total) { return total.second == 0; });
  if (request.mode == FrequentRequest::Mode::kWinner) {
    KeepLargest(totals, 2);
    if (totals.size() == 1 || (totals.size() == 2 && totals[0].second > totals[1].second)) {
      reply.values.push_back(totals[0].first);
    }
    return reply;
  }
  KeepLargest(totals, std::max(0, request.limit));
  for (auto& [value, count] : totals) {
    reply.values.push_back(std::move(value));
    reply.counts.push_back(count);
  }
  return reply;
}

}  // namespace privsq
