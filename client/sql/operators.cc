// SQL's operators and CASE.

#include <algorithm>
#include <cmath>

#include "client/sql/binder.h"
#include "client/sql/text.h"

namespace privsq::sql {
namespace {

Bound Condition(Expr expr) { return {std::move(expr), Type::kBoolean}; }

absl::StatusOr<Bound> Comparison(const std::string& name, Bound a, Bound b) {
  PRIVSQ_RETURN_IF_ERROR(Unify({&a, &b}).status());
  const Expr& x = a.expr;
  const Expr& y = b.expr;
  if (name == "=" || name == "==") return Condition(x == y);
  if (name == "<>") return Condition(x != y);
  if (name == "<") return Condition(x < y);
  if (name == "<=") return Condition(x <= y);
  if (name == ">") return Condition(x > y);
  if (name == ">=") return Condition(x >= y);
  if (name == "is the same as") return Condition(IsTrue(x == y) || (IsNull(x) && IsNull(y)));
  return BadInput("the operator ", name, " is not supported");
}

absl::StatusOr<Bound> InList(std::vector<Bound>& args) {
  std::vector<Value> constants;
  std::vector<Expr> tests;
  for (size_t i = 1; i < args.size(); ++i) {
    PRIVSQ_RETURN_IF_ERROR(Unify({&args[0], &args[i]}).status());
    if (std::optional<Value> constant = ConstantOf(args[i])) {
      constants.push_back(*std::move(constant));
    } else {
      tests.push_back(args[0].expr == args[i].expr);
    }
  }
  tests.push_back(In(args[0].expr, std::move(constants)));
  return Condition(tests.size() == 1 ? tests[0] : Any(std::move(tests)));
}

// Noisy answers are typed as numbers, so that dividing one count by another gives their ratio.
absl::StatusOr<Bound> Arithmetic(char sign, Bound a, Bound b) {
  if (a.type == Type::kString || b.type == Type::kString) {
    PRIVSQ_ASSIGN_OR_RETURN(const std::optional<Type> shared, Unify({&a, &b}));
    if (shared == Type::kString) return BadInput("text cannot be used in arithmetic");
  }
  const bool whole = a.type != Type::kNumber && b.type != Type::kNumber;
  const bool one_date = (a.type == Type::kDate) != (b.type == Type::kDate);
  const Type type = whole ? Type::kInteger : Type::kNumber;
  if (sign == '+') return Bound{a.expr + b.expr, one_date ? Type::kDate : type};
  if (sign == '-' && (!one_date || a.type == Type::kDate)) {
    return Bound{a.expr - b.expr, one_date ? Type::kDate : type};
  }
  if (a.type == Type::kDate || b.type == Type::kDate) {
    return BadInput("days can be added to a date or subtracted from it, and so can another date");
  }
  if (sign == '*') return Bound{a.expr * b.expr, type};
  if (sign == '/') return Bound{whole ? Truncate(a.expr / b.expr) : a.expr / b.expr, type};

  const Expr remainder = a.expr - b.expr * Truncate(a.expr / b.expr);
  const std::optional<double> divisor = AsNumber(ConstantOf(b).value_or(Missing{}));
  if (!divisor || *divisor == 0) return Bound{remainder, type};
  // Range analysis cannot see that a remainder is small, or that it has the sign of `a`.
  const double most = std::abs(*divisor) - (whole ? 1 : 0);
  return Bound{If(a.expr < 0, Clamp(remainder, -most, 0), Clamp(remainder, 0, most)), type};
}

absl::StatusOr<Bound> Power(const Bound& base, const Bound& exponent) {
  const double times = AsNumber(ConstantOf(exponent).value_or(Missing{})).value_or(0);
  if (times < 1 || times > 16 || times != std::floor(times) || base.type == Type::kString) {
    return BadInput("a number can be raised only to a constant whole power from 1 to 16");
  }
  const Expr factor = std::fmod(times, 2) == 0 ? Abs(base.expr) : base.expr;
  Expr product = factor;
  for (int i = 1; i < times; ++i) product = product * factor;
  return Bound{product, Type::kNumber};
}

}  // namespace

absl::StatusOr<Bound> BindOperator(const Schema& schema, const Syntax& syntax,
                                   std::vector<Bound>& args) {
  const std::string& name = syntax.name;
  const Expr& x = args[0].expr;
  if (name == "and" || name == "or") {
    std::vector<Expr> parts;
    for (const Bound& arg : args) parts.push_back(arg.expr);
    return Condition(name == "and" ? All(std::move(parts)) : Any(std::move(parts)));
  }
  if (name == "not") return Condition(!x);
  if (name == "is null") return Condition(IsNull(x));
  if (name == "is true") return Condition(IsTrue(x));
  if (name == "is false") return Condition(IsTrue(!x));
  if (name == "in") return InList(args);
  if (name == "between") {
    PRIVSQ_ASSIGN_OR_RETURN(const Bound above, Comparison(">=", args[0], args[1]));
    PRIVSQ_ASSIGN_OR_RETURN(const Bound below, Comparison("<=", args[0], args.back()));
    return Condition(above.expr && below.expr);
  }
  if (args.size() == 1) {
    if (name != "+" && name != "-") return BadInput("the operator ", name, " is not supported");
    return Arithmetic(name[0], Literal(int64_t{0}), args[0]);
  }
  if (name == "like" || name == "ilike") return Like(schema, args[0], args[1], name == "ilike");
  if (name == "||") return Concatenate(schema, args[0], args[1]);
  if (name == "^") return Power(args[0], args[1]);
  if (name.size() == 1 && absl::string_view("+-*/%").find(name[0]) != absl::string_view::npos) {
    return Arithmetic(name[0], args[0], args[1]);
  }
  return Comparison(name, args[0], args[1]);
}

absl::StatusOr<Bound> BindCase(const Syntax& syntax, std::vector<Bound>& args) {
  const bool has_subject = !syntax.name.empty();
  std::vector<Expr> conditions;
  std::vector<Bound*> results;
  for (size_t i = has_subject ? 1 : 0; i + 1 < args.size(); i += 2) {
    if (has_subject) {
      PRIVSQ_ASSIGN_OR_RETURN(args[i], Comparison("=", args[0], args[i]));
    }
    conditions.push_back(args[i].expr);
    results.push_back(&args[i + 1]);
  }
  results.push_back(&args.back());
  PRIVSQ_ASSIGN_OR_RETURN(const std::optional<Type> type, Unify(results));
  std::vector<Expr> values;
  for (const Bound* result : results) values.push_back(result->expr);
  return Bound{FirstThatHolds(conditions, values), type};
}

}  // namespace privsq::sql
