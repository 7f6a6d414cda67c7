#include "client/stats/summary.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "client/stats/moments.h"
#include "client/stats/percentiles.h"
#include "client/stats/purchase.h"
#include "common/model/limits.h"

namespace privsq {
namespace {

// How a budget is divided among calls. Percentiles need more than a sum does for the same accuracy.
constexpr double kMomentWeight = 1;
constexpr double kPercentilesWeight = 3;
constexpr double kGroupSizesWeight = 0.25;

// With several open columns in one table, each lists at most this many values.
constexpr int32_t kMostCrossedValues = 100;

// One summary on its way from a request to a table.
class TableWork {
 public:
  TableWork(Oracle& oracle, const Summary& summary) : oracle_(oracle), summary_(summary) {}

  absl::Status Prepare(const AskOptions& options) {
    PRIVSQ_RETURN_IF_ERROR(PrepareKeys(options));
    for (const Aggregate& aggregate : summary_.aggregates) {
      if (options.spend.kind == Spend::Kind::kMargin && aggregate.kind > Aggregate::kSum) {
        return BadInput("a margin applies only to counts and sums, and \"", aggregate.name,
                        "\" is neither; give a tolerance, an epsilon or a rho instead");
      }
      if (aggregate.is_percentile()) {
        PRIVSQ_RETURN_IF_ERROR(PreparePercentile(aggregate));
        continue;
      }
      PRIVSQ_ASSIGN_OR_RETURN(Moments moments,
                              Moments::Create(schema(), aggregate, summary_.filter));
      sources_.push_back(moments_.size());
      moments_.push_back({std::move(moments)});
    }
    return absl::OkStatus();
  }

  // Plans this table's own calls, and returns its weight in the shared Query.
  double PlanCalls(Purchase& purchase, const Spend& spend) {
    double in_query = kMomentWeight * moments_.size();
    for (auto& [set, first] : percentiles_) {
      if (set.needs_call()) set.Plan(purchase, Keys(), spend, kPercentilesWeight);
      in_query += set.needs_call() ? kGroupSizesWeight : kPercentilesWeight;
    }
    for (const Grouping& grouping : groupings_) {
      const FrequentRequest request{
          .column = grouping.open_column, .filter = summary_.filter, .limit = open_limit_};
      frequent_calls_.push_back(
          grouping.open_column.empty() ? -1 : purchase.Plan(request, std::max(in_query, 1.0)));
    }
    return in_query;
  }

  bool has_stand_ins() const {
    return std::ranges::any_of(frequent_calls_, [](int call) { return call >= 0; });
  }

  absl::Status BuyGroups(Purchase& purchase, std::vector<std::string>& notes) {
    for (size_t i = 0; i < groupings_.size(); ++i) {
      if (frequent_calls_[i] < 0) continue;
      const std::string column = groupings_[i].open_column;
      PRIVSQ_ASSIGN_OR_RETURN(FrequentReply reply, purchase.BuyFrequent(frequent_calls_[i]));
      if (reply.values.size() >= open_limit_) {
        notes.push_back(absl::StrCat("Only the ", open_limit_, " commonest values of \"", column,
                                     "\" are shown."));
      }
      if (purchase.noisy()) {
        notes.push_back(absl::StrFormat(
            "\"%s\" has no public list of values. Those with a noisy count below the threshold of "
            "%.0f are hidden, and spending more lowers it.",
            column, std::ceil(reply.threshold)));
      }
      PRIVSQ_ASSIGN_OR_RETURN(groupings_[i],
                              ListedGrouping(schema(), Col(column), std::move(reply.values)));
    }
    return absl::OkStatus();
  }

  void AddStatistics(std::vector<Statistic>& batch) {
    const std::vector<Key> keys = Keys();
    const auto add = [&](auto& part) {
      part.first = batch.size();
      for (Statistic statistic : part.source.statistics()) {
        statistic.keys.insert(statistic.keys.begin(), keys.begin(), keys.end());
        batch.push_back(std::move(statistic));
      }
    };
    std::ranges::for_each(moments_, add);
    std::ranges::for_each(percentiles_, add);
  }

  // How many bounds on sampling error the table's intervals make.
  double SamplingUses() const {
    double uses = 0;
    for (const Aggregate& aggregate : summary_.aggregates) {
      uses += aggregate.kind > Aggregate::kMean && !aggregate.is_percentile() ? 2 : 1;
    }
    return uses * Cells();
  }

  absl::StatusOr<ResultTable> Finish(Purchase& purchase, std::span<const Answer> answers,
                                     const Sampling& sampling) {
    for (auto& [set, first] : percentiles_) {
      if (set.needs_call())
        PRIVSQ_RETURN_IF_ERROR(set.Buy(purchase, Keys(), answers[first], sampling));
    }
    ResultTable table;
    for (const GroupBy& key : summary_.keys) table.columns.push_back({key.name});
    const std::vector<size_t> shown = AddLabels(table);
    const auto cells = static_cast<size_t>(Cells());
    for (size_t i = 0; i < sources_.size(); ++i) {
      const Aggregate& aggregate = summary_.aggregates[i];
      ResultColumn& column = table.columns.emplace_back(ResultColumn{
          .name = aggregate.name, .noisy = true, .counts = aggregate.kind == Aggregate::kCount});
      for (auto* part : {&column.values, &column.lows, &column.highs}) part->reserve(shown.size());
      for (const size_t cell : shown) {
        if (aggregate.is_percentile()) {
          const auto& [set, first] = percentiles_[sources_[i]];
          column.Add(set.Read(aggregate, answers.subspan(first), cell, cells, sampling));
        } else {
          const auto& [moments, first] = moments_[sources_[i]];
          column.Add(moments.Read(answers.subspan(first), cell, sampling));
        }
      }
    }
    return table;
  }

 private:
  template <typename Source>
  struct Part {
    Source source;
    size_t first = 0;  // Of its statistics in the Query.
  };

  const Schema& schema() const { return oracle_.dataset().schema; }

  absl::Status PrepareKeys(const AskOptions& options) {
    if (options.open_groups < 1 || options.open_groups > limits::kLevels / 2) {
      return BadInput("an open column lists from 1 to ", limits::kLevels / 2, " values");
    }
    const auto open = std::ranges::count_if(summary_.keys, [&](const GroupBy& key) {
      const Field* field = FieldOf(schema(), key.value);
      return field != nullptr && field->open();
    });
    open_limit_ = std::min(options.open_groups, open > 1 ? kMostCrossedValues : INT32_MAX);
    for (const GroupBy& key : summary_.keys) {
      PRIVSQ_ASSIGN_OR_RETURN(Grouping grouping,
                              MakeGrouping(schema(), key, summary_.filter, open_limit_));
      if (!grouping.open_column.empty() && !CanFindCommonValues(oracle_)) {
        return BadInput("\"", grouping.open_column, "\" has no public list of values, and finding ",
                        "them needs a curator's dataset with a delta above 0; name the ones you ",
                        "want, as in WHERE ", ToString(key.value), " IN ('a', 'b')");
      }
      groupings_.push_back(std::move(grouping));
    }
    if (Cells() <= limits::kCells) return absl::OkStatus();
    return BadInput("the table would have ", Cells(), " groups, and the limit is ", limits::kCells,
                    "; group by fewer columns or by wider bins");
  }

  absl::Status PreparePercentile(const Aggregate& aggregate) {
    PRIVSQ_RETURN_IF_ERROR(CheckAggregate(schema(), aggregate));
    const Expr filter = Both(summary_.filter, aggregate.filter);
    size_t at = 0;
    while (at < percentiles_.size() && !percentiles_[at].source.IsOf(aggregate.value, filter)) ++at;
    if (at == percentiles_.size()) {
      PRIVSQ_ASSIGN_OR_RETURN(Percentiles set,
                              Percentiles::Create(oracle_, aggregate.value, filter, Cells()));
      percentiles_.push_back({std::move(set)});
    }
    percentiles_[at].source.Want(aggregate.rank);
    sources_.push_back(at);
    return absl::OkStatus();
  }

  std::vector<Key> Keys() const {
    std::vector<Key> keys;
    for (const Grouping& grouping : groupings_) keys.push_back(grouping.key);
    return keys;
  }

  double Cells() const {
    double cells = 1;
    for (const Grouping& grouping : groupings_) cells *= grouping.labels.size();
    return cells;
  }

  // Fills in the keys' columns, and returns the cell of each row.
  std::vector<size_t> AddLabels(ResultTable& table) const {
    std::vector<size_t> shown;
    std::vector<size_t> at(groupings_.size());
    for (size_t cell = 0, cells = Cells(); cell < cells; ++cell) {
      bool hidden = false;
      for (size_t k = 0; k < at.size(); ++k) hidden |= groupings_[k].others == at[k];
      for (size_t k = 0; k < at.size() && !hidden; ++k) {
        table.columns[k].values.push_back(groupings_[k].labels[at[k]]);
      }
      if (!hidden) shown.push_back(cell);
      for (size_t k = at.size(); k-- > 0 && ++at[k] == groupings_[k].labels.size();) at[k] = 0;
    }
    return shown;
  }

  Oracle& oracle_;
  const Summary& summary_;
  int32_t open_limit_ = 0;
  std::vector<Grouping> groupings_;
  std::vector<int> frequent_calls_;  // For each grouping; -1 if it needs none.
  std::vector<Part<Moments>> moments_;
  std::vector<Part<Percentiles>> percentiles_;
  std::vector<size_t> sources_;  // For each aggregate, an index into one of those two.
};

}  // namespace

bool CanFindCommonValues(Oracle& oracle) {
  return oracle.extended() != nullptr && (IsExact(oracle) || !oracle.dataset().guarantee.pure());
}

absl::Status CheckAggregate(const Schema& schema, const Aggregate& aggregate) {
  if (!aggregate.is_percentile()) return Moments::Create(schema, aggregate, true).status();
  if (!(aggregate.rank >= 0 && aggregate.rank <= 1)) {
    return BadInput("a percentile's rank is from 0 to 1, such as 0.9, and not ", aggregate.rank);
  }
  return Scale::Of(schema, aggregate.value).status();
}

absl::StatusOr<Results> Summarize(Oracle& oracle, const std::vector<Summary>& summaries,
                                  const AskOptions& options) {
  Purchase purchase(oracle, options);
  std::vector<TableWork> works;
  works.reserve(summaries.size());
  QueryRequest query;
  double weight = 0;
  bool stand_ins = false;
  for (const Summary& summary : summaries) {
    TableWork& work = works.emplace_back(oracle, summary);
    PRIVSQ_RETURN_IF_ERROR(work.Prepare(options));
    weight += work.PlanCalls(purchase, options.spend);
    work.AddStatistics(query.statistics);
    stand_ins |= work.has_stand_ins();
  }
  if (query.statistics.empty()) return BadInput("there is no aggregate to ask for");
  const int query_call = purchase.Plan(std::move(query), weight);
  PRIVSQ_RETURN_IF_ERROR(purchase.Settle());
  Results results;
  if (options.quote) {
    results.receipt = purchase.receipt();
    results.at_most = stand_ins && !options.spend.is_budget();
    return results;
  }

  if (stand_ins) {
    std::vector<Statistic>& batch = purchase.request<QueryRequest>(query_call).statistics;
    batch.clear();
    for (TableWork& work : works) {
      PRIVSQ_RETURN_IF_ERROR(work.BuyGroups(purchase, results.notes));
      work.AddStatistics(batch);
    }
  }
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply reply, purchase.BuyQuery(query_call));
  double uses = 0;
  for (const TableWork& work : works) uses += work.SamplingUses();
  const Sampling sampling = purchase.SamplingFor(uses);
  for (TableWork& work : works) {
    PRIVSQ_ASSIGN_OR_RETURN(results.tables.emplace_back(),
                            work.Finish(purchase, reply.answers, sampling));
  }
  results.receipt = purchase.receipt();
  return results;
}

}  // namespace privsq
