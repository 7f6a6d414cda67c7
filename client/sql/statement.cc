#include "client/sql/statement.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "client/stats/formula.h"
#include "common/model/printable.h"

namespace privsq::sql {
namespace {

const absl::flat_hash_map<absl::string_view, Aggregate::Kind>& AggregateKinds() {
  static const auto* const kKinds = new absl::flat_hash_map<absl::string_view, Aggregate::Kind>{
      {"count", Aggregate::kCount},
      {"sum", Aggregate::kSum},
      {"avg", Aggregate::kMean},
      {"mean", Aggregate::kMean},
      {"variance", Aggregate::kVariance},
      {"var_samp", Aggregate::kVariance},
      {"var_pop", Aggregate::kPopulationVariance},
      {"stddev", Aggregate::kStandardDeviation},
      {"stddev_samp", Aggregate::kStandardDeviation},
      {"stddev_pop", Aggregate::kPopulationStandardDeviation},
      {"median", Aggregate::kPercentile},
      {"percentile_disc", Aggregate::kPercentile},
      {"quantile_disc", Aggregate::kPercentile},
      {"percentile_cont", Aggregate::kInterpolatedPercentile},
      {"quantile_cont", Aggregate::kInterpolatedPercentile}};
  return *kKinds;
}

bool TakesRank(const Syntax& call) {
  return call.kind == Syntax::kFunction &&
         (absl::StartsWith(call.name, "percentile_") || absl::StartsWith(call.name, "quantile_"));
}

// As PostgreSQL names an output that has no alias.
std::string DefaultName(const Syntax& syntax, const Schema& schema) {
  if (syntax.kind == Syntax::kColumn) {
    const absl::StatusOr<int> column = schema.Find(syntax.name);
    return column.ok() ? schema.fields[*column].name : syntax.name;
  }
  if (syntax.kind == Syntax::kCast) {
    const std::string inner = DefaultName(syntax.args[0], schema);
    return inner == "?column?" || inner == "case" ? syntax.name : inner;
  }
  return syntax.kind == Syntax::kFunction ? syntax.name
         : syntax.kind == Syntax::kCase   ? "case"
                                          : "?column?";
}

class StatementBinder {
 public:
  StatementBinder(const Source& source, Program& program, const Select& select)
      : source_(source),
        schema_(program.schema()),
        select_(select),
        rows_(source, program, {select.table, select.table_alias}),
        groups_(source, program, {select.table, select.table_alias},
                [this](const Syntax& syntax) { return Resolve(syntax); }) {}

  absl::StatusOr<Statement> Run() && {
    if (select_.where) {
      PRIVSQ_ASSIGN_OR_RETURN(const Bound filter, rows_.BindCondition(*select_.where));
      statement_.summary.filter = filter.expr;
    }
    for (const Syntax& key : select_.group_by) PRIVSQ_RETURN_IF_ERROR(AddKey(key));
    for (const SelectItem& item : select_.items) PRIVSQ_RETURN_IF_ERROR(AddItem(item));
    names_outputs_ = true;
    for (const OrderItem& item : select_.order_by) PRIVSQ_RETURN_IF_ERROR(AddOrder(item));
    if (select_.having) PRIVSQ_RETURN_IF_ERROR(AddHaving(*select_.having));
    PRIVSQ_RETURN_IF_ERROR(ReadCount(select_.limit, statement_.limit));
    PRIVSQ_RETURN_IF_ERROR(ReadCount(select_.offset, statement_.offset));
    if (statement_.summary.aggregates.empty()) {
      return source_.Error(select_.items[0].value.at,
                           "a statement needs an aggregate, such as COUNT(*)");
    }
    return std::move(statement_);
  }

 private:
  // The item that a number names in GROUP BY or ORDER BY, or -1 if `syntax` is no number.
  absl::StatusOr<int> Ordinal(const Syntax& syntax) const {
    if (syntax.kind != Syntax::kConstant) return -1;
    const auto* place = std::get_if<int64_t>(&syntax.value);
    if (place != nullptr && *place >= 1 && *place <= select_.items.size()) return *place - 1;
    return source_.Error(syntax.at, "a constant here is a place in the select list, from 1 to ",
                         select_.items.size(), "; a column's name goes in double quotes");
  }

  absl::Status AddKey(const Syntax& written) {
    PRIVSQ_ASSIGN_OR_RETURN(const int place, Ordinal(written));
    const Syntax* key = place < 0 ? &written : &select_.items[place].value;
    if (place < 0 && written.kind == Syntax::kColumn && !schema_.Find(written.name).ok()) {
      for (const SelectItem& item : select_.items) {
        if (absl::EqualsIgnoreCase(item.alias, written.name)) key = &item.value;
      }
    }
    PRIVSQ_ASSIGN_OR_RETURN(const Bound bound, rows_.Bind(*key));
    if (std::ranges::any_of(keys_,
                            [&](const Expr& other) { return SameExpr(other, bound.expr); })) {
      return absl::OkStatus();
    }
    const GroupBy by{.value = bound.expr};
    PRIVSQ_RETURN_IF_ERROR(source_.Mark(key->at, MakeGrouping(schema_, by).status()));
    statement_.summary.keys.push_back(by);
    keys_.push_back(bound.expr);
    return absl::OkStatus();
  }

  // Sees that `bound` has one value for each group.
  absl::StatusOr<Bound> Grouped(const Syntax& syntax, absl::StatusOr<Bound> bound) const {
    if (!bound.ok() || (bound->noisy && bound->expr.node().op == Op::kColumn)) return bound;
    std::vector<Expr> inputs = keys_;
    std::string loose;
    for (const std::string& name : ColumnsOf(bound->expr)) {
      const auto is_key = [&](const Expr& key) { return key.node().name == name; };
      if (name[0] == '\0') {
        inputs.push_back(Col(name));
      } else if (std::ranges::none_of(keys_, is_key)) {
        loose = name;
      }
    }
    if (Formula::Create(bound->expr, inputs)) return bound;
    return source_.Error(syntax.at, "rows cannot be read, so ", Quoted(loose),
                         " must be in GROUP BY or inside an aggregate");
  }

  // A list of ranks makes a column for each.
  absl::Status AddItem(const SelectItem& item) {
    const Syntax& value = item.value;
    const std::string name = item.alias.empty() ? DefaultName(value, schema_) : item.alias;
    first_outputs_.push_back(statement_.outputs.size());
    if (!TakesRank(value) || value.args.empty() || value.args.back().kind != Syntax::kList ||
        value.args.back().args.empty()) {
      return AddOutput(name, value);
    }
    Syntax single = value;
    for (const Syntax& rank : value.args.back().args) {
      single.args.back() = rank;
      PRIVSQ_ASSIGN_OR_RETURN(const double share, rows_.BindNumber(rank));
      PRIVSQ_RETURN_IF_ERROR(AddOutput(absl::StrFormat("%s_%g", name, 100 * share), single));
    }
    return absl::OkStatus();
  }

  absl::Status AddOutput(const std::string& name, const Syntax& syntax) {
    PRIVSQ_ASSIGN_OR_RETURN(Bound value, Grouped(syntax, groups_.Bind(syntax)));
    std::string unique = name;
    while (!names_.insert(unique).second) unique = absl::StrCat(name, "_", ++repeats_[name] + 1);
    statement_.outputs.push_back({std::move(unique), std::move(value)});
    return absl::OkStatus();
  }

  absl::Status AddOrder(const OrderItem& item) {
    PRIVSQ_ASSIGN_OR_RETURN(const int place, Ordinal(item.value));
    PRIVSQ_ASSIGN_OR_RETURN(const Bound value, place >= 0
                                                   ? statement_.outputs[first_outputs_[place]].value
                                                   : Grouped(item.value, groups_.Bind(item.value)));
    statement_.order.push_back({value.expr, item.descending, item.nulls_first});
    return absl::OkStatus();
  }

  absl::Status AddHaving(const Syntax& syntax) {
    PRIVSQ_ASSIGN_OR_RETURN(const Bound having, Grouped(syntax, groups_.BindCondition(syntax)));
    statement_.having = having.expr;
    return RefuseTotals(syntax, having.expr);
  }

  absl::Status RefuseTotals(const Syntax& syntax, const Expr& expr) const {
    const std::vector<std::string> names = ColumnsOf(expr);
    for (size_t i = 0; i < statement_.totals.size(); ++i) {
      if (std::ranges::count(names, TotalColumn(i).node().name) > 0) {
        return source_.Error(syntax.at, "a total made by OVER cannot be used here");
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadCount(const std::optional<Syntax>& syntax, size_t& count) {
    if (!syntax || (syntax->kind == Syntax::kConstant && IsMissing(syntax->value)))
      return absl::OkStatus();
    PRIVSQ_ASSIGN_OR_RETURN(const double number, rows_.BindNumber(*syntax));
    if (number < 0) return source_.Error(syntax->at, "LIMIT and OFFSET cannot be negative");
    count = static_cast<size_t>(std::min(std::round(number), 1e18));
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<Bound>> Resolve(const Syntax& syntax) {
    if (syntax.kind == Syntax::kFunction) {
      if (!IsAggregate(syntax.name)) return std::nullopt;
      return syntax.partition ? AddTotal(syntax) : AddAggregate(syntax);
    }
    for (const Statement::Output& output : statement_.outputs) {
      if (names_outputs_ && IsMissing(syntax.value) &&
          absl::EqualsIgnoreCase(output.name, syntax.name)) {
        return output.value;
      }
    }
    return std::nullopt;
  }

  absl::StatusOr<Bound> AddTotal(const Syntax& call) {
    if (call.name != "sum" || call.args.size() != 1 || !call.filter.empty()) {
      return source_.Error(call.at,
                           "OVER is only for totals of groups, as in SUM(COUNT(*)) OVER ()");
    }
    std::vector<Expr> parts;
    for (const std::vector<Syntax>* list : {&call.args, &*call.partition}) {
      for (const Syntax& syntax : *list) {
        PRIVSQ_ASSIGN_OR_RETURN(const Bound part, Grouped(syntax, groups_.Bind(syntax)));
        PRIVSQ_RETURN_IF_ERROR(RefuseTotals(syntax, part.expr));
        parts.push_back(part.expr);
      }
    }
    statement_.totals.push_back({parts[0], {parts.begin() + 1, parts.end()}});
    return Bound{TotalColumn(statement_.totals.size() - 1), Type::kNumber, true};
  }

  absl::StatusOr<Bound> AddAggregate(const Syntax& call) {
    const auto kind = AggregateKinds().find(call.name);
    if (kind == AggregateKinds().end()) {
      return source_.Error(call.at, absl::AsciiStrToUpper(call.name),
                           " is one person's value, so it ",
                           "cannot be private; ask for a percentile, as in PERCENTILE_DISC(",
                           call.name == "min" ? "0.01" : "0.99", ") WITHIN GROUP (ORDER BY x)");
    }
    Aggregate aggregate{call.name, kind->second};
    const bool ranked = TakesRank(call);
    if (call.args.size() + call.within_group.size() != (ranked ? 2 : 1) || call.args.empty()) {
      return source_.Error(call.at, "write ", absl::AsciiStrToUpper(call.name),
                           ranked                 ? "(0.9) WITHIN GROUP (ORDER BY x)"
                           : call.name == "count" ? "(*) or COUNT(x)"
                                                  : "(x)");
    }
    const Syntax& argument = call.within_group.empty() ? call.args[0] : call.within_group[0];
    Bound value = Literal(int64_t{1});
    if (argument.kind != Syntax::kStar || call.name != "count") {
      PRIVSQ_ASSIGN_OR_RETURN(value, rows_.Bind(argument));
    }
    aggregate.value = value.expr;
    if (ranked) {
      PRIVSQ_ASSIGN_OR_RETURN(aggregate.rank, rows_.BindNumber(call.args.back()));
      if (call.descending) aggregate.rank = 1 - aggregate.rank;
    }
    for (const Syntax& syntax : call.filter) {
      PRIVSQ_ASSIGN_OR_RETURN(const Bound filter, rows_.BindCondition(syntax));
      aggregate.filter = filter.expr;
    }
    PRIVSQ_RETURN_IF_ERROR(source_.Mark(call.at, CheckAggregate(schema_, aggregate)));

    std::vector<Aggregate>& all = statement_.summary.aggregates;
    const size_t index = std::ranges::find_if(all,
                                              [&](const Aggregate& other) {
                                                return other.kind == aggregate.kind &&
                                                       other.rank == aggregate.rank &&
                                                       SameExpr(other.filter, aggregate.filter) &&
                                                       SameExpr(other.value, aggregate.value);
                                              }) -
                         all.begin();
    const bool keeps_type = (value.type == Type::kDate || value.type == Type::kString) &&
                            (aggregate.is_percentile() || aggregate.kind == Aggregate::kMean);
    if (index == all.size()) all.push_back(std::move(aggregate));
    return Bound{AggregateColumn(index), keeps_type ? value.type : Type::kNumber, true};
  }

  const Source& source_;
  const Schema& schema_;
  const Select& select_;
  Binder rows_;
  Binder groups_;
  Statement statement_;
  std::vector<Expr> keys_;
  std::vector<size_t> first_outputs_;  // Of each item.
  absl::flat_hash_set<std::string> names_;
  absl::flat_hash_map<std::string, int> repeats_;
  bool names_outputs_ = false;  // Whether a name may now mean an output.
};

}  // namespace

bool IsAggregate(absl::string_view function) {
  return AggregateKinds().contains(function) || function == "min" || function == "max";
}

Expr AggregateColumn(size_t index) {
  return Col(std::string(1, '\0') + absl::StrCat("aggregate ", index));
}
Expr TotalColumn(size_t index) { return Col(std::string(1, '\0') + absl::StrCat("total ", index)); }

absl::StatusOr<Statement> BindStatement(const Source& source, Program& program,
                                        const Select& select) {
  return StatementBinder(source, program, select).Run();
}

}  // namespace privsq::sql
