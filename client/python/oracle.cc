// Connections, and the statistics that an oracle answers.

#include <cmath>

#include "client/oracle/aim.h"
#include "client/oracle/table_oracle.h"
#include "client/python/binding.h"
#include "client/remote/remote_oracle.h"
#include "client/sql/sql.h"
#include "client/stats/cdf.h"
#include "client/stats/describe.h"
#include "client/stats/summary.h"
#include "client/stats/sums.h"

namespace privsq::python {
namespace {

using nb::literals::operator""_a;

// An array if the values are all integers, or all numbers but for `absent` ones. Otherwise a list.
nb::object ToColumn(const std::vector<Value>& values, std::optional<double> absent) {
  const auto integer = [](const Value& value) { return std::holds_alternative<int64_t>(value); };
  const auto number = [](const Value& value) { return std::holds_alternative<double>(value); };
  if (std::ranges::all_of(values, integer)) {
    std::vector<int64_t> integers;
    for (const Value& value : values) integers.push_back(std::get<int64_t>(value));
    return ToArray(std::move(integers));
  }
  if (absent && std::ranges::all_of(values, [&](const Value& v) {
        return integer(v) || number(v) || IsMissing(v);
      })) {
    std::vector<double> numbers;
    for (const Value& value : values) numbers.push_back(AsNumber(value).value_or(*absent));
    return ToArray(std::move(numbers));
  }
  nb::list list;
  for (const Value& value : values) list.append(ToPython(value));
  return list;
}

// For each column: its name and values, and if it is noisy, their intervals' ends.
nb::list TableAt(const Results& results, size_t index) {
  nb::list columns;
  for (const ResultColumn& column : results.tables.at(index).columns) {
    if (!column.noisy) {
      columns.append(nb::make_tuple(column.name, ToColumn(column.values, std::nullopt)));
    } else {
      columns.append(nb::make_tuple(column.name, ToColumn(column.values, NAN),
                                    ToColumn(column.lows, NAN), ToColumn(column.highs, NAN)));
    }
  }
  return columns;
}

nb::dict ReceiptOfResults(const OracleHandle& oracle, const Results& results) {
  const Receipt& receipt = results.receipt;
  nb::dict fields = ReceiptOf(oracle.get(), receipt.cost, receipt.remaining, results.notes);
  fields["tolerance"] = receipt.tolerance;
  fields["strategy"] = receipt.strategy;
  fields["independent_cost"] = ToPython(oracle.get().dataset().guarantee, receipt.independent_cost);
  fields["replayed"] = receipt.replayed;
  fields["at_most"] = results.at_most;
  return fields;
}

const Schema& SchemaOf(const OracleHandle& oracle) { return oracle.get().dataset().schema; }

std::vector<Expr> ToExprs(const OracleHandle& oracle, const nb::list& objects) {
  std::vector<Expr> exprs;
  const Schema& schema = SchemaOf(oracle);
  for (const nb::handle object : objects) exprs.push_back(ToExpr(schema, object));
  return exprs;
}

OracleHandle Connect(const std::string& profile, const std::string& server,
                     const std::string& dataset) {
  const std::shared_ptr<RemoteOracle> remote = Released([&] {
    return RemoteOracle::Connect(std::filesystem::path(profile),
                                 {.server = server, .dataset = dataset, .interrupt = CheckSignals});
  });
  return OracleHandle(remote, remote.get());
}

nb::dict Facts(const OracleHandle& oracle) {
  const Dataset& dataset = oracle.get().dataset();
  nb::dict facts;
  facts["name"] = dataset.name;
  facts["schema"] = SchemaText(dataset.schema);
  facts["rows"] = dataset.size.rows;
  facts["epsilon"] = dataset.guarantee.epsilon;
  facts["delta"] = dataset.guarantee.delta;
  return facts;
}

nb::list Budget(const OracleHandle& oracle) {
  RemoteOracle& remote = oracle.remote();
  const Balance balance = Released([&] { return remote.Budget(); });
  nb::list amounts;
  for (const Cost& cost : {balance.granted, balance.spent, balance.remaining}) {
    amounts.append(ToPython(remote.dataset().guarantee, cost));
  }
  return amounts;
}

nb::tuple History(const OracleHandle& oracle, int64_t before) {
  RemoteOracle& remote = oracle.remote();
  const HistoryPage page = Released([&] { return remote.History(before); });
  nb::list entries;
  for (const HistoryEntry& entry : page.entries) {
    nb::dict fields = ToPython(remote.dataset().guarantee, entry.cost);
    fields["time"] = entry.unix_micros;
    fields["call"] = entry.call;
    fields["state"] = entry.state;
    fields["summary"] = ToPython(absl::string_view(entry.summary));
    fields["request_id"] = entry.request_id;
    entries.append(fields);
  }
  return nb::make_tuple(entries, page.next);
}

Results AskSummary(const OracleHandle& oracle, const nb::dict& aggregates, const nb::list& keys,
                   nb::handle filter, const AskOptions& options) {
  Summary summary{.filter = ToExpr(SchemaOf(oracle), filter)};
  for (const auto& [name, aggregate] : aggregates) {
    summary.aggregates.push_back(nb::cast<Aggregate>(aggregate));
    summary.aggregates.back().name = nb::cast<std::string>(name);
  }
  for (const Expr& key : ToExprs(oracle, keys)) {
    const Expr named = Key(key).source();
    summary.keys.push_back(
        {named.node().op == Op::kColumn ? named.node().name : ToString(named, 60), key});
  }
  return oracle.Use([&](Oracle& o) { return Summarize(o, {summary}, options); });
}

Results AskCdf(const OracleHandle& oracle, nb::handle value, nb::handle filter, const nb::list& at,
               int64_t points, const AskOptions& options) {
  CdfRequest request{
      "", ToExpr(SchemaOf(oracle), value), ToExpr(SchemaOf(oracle), filter), {}, points};
  request.name = request.value.node().op == Op::kColumn ? request.value.node().name : "value";
  for (const nb::handle point : at) request.at.push_back(ToValue(point));
  return oracle.Use([&](Oracle& o) { return Cdf(o, request, options); });
}

nb::tuple Choose(const OracleHandle& oracle, const nb::list& values, const AskOptions& options) {
  SelectRequest request{.spend = options.spend,
                        .options = {options.request_id, !options.fresh, {}, options.quote}};
  for (const Expr& value : ToExprs(oracle, values)) request.candidates.push_back({Sum(value)});
  const SelectReply reply = oracle.Use([&](Oracle& o) -> absl::StatusOr<SelectReply> {
    if (o.extended() == nullptr) return BadInput("this oracle has only `query`");
    return o.extended()->Select(request);
  });
  return nb::make_tuple(reply.picks.empty() ? -1 : reply.picks[0].index,
                        Results{.receipt = reply.receipt});
}

void BindSpending(nb::module_& module) {
  nb::class_<Spend>(module, "Spend")
      .def("__init__", [](Spend* self, const std::string& kind, double amount, double confidence) {
        const Spend spend = kind == "tolerance" ? Spend::Tolerance(amount)
                            : kind == "margin"  ? Spend::Margin(amount)
                            : kind == "epsilon" ? Spend::Epsilon(amount)
                                                : Spend::Rho(amount);
        Check(spend.WithConfidence(confidence).Validate());
        new (self) Spend(spend.WithConfidence(confidence));
      });
  nb::class_<Aim>(module, "Allowance",
                  "What a learner may spend. Pass it, or parts of it, as `allowance=`.")
      .def(
          "part",
          [](const Aim& aim, double share) {
            if (!(share > 0 && share <= 1)) Check(BadInput("a share is above 0 and at most 1"));
            return aim.Part(share);
          },
          "share"_a, "That share of the budget, and of the chance of failure.")
      .def("spend", &Aim::ToSpend);
  nb::class_<AskOptions>(module, "AskOptions")
      .def(nb::init<Spend, bool, bool, bool, std::string>());
}

}  // namespace

void BindOracle(nb::module_& module) {
  BindSpending(module);
  nb::class_<Results>(module, "Results")
      .def("__len__", [](const Results& results) { return results.tables.size(); })
      .def("table", &TableAt);
  nb::class_<OracleHandle>(module, "Oracle")
      .def("facts", &Facts)
      .def("budget", &Budget)
      .def("history", &History)
      .def("receipt", &ReceiptOfResults)
      .def("summarize", &AskSummary)
      .def("cdf", &AskCdf)
      .def("select", &Choose)
      .def("sql",
           [](const OracleHandle& oracle, const std::string& text, bool any_table,
              const AskOptions& options) {
             return oracle.Use([&](Oracle& o) -> absl::StatusOr<Results> {
               PRIVSQ_ASSIGN_OR_RETURN(const SqlBatch batch, SqlBatch::Parse(text));
               return batch.Run(o, options, any_table);
             });
           })
      .def("sums",
           [](const OracleHandle& oracle, const nb::list& objects, nb::handle where, bool as_shares,
              const AskOptions& options) {
             const std::vector<Expr> values = ToExprs(oracle, objects);
             const Expr filter = ToExpr(SchemaOf(oracle), where);
             return oracle.Use(
                 [&](Oracle& o) { return Sums(o, values, filter, as_shares, options); });
           })
      .def("describe", [](const OracleHandle& oracle, const std::vector<std::string>& columns,
                          nb::handle where, const AskOptions& options) {
        const Expr filter = ToExpr(SchemaOf(oracle), where);
        return oracle.Use([&](Oracle& o) { return Describe(o, columns, filter, options); });
      });
  module.def("connect", &Connect);
  module.def("table_oracle",
             [](const Table& table) { return OracleHandle(std::make_shared<TableOracle>(table)); });
}

}  // namespace privsq::python
