#include "client/stats/describe.h"

#include <algorithm>

#include "client/stats/summary.h"

namespace privsq {
namespace {

constexpr int32_t kCommonValues = 10;
constexpr size_t kMostLevels = 1000;  // A longer list is not shown.

Summary Overview(const Field& field, const Expr& filter, bool any_percentiles) {
  const Expr x = Col(field.name);
  Summary summary{.aggregates = {{"count", Aggregate::kCount, x}}, .filter = filter};
  if (!field.required) summary.aggregates.push_back({.name = "missing", .filter = IsNull(x)});
  if (!field.ordered() || field.type == Type::kBoolean) return summary;
  for (const Aggregate& moment : {Aggregate{"mean", Aggregate::kMean, x},
                                  Aggregate{"stddev", Aggregate::kStandardDeviation, x}}) {
    if (field.bounded() && CheckAggregate({{field}}, moment).ok()) {
      summary.aggregates.push_back(moment);
    }
  }
  if (field.bounded() || any_percentiles) {
    summary.aggregates.push_back({"p25", Aggregate::kPercentile, x, 0.25});
    summary.aggregates.push_back({"median", Aggregate::kPercentile, x, 0.5});
    summary.aggregates.push_back({"p75", Aggregate::kPercentile, x, 0.75});
  }
  return summary;
}

void AddOverview(const Field& field, const ResultTable& answers, ResultTable& table) {
  table.columns[0].Add({field.name});
  table.columns[1].Add({std::string(TypeName(field.type))});
  for (ResultColumn& column : table.columns) {
    if (!column.noisy) continue;
    const auto answer = std::ranges::find(answers.columns, column.name, &ResultColumn::name);
    const Value otherwise = column.name == "missing" ? Value(int64_t{0}) : Missing{};
    column.Add(answer == answers.columns.end() ? Estimate{otherwise, otherwise, otherwise}
                                               : answer->At(0));
  }
}

void AddValues(const ResultTable& answers, ResultTable& table) {
  for (size_t row = 0; row < answers.rows(); ++row) {
    if (IsMissing(answers.columns[0].values[row])) continue;
    table.columns[0].Add({answers.columns[0].name});
    table.columns[1].Add(answers.columns[0].At(row));
    table.columns[2].Add(answers.columns[1].At(row));
  }
}

}  // namespace

absl::StatusOr<Results> Describe(Oracle& oracle, const std::vector<std::string>& columns,
                                 const Expr& filter, const AskOptions& options) {
  const Schema& schema = oracle.dataset().schema;
  std::vector<Field> fields = columns.empty() ? schema.fields : std::vector<Field>();
  for (const std::string& name : columns) {
    PRIVSQ_ASSIGN_OR_RETURN(const int column, schema.Find(name));
    fields.push_back(schema.fields[column]);
  }
  std::vector<Summary> summaries;
  for (const Field& field : fields) {
    summaries.push_back(Overview(field, filter, oracle.extended() != nullptr));
  }
  for (const Field& field : fields) {
    const bool listable = field.open()     ? CanFindCommonValues(oracle)
                          : field.listed() ? field.levels.size() <= kMostLevels
                                           : field.type == Type::kBoolean;
    if (listable) summaries.push_back({{{"count"}}, {{field.name, Col(field.name)}}, filter});
  }
  AskOptions few_values = options;
  few_values.open_groups = std::min(options.open_groups, kCommonValues);
  PRIVSQ_ASSIGN_OR_RETURN(Results results, Summarize(oracle, summaries, few_values));
  if (options.quote) return results;

  ResultTable overview{{{"column"}, {"type"}}};
  for (const char* name : {"count", "missing", "mean", "stddev", "p25", "median", "p75"}) {
    overview.columns.push_back({name, true});
  }
  ResultTable values{{{"column"}, {"value"}, {.name = "count", .noisy = true, .counts = true}}};
  for (size_t i = 0; i < results.tables.size(); ++i) {
    if (i < fields.size()) {
      AddOverview(fields[i], results.tables[i], overview);
    } else {
      AddValues(results.tables[i], values);
    }
  }
  results.tables = {std::move(overview), std::move(values)};
  return results;
}

}  // namespace privsq
