// Expr and Aggregate.

#include "client/python/binding.h"
#include "client/stats/moments.h"
#include "client/stats/summary.h"
#include "common/model/limits.h"

namespace privsq::python {
namespace {

using nb::literals::operator""_a;

// Far deeper expressions would overflow the stack when they are freed.
Expr Checked(Expr expr) {
  if (expr.node().depth <= limits::kDepth) return expr;
  Check(BadInput("an expression may be nested at most ", limits::kDepth, " deep"));
  return expr;
}

std::vector<Value> ToValues(const nb::iterable& objects) {
  if (nb::isinstance<nb::str>(objects))
    throw nb::type_error("give a list of values, not one string");
  std::vector<Value> values;
  for (const nb::handle object : objects) values.push_back(ToValue(object));
  return values;
}

using Binary = Expr (*)(Expr, Expr);

void BindOperators(nb::class_<Expr>& expr) {
  const auto bind = [&](const char* name, const char* mirror, Binary apply) {
    expr.def(
        name, [apply](const Expr& a, nb::handle b) { return Checked(apply(a, ToExpr(b))); },
        "other"_a.none());
    if (mirror == nullptr) return;
    expr.def(
        mirror, [apply](const Expr& b, nb::handle a) { return Checked(apply(ToExpr(a), b)); },
        "other"_a.none());
  };
  bind("__eq__", nullptr, &operator==);
  bind("__ne__", nullptr, &operator!=);
  bind("__lt__", nullptr, &operator<);
  bind("__le__", nullptr, &operator<=);
  bind("__gt__", nullptr, &operator>);
  bind("__ge__", nullptr, &operator>=);
  bind("__and__", "__rand__", &operator&&);
  bind("__or__", "__ror__", &operator||);
  bind("__xor__", "__rxor__", [](Expr a, Expr b) { return Parity({std::move(a), std::move(b)}); });
  bind("__add__", "__radd__", &operator+);
  bind("__sub__", "__rsub__", &operator-);
  bind("__mul__", "__rmul__", &operator*);
  bind("__truediv__", "__rtruediv__", &operator/);
  bind("__floordiv__", "__rfloordiv__",
       [](Expr a, Expr b) { return Floor(std::move(a) / std::move(b)); });
  bind("fillna", nullptr, [](Expr a, Expr b) { return Coalesce({std::move(a), std::move(b)}); });

  const std::pair<const char*, Expr (*)(Expr)> unary[] = {
      {"__invert__", &operator!},
      {"__neg__", &operator-},
      {"__abs__", &Abs},
      {"floor", &Floor},
      {"sigmoid", &Sigmoid},
      {"isna", &IsNull},
      {"notna", [](Expr a) { return !IsNull(std::move(a)); }}};
  for (const auto& [name, apply] : unary) {
    expr.def(name, [apply = apply](const Expr& a) { return Checked(apply(a)); });
  }
  const std::pair<const char*, DatePart> parts[] = {{"year", DatePart::kYear},
                                                    {"quarter", DatePart::kQuarter},
                                                    {"month", DatePart::kMonth},
                                                    {"day", DatePart::kDay}};
  for (const auto& [name, part] : parts) {
    expr.def_prop_ro(name, [part = part](const Expr& a) { return Checked(Extract(part, a)); });
  }
}

void BindAggregates(nb::module_& module, nb::class_<Expr>& expr) {
  nb::class_<Aggregate>(module, "Aggregate", "A count, sum, mean, spread or percentile to ask for.")
      .def(
          "where",
          [](Aggregate aggregate, const Expr& condition) {
            aggregate.filter = Both(aggregate.filter, condition);
            return aggregate;
          },
          "condition"_a, "The same, over only the rows where `condition` holds.")
      .def("__repr__",
           [](const Aggregate& a) { return absl::StrCat(a.name, "(", ToString(a.value), ")"); });
  module.def("count", [] { return Aggregate{"count"}; }, "The number of rows.");
  const std::pair<const char*, Aggregate::Kind> kinds[] = {{"count", Aggregate::kCount},
                                                           {"sum", Aggregate::kSum},
                                                           {"mean", Aggregate::kMean},
                                                           {"var", Aggregate::kVariance},
                                                           {"std", Aggregate::kStandardDeviation},
                                                           {"median", Aggregate::kPercentile}};
  for (const auto& [name, kind] : kinds) {
    expr.def(
        name, [name = name, kind = kind](const Expr& x) { return Aggregate{name, kind, x}; },
        "An aggregate of the values that are not missing, for `Oracle.summarize`.");
  }
  expr.def(
      "quantile",
      [](const Expr& x, double q) { return Aggregate{"quantile", Aggregate::kPercentile, x, q}; },
      "q"_a, "The least value that a share `q` of the values do not exceed.");
}

}  // namespace

void BindExpressions(nb::module_& module) {
  nb::class_<Expr> expr(
      module, "Expr",
      "A function of one row. Combine conditions with &, | and ~, in parentheses.\n\n"
      "Missing values follow SQL's rules.");
  BindOperators(expr);
  BindAggregates(module, expr);
  // So that a NumPy number on the left leaves the operator to us.
  expr.attr("__array_ufunc__") = nb::none();
  expr.def(
          "isin",
          [](const Expr& x, const nb::iterable& values) {
            return Checked(In(x, ToValues(values)));
          },
          "values"_a)
      .def(
          "between",
          [](const Expr& x, nb::handle low, nb::handle high) {
            return Checked(Between(x, ToExpr(low), ToExpr(high)));
          },
          "low"_a, "high"_a, "Whether it lies from `low` to `high`, both included.")
      .def(
          "clip",
          [](const Expr& x, double low, double high) { return Checked(Clamp(x, low, high)); },
          "low"_a, "high"_a, "Moved into the range, which gives a sum or a mean its bounds.")
      .def(
          "bins",
          [](const Expr& x, const nb::iterable& edges) {
            return Checked(Key::Bins(x, ToValues(edges)).expr());
          },
          "edges"_a,
          "A key to group by: below the first edge, from each edge to the next, and the rest.")
      .def("__bool__",
           [](const Expr&) -> bool {
             throw nb::type_error(
                 "an expression has no truth value; combine conditions with &, | and ~, each in "
                 "parentheses: (col('a') > 1) & (col('b') < 2)");
           })
      .def("__deepcopy__", [](const Expr& x, nb::handle) { return x; })
      .def("__repr__", [](const Expr& x) { return ToString(x); });
  module.def("col", &Col, "name"_a, "The column called `name`.");
  module.def(
      "when",
      [](const Expr& condition, nb::handle then, nb::handle otherwise) {
        return Checked(If(condition, ToExpr(then), ToExpr(otherwise)));
      },
      "condition"_a, "then"_a.none(), "otherwise"_a = nb::none(),
      "`then` where `condition` holds, and `otherwise` where it is false or missing.");
}

}  // namespace privsq::python
