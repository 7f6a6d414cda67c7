#include "client/stats/grouping.h"

#include <algorithm>
#include <map>

#include "client/stats/formula.h"
#include "common/model/program.h"

namespace privsq {
namespace {

// The most values of a column that are tried one by one.
constexpr uint64_t kMostTried = 1 << 17;

bool Before(const Value& a, const Value& b) { return SqlOrder(a, b) < 0; }

absl::StatusOr<Grouping> Plain(const Schema& schema, Key key) {
  PRIVSQ_ASSIGN_OR_RETURN(std::vector<Value> labels, GroupLabels(schema, key));
  return Grouping{std::move(key), std::move(labels)};
}

// The values that `filter` allows `column`, if it lists them.
std::optional<std::vector<Value>> ListedBy(const Expr& filter, const Expr& column) {
  const ExprNode& node = filter.node();
  if (node.op == Op::kAnd) {
    for (const Expr& part : node.args) {
      if (auto values = ListedBy(part, column)) return values;
    }
  }
  if (node.args.empty() || !SameExpr(node.args[0], column)) return std::nullopt;
  if (node.op == Op::kIn) return node.values;
  if (node.op == Op::kEqual && node.args[1].node().op == Op::kConstant) {
    return node.args[1].node().values;
  }
  return std::nullopt;
}

// Collects the results of a choice among constants. False if `expr` is anything else.
bool AddChoices(const Expr& expr, std::vector<Value>& choices) {
  const ExprNode& node = expr.node();
  if (node.op == Op::kConstant) choices.push_back(node.values[0]);
  if (node.op != Op::kIf) return node.op == Op::kConstant;
  return choices.size() < kMostTried && AddChoices(node.args[1], choices) &&
         AddChoices(node.args[2], choices);
}

// The groups of `inner`, merged where `formula` gives them the same value. Text keeps the order in
// which it first appears, so that "young", "adult" and "old" follow age.
Grouping Mapped(const Grouping& inner, Formula& formula) {
  std::vector<Value> results;
  for (const Value& label : inner.labels) results.push_back(formula.Evaluate(label));
  std::map<Value, int32_t, decltype(&Before)> groups(&Before);
  Grouping outer;
  for (const Value& result : results) {
    if (groups.emplace(result, 0).second) outer.labels.push_back(result);
  }
  std::ranges::stable_sort(outer.labels, [](const Value& a, const Value& b) {
    return (TypeOf(a) != Type::kString || TypeOf(b) != Type::kString) && Before(a, b);
  });
  for (int32_t i = 0; i < outer.labels.size(); ++i) groups[outer.labels[i]] = i;
  std::vector<int32_t> merged;
  for (const Value& result : results) merged.push_back(groups[result]);
  outer.key = inner.key.Merged(merged);
  return outer;
}

// The one argument of `expr` that is not constant, if there is just one.
const Expr* VaryingArgument(const Expr& expr) {
  const Expr* found = nullptr;
  for (const Expr& arg : expr.node().args) {
    if (ColumnsOf(arg).empty()) continue;
    if (found != nullptr && !SameExpr(*found, arg)) return nullptr;
    found = &arg;
  }
  return found;
}

// Sub-expressions of which `expr` may be a function, innermost first.
std::vector<Expr> Cores(const Schema& schema, const Expr& expr) {
  std::vector<Expr> cores;
  for (const Expr* inner = VaryingArgument(expr); inner; inner = VaryingArgument(*inner)) {
    cores.push_back(*inner);
  }
  if (const std::vector<std::string> columns = ColumnsOf(expr); columns.size() == 1) {
    cores.push_back(Col(columns[0]));
  }
  std::erase_if(cores, [&](const Expr& core) {
    const absl::StatusOr<ExprType> type = TypeOf(schema, core);
    const Field* field = FieldOf(schema, core);
    if (!type.ok() || (field != nullptr && field->open())) return true;
    if (type->type == Type::kString || (field != nullptr && field->listed())) return false;
    return type->type == Type::kNumber || !(type->high - type->low < kMostTried);
  });
  std::ranges::reverse(cores);
  return cores;
}

absl::StatusOr<Grouping> OpenGrouping(const Schema& schema, const Field& field, const Expr& filter,
                                      int stand_ins) {
  const Expr column = Col(field.name);
  if (auto listed = ListedBy(filter, column)) return ListedGrouping(schema, column, *listed);
  std::vector<Value> values;
  for (int i = 0; i < stand_ins; ++i) values.emplace_back(absl::StrCat(i));
  PRIVSQ_ASSIGN_OR_RETURN(Grouping grouping, ListedGrouping(schema, column, std::move(values)));
  grouping.open_column = field.name;
  return grouping;
}

}  // namespace

const Field* FieldOf(const Schema& schema, const Expr& expr) {
  if (expr.node().op != Op::kColumn) return nullptr;
  const absl::StatusOr<int> column = schema.Find(expr.node().name);
  return column.ok() ? &schema.fields[*column] : nullptr;
}

absl::StatusOr<Grouping> ListedGrouping(const Schema& schema, const Expr& source,
                                        std::vector<Value> values) {
  std::map<Value, bool, decltype(&Before)> seen(&Before);
  std::erase_if(values, [&](const Value& v) { return IsMissing(v) || !seen.emplace(v, 1).second; });
  const size_t count = values.size();
  if (count == 0) {
    return Grouping{Key(IsNull(source)), {Missing{}, Missing{}}, 0};
  }
  PRIVSQ_ASSIGN_OR_RETURN(Grouping grouping, Plain(schema, Key::Listed(source, std::move(values))));
  grouping.others = count;
  return grouping;
}

absl::StatusOr<Grouping> MakeGrouping(const Schema& schema, const GroupBy& by, const Expr& filter,
                                      int stand_ins) {
  if (by.value.node().op >= Op::kLevels) return Plain(schema, Key(by.value));
  const Field* field = FieldOf(schema, by.value);
  if (field != nullptr && field->open()) return OpenGrouping(schema, *field, filter, stand_ins);
  PRIVSQ_ASSIGN_OR_RETURN(const ExprType type, TypeOf(schema, by.value));

  if (field == nullptr && type.type != Type::kBoolean) {
    for (const Expr& core : Cores(schema, by.value)) {
      std::optional<Formula> formula = Formula::Create(by.value, {&core, 1});
      const absl::StatusOr<Grouping> inner = Plain(schema, Key(core));
      if (formula && inner.ok()) return Mapped(*inner, *formula);
    }
    if (std::vector<Value> choices; type.type != Type::kString && AddChoices(by.value, choices)) {
      std::ranges::sort(choices, Before);
      return ListedGrouping(schema, by.value, std::move(choices));
    }
  }
  absl::StatusOr<Grouping> grouping = Plain(schema, Key(by.value));
  if (grouping.ok() || type.type == Type::kString) return grouping;
  const std::string text = ToString(by.value, 80);
  return BadInput("cannot group by ", text, ", whose values are too many to list; group by bins, ",
                  type.type == Type::kDate
                      ? absl::StrCat("such as EXTRACT(YEAR FROM ", text, ")")
                      : absl::StrCat("such as WIDTH_BUCKET(", text, ", 0, 1000, 10)"),
                  " or a CASE");
}

}  // namespace privsq
