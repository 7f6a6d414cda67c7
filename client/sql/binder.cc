#include "client/sql/binder.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "client/stats/formula.h"
#include "common/model/printable.h"

namespace privsq::sql {
namespace {

// A longer CASE is made a balanced tree, to stay within the limit on depth.
constexpr size_t kLongestChain = 16;

bool IsLiteral(const Bound& bound) { return bound.expr.node().op == Op::kConstant; }
bool IsNumeric(Type type) { return type != Type::kString && type != Type::kDate; }

bool TakesList(const Syntax& syntax) {
  return syntax.name == "in" || syntax.name == "between" || syntax.name == "width_bucket";
}

bool TakesConditions(const Syntax& syntax) {
  const std::string& name = syntax.name;
  return syntax.kind == Syntax::kOperator && (name == "and" || name == "or" || name == "not" ||
                                              name == "is true" || name == "is false");
}

}  // namespace

Bound Literal(Value value) {
  const std::optional<Type> type = TypeOf(value);
  return {std::move(value), type};
}

std::optional<Value> ConstantOf(const Bound& bound) {
  if (IsLiteral(bound)) return bound.expr.node().values[0];
  std::optional<Formula> formula = Formula::Create(bound.expr);
  if (!formula) return std::nullopt;
  return formula->Evaluate();
}

absl::StatusOr<std::optional<Type>> Unify(const std::vector<Bound*>& values) {
  // What is not a literal has the first say, and text in quotes the last.
  const auto say = [](const Bound* value) {
    return !value->type ? 0 : !IsLiteral(*value) ? 3 : value->type == Type::kString ? 1 : 2;
  };
  std::optional<Type> shared = (*std::ranges::max_element(values, {}, say))->type;
  for (Bound* value : values) {
    if (!value->type || value->type == shared) continue;
    if (IsLiteral(*value) && (value->type == Type::kString || shared == Type::kString)) {
      const std::string text = ToString(value->expr.node().values[0]);
      std::optional<Value> read = ParseValue(text, *shared);
      if (!read && shared == Type::kInteger) read = ParseValue(text, Type::kNumber);
      if (!read) {
        return BadInput(Quoted(text), " is not of type ", TypeName(*shared),
                        shared == Type::kDate ? "; write a date as 'YYYY-MM-DD'" : "");
      }
      *value = Literal(*std::move(read));
    }
    if (value->type == shared) continue;
    if (!IsNumeric(*value->type) || !IsNumeric(*shared)) {
      return BadInput("the types ", TypeName(*shared), " and ", TypeName(*value->type),
                      " do not mix",
                      shared == Type::kDate ? "; write a date in quotes, as '2020-01-31'" : "");
    }
    shared =
        value->type == Type::kNumber || shared == Type::kNumber ? Type::kNumber : Type::kInteger;
  }
  return shared;
}

Expr FirstThatHolds(std::span<const Expr> conditions, std::span<const Expr> results) {
  if (conditions.empty()) return results[0];
  const size_t half = conditions.size() > kLongestChain ? conditions.size() / 2 : 1;
  return If(half == 1 ? conditions[0] : Any({conditions.begin(), conditions.begin() + half}),
            FirstThatHolds(conditions.first(half - 1), results.first(half)),
            FirstThatHolds(conditions.subspan(half), results.subspan(half)));
}

absl::StatusOr<Bound> Binder::Column(const Syntax& syntax) const {
  if (const auto* table = std::get_if<std::string>(&syntax.value)) {
    const auto names = [&](const std::string& name) {
      return absl::EqualsIgnoreCase(name, *table);
    };
    if (std::ranges::none_of(tables_, names)) {
      return BadInput("there is no table ", Quoted(*table),
                      "; a column's name that has a dot goes in double quotes");
    }
  }
  const Schema& schema = program_.schema();
  const absl::StatusOr<int> column = schema.Find(syntax.name);
  if (column.ok()) return Bound{Col(schema.fields[*column].name), schema.fields[*column].type};

  const absl::string_view typed = source_.From(syntax.at);
  for (const Field& field : schema.fields) {
    if (field.name.size() > syntax.name.size() && absl::StartsWithIgnoreCase(typed, field.name)) {
      return BadInput("put the name in double quotes: ", Quoted(field.name));
    }
    if (std::ranges::count(field.levels, Value(syntax.name)) > 0) {
      return BadInput("there is no column ", Quoted(syntax.name), "; text goes in single quotes: '",
                      Printable(syntax.name), "'");
    }
  }
  if (absl::StartsWith(typed, "‘") || absl::StartsWith(typed, "“")) {
    return BadInput("SQL needs straight quotes: ' around text, and \" around a name");
  }
  return column.status();
}

absl::Status Binder::AddArguments(const Syntax& syntax, std::vector<Bound>& args) {
  const bool conditions = TakesConditions(syntax);
  for (const Syntax& arg : syntax.args) {
    if (arg.kind == Syntax::kList && TakesList(syntax)) {
      PRIVSQ_RETURN_IF_ERROR(AddArguments(arg, args));
    } else {
      PRIVSQ_ASSIGN_OR_RETURN(args.emplace_back(), conditions ? BindCondition(arg) : Bind(arg));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Bound> Binder::Bind(const Syntax& syntax) {
  if (hook_ && (syntax.kind == Syntax::kColumn || syntax.kind == Syntax::kFunction)) {
    PRIVSQ_ASSIGN_OR_RETURN(const std::optional<Bound> meaning, hook_(syntax));
    if (meaning) return *meaning;
  }
  if (syntax.kind == Syntax::kFunction && IsAggregate(syntax.name)) {
    return source_.Error(syntax.at,
                         "an aggregate cannot stand here; a condition on one goes in HAVING");
  }
  std::vector<Bound> args;
  PRIVSQ_RETURN_IF_ERROR(AddArguments(syntax, args));
  const Schema& schema = program_.schema();
  absl::StatusOr<Bound> bound;
  switch (syntax.kind) {
    case Syntax::kConstant:
      return Literal(syntax.value);
    case Syntax::kColumn:
      bound = Column(syntax);
      break;
    case Syntax::kStar:
      bound = BadInput("rows cannot be read; ask for aggregates, such as COUNT(*)");
      break;
    case Syntax::kList:
      bound = BadInput("a list cannot stand here");
      break;
    case Syntax::kOperator:
      bound = BindOperator(schema, syntax, args);
      break;
    case Syntax::kFunction:
      bound = BindFunction(schema, syntax, args);
      break;
    case Syntax::kCast:
      bound = BindCast(schema, syntax, args);
      break;
    case Syntax::kCase:
      bound = BindCase(syntax, args);
      break;
  }
  if (!bound.ok()) return source_.Mark(syntax.at, bound.status());
  bound->noisy = std::ranges::any_of(args, &Bound::noisy);
  if (bound->noisy || args.empty() || TakesConditions(syntax)) return bound;
  const absl::Status checked = bound->type == Type::kBoolean
                                   ? program_.AddCondition(bound->expr).status()
                                   : program_.AddTerm(bound->expr).status();
  return checked.ok() ? bound : source_.Mark(syntax.at, checked);
}

absl::StatusOr<Bound> Binder::BindCondition(const Syntax& syntax) {
  PRIVSQ_ASSIGN_OR_RETURN(Bound bound, Bind(syntax));
  if (bound.type == Type::kBoolean) return bound;
  if (bound.noisy)
    return source_.Error(syntax.at, "this is not a condition; compare it with a value");
  PRIVSQ_RETURN_IF_ERROR(source_.Mark(syntax.at, program_.AddCondition(bound.expr).status()));
  return bound;
}

absl::StatusOr<double> Binder::BindNumber(const Syntax& syntax) {
  PRIVSQ_ASSIGN_OR_RETURN(const Bound bound, Bind(syntax));
  const std::optional<double> number = AsNumber(ConstantOf(bound).value_or(Missing{}));
  if (!number) return source_.Error(syntax.at, "a constant number is needed here");
  return *number;
}

}  // namespace privsq::sql
