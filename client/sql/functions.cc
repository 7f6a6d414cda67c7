// SQL's functions of one row, and casts.

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/sql/binder.h"
#include "client/sql/text.h"
#include "common/model/printable.h"

namespace privsq::sql {
namespace {

bool OneOf(absl::string_view name, std::initializer_list<absl::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

std::optional<double> NumberOf(const Bound& bound) {
  return AsNumber(ConstantOf(bound).value_or(Missing{}));
}

std::string WordOf(const Bound& bound) {
  return absl::AsciiStrToLower(ToString(ConstantOf(bound).value_or(Missing{})));
}

// ROUND and TRUNC. Halves go away from zero.
absl::StatusOr<Bound> ToDigits(const Bound& x, std::optional<double> digits, bool round) {
  if (!digits || std::abs(*digits) > 15)
    return BadInput("the digits must be a constant from -15 to 15");
  const auto scale = static_cast<int64_t>(std::pow(10, std::abs(std::trunc(*digits))));
  const Expr scaled = *digits > 0 ? x.expr * scale : *digits < 0 ? x.expr / scale : x.expr;
  const Expr whole = Truncate(round ? scaled + If(x.expr < 0, -0.5, 0.5) : scaled);
  return Bound{*digits > 0 ? whole / scale : *digits < 0 ? whole * scale : whole, Type::kNumber};
}

absl::StatusOr<Bound> WidthBucket(std::vector<Bound>& args, bool listed) {
  if (listed) {
    std::vector<Expr> passed;
    for (size_t i = 1; i < args.size(); ++i) {
      PRIVSQ_RETURN_IF_ERROR(Unify({&args[0], &args[i]}).status());
      passed.push_back(args[0].expr >= args[i].expr);
    }
    return Bound{Total(std::move(passed)), Type::kInteger};
  }
  const auto number = [&](size_t i) {
    return args.size() == 4 ? NumberOf(args[i]).value_or(NAN) : NAN;
  };
  const double width = number(2) - number(1);
  const double count = number(3);
  if (!(std::abs(width) > 0 && count >= 1) || count != std::floor(count)) {
    return BadInput(
        "write WIDTH_BUCKET(x, low, high, count) or WIDTH_BUCKET(x, ARRAY[edges]), with constants");
  }
  return Bound{Clamp(Floor((args[0].expr - number(1)) * count / width) + 1, 0, count + 1),
               Type::kInteger};
}

absl::StatusOr<Bound> PartOfDate(const std::string& part, const Bound& date) {
  static const auto* const kParts =
      new std::map<std::string, DatePart>{{"year", DatePart::kYear},
                                          {"quarter", DatePart::kQuarter},
                                          {"month", DatePart::kMonth},
                                          {"day", DatePart::kDay},
                                          {"dow", DatePart::kDayOfWeek}};
  if (part == "decade")
    return Bound{Floor(Extract(DatePart::kYear, date.expr) / 10), Type::kNumber};
  if (part == "isodow") {
    return Bound{Extract(DatePart::kDayOfWeek, date.expr - 1) + 1, Type::kNumber};
  }
  const auto known = kParts->find(part);
  if (known == kParts->end()) {
    return BadInput("a date's parts are DECADE, YEAR, QUARTER, MONTH, DAY, DOW and ISODOW");
  }
  return Bound{Extract(known->second, date.expr), Type::kNumber};
}

// From 1970-01-01 to the first day of `year`.
Expr DaysToYear(const Expr& year) {
  return (year - 1970) * 365 + Floor((year - 1969) / 4) - Floor((year - 1901) / 100) +
         Floor((year - 1601) / 400);
}

absl::StatusOr<Bound> StartOf(const std::string& period, const Expr& date) {
  const Expr year = Extract(DatePart::kYear, date);
  if (period == "day") return Bound{date, Type::kDate};
  if (period == "week") return Bound{date - Extract(DatePart::kDayOfWeek, date - 1), Type::kDate};
  if (period == "month") return Bound{date - (Extract(DatePart::kDay, date) - 1), Type::kDate};
  if (period == "year") return Bound{Expr(Date{}) + DaysToYear(year), Type::kDate};
  if (period != "quarter")
    return BadInput("DATE_TRUNC takes 'year', 'quarter', 'month', 'week' or 'day'");
  // Later quarters are counted back from the next year, past any leap day.
  const Expr quarter = Extract(DatePart::kQuarter, date);
  const Expr later = DaysToYear(year + 1) - If(quarter == 2, 275, If(quarter == 3, 184, 92));
  return Bound{Expr(Date{}) + If(quarter == 1, DaysToYear(year), later), Type::kDate};
}

absl::StatusOr<Bound> OfDate(const std::string& name, std::vector<Bound>& args) {
  Bound any_date{Col(""), Type::kDate};
  PRIVSQ_RETURN_IF_ERROR(Unify({&any_date, &args.back()}).status());
  if (name == "date_trunc") return StartOf(WordOf(args[0]), args[1].expr);
  return PartOfDate(args.size() == 1 ? name : WordOf(args[0]), args.back());
}

absl::StatusOr<Bound> Choice(const std::string& name, std::vector<Bound>& args) {
  std::vector<Bound*> all;
  for (Bound& arg : args) all.push_back(&arg);
  PRIVSQ_ASSIGN_OR_RETURN(const std::optional<Type> type, Unify(all));
  std::vector<Expr> terms;
  for (const Bound& arg : args) terms.push_back(arg.expr);
  if (name == "nullif") return Bound{If(terms[0] == terms[1], Value(), terms[0]), args[0].type};
  return Bound{name == "least"      ? Least(terms)
               : name == "greatest" ? Greatest(terms)
                                    : Coalesce(terms),
               type};
}

absl::StatusOr<Bound> Days(const std::vector<Bound>& args) {
  constexpr double kDayField = 8;  // How the parser marks INTERVAL '3' DAY.
  std::vector<std::string> words = absl::StrSplit(WordOf(args[0]), ' ', absl::SkipEmpty());
  if (args.size() == 2 && NumberOf(args[1]) == kDayField) words.emplace_back("day");
  if (int32_t count = 0; words.size() == 2 && absl::SimpleAtoi(words[0], &count)) {
    if (OneOf(words[1], {"day", "days"})) return Literal(int64_t{count});
    if (OneOf(words[1], {"week", "weeks"})) return Literal(int64_t{7} * count);
  }
  return BadInput("an interval must be in days or weeks, such as INTERVAL '30 days'");
}

}  // namespace

absl::StatusOr<Bound> BindFunction(const Schema& schema, const Syntax& syntax,
                                   std::vector<Bound>& args) {
  const std::string& name = syntax.name;
  const size_t count = args.size();
  if (!syntax.filter.empty() || !syntax.within_group.empty() || syntax.partition) {
    return BadInput(Quoted(name), " is not a supported aggregate");
  }
  if (auto text = TextFunction(schema, name, args)) return *std::move(text);
  if (name == "current_date") {
    const absl::CivilDay today = absl::ToCivilDay(absl::Now(), absl::LocalTimeZone());
    return Literal(Date{static_cast<int32_t>(today - absl::CivilDay(1970))});
  }
  if (count > 0 && OneOf(name, {"coalesce", "least", "greatest"})) return Choice(name, args);
  if (count == 2 && OneOf(name, {"nullif", "ifnull"})) return Choice(name, args);
  if (count == 3 && OneOf(name, {"if", "iif"})) return BindCase({}, args);
  if (count == 2 && OneOf(name, {"mod", "pow", "power"})) {
    return BindOperator(schema, {.name = name == "mod" ? "%" : "^"}, args);
  }
  if ((count == 2 && OneOf(name, {"extract", "date_part", "date_trunc"})) ||
      (count == 1 && OneOf(name, {"year", "quarter", "month", "day"}))) {
    return OfDate(name, args);
  }
  if (count > 1 && name == "width_bucket") {
    return WidthBucket(args, syntax.args.size() == 2 && syntax.args[1].kind == Syntax::kList);
  }
  if (count > 0 && args[0].type != Type::kString && args[0].type != Type::kDate) {
    const Expr& x = args[0].expr;
    if (count == 1 && name == "abs") return Bound{Abs(x), args[0].type};
    if (count == 1 && name == "sign") return Bound{(x > 0) - (x < 0), Type::kNumber};
    if (count == 1 && name == "floor") return Bound{Floor(x), Type::kNumber};
    if (count == 1 && OneOf(name, {"ceil", "ceiling"})) return Bound{-Floor(-x), Type::kNumber};
    if (count <= 2 && OneOf(name, {"round", "trunc"})) {
      return ToDigits(args[0], count == 2 ? NumberOf(args[1]) : 0, name == "round");
    }
  }
  return BadInput(
      "there is no function ", Quoted(name), " of these arguments; the aggregates are ",
      "COUNT, SUM, AVG, VARIANCE, STDDEV, MEDIAN and PERCENTILE_DISC, and other functions ",
      "include ABS, FLOOR, ROUND, LEAST, GREATEST, COALESCE, WIDTH_BUCKET and EXTRACT");
}

absl::StatusOr<Bound> BindCast(const Schema& schema, const Syntax& syntax,
                               std::vector<Bound>& args) {
  const std::string& name = syntax.name;
  if (name == "interval") return Days(args);
  Type type = Type::kString;
  if (OneOf(name, {"int2", "int4", "int8", "int", "integer", "bigint"})) {
    type = Type::kInteger;
  } else if (OneOf(name, {"float4", "float8", "numeric", "double"})) {
    type = Type::kNumber;
  } else if (OneOf(name, {"date", "timestamp"})) {
    type = Type::kDate;
  } else if (name == "bool") {
    type = Type::kBoolean;
  } else if (!OneOf(name, {"text", "varchar"}) || args.size() > 1) {
    return BadInput("a cast is to INTEGER, NUMERIC, DOUBLE PRECISION, BOOLEAN, DATE or TEXT");
  }

  Bound& x = args[0];
  if (type == Type::kNumber && args.size() > 1 && x.type != Type::kString) {
    return ToDigits(x, args.size() > 2 ? NumberOf(args[2]) : 0, /*round=*/true);
  }
  if (!x.type || x.type == type) return Bound{x.expr, type};
  if (x.type == Type::kString || type == Type::kString) {
    absl::Status status;
    absl::StatusOr<Bound> cast = MapValues(schema, x, type, [&](const Value& value) {
      const std::optional<Value> read = ParseValue(ToString(value), type);
      if (!read)
        status = BadInput(Quoted(ToString(value)), " is not of type ", TypeName(type),
                          type == Type::kDate ? "; write a date as 'YYYY-MM-DD'" : "");
      return read.value_or(Missing{});
    });
    return status.ok() ? cast : status;
  }
  if (x.type == Type::kDate || type == Type::kDate) {
    return BadInput("there is no cast between dates and numbers; use EXTRACT, or subtract a date");
  }
  if (type == Type::kBoolean) return Bound{x.expr != 0, type};
  if (x.type == Type::kBoolean) return Bound{x.expr + 0, type};
  if (type == Type::kNumber) return Bound{x.expr, type};
  return Bound{ToDigits(x, 0, /*round=*/true)->expr, type};
}

}  // namespace privsq::sql
