#include "client/python/binding.h"

#include <nanobind/ndarray.h>

#include <cmath>

#include "client/sql/expression.h"

namespace privsq::python {
namespace {

constexpr int32_t kOrdinalOf1970 = 719163;

thread_local std::exception_ptr pending;

const char* ErrorName(const absl::Status& status) {
  if (ExitStatus(status) == 2) return "BadRequest";
  if (IsNotEnoughBudget(status)) return "NotEnoughBudget";
  if (absl::IsPermissionDenied(status) || absl::IsUnauthenticated(status)) return "AccessDenied";
  const bool away = absl::IsUnavailable(status) || absl::IsResourceExhausted(status);
  return away ? "Unavailable" : "Error";
}

template <typename T>
nb::object Array(std::vector<T> numbers) {
  auto* held = new std::vector<T>(std::move(numbers));
  const nb::capsule owner(held, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  return nb::cast(nb::ndarray<nb::numpy, T, nb::ndim<1>>(held->data(), {held->size()}, owner));
}

}  // namespace

void Check(const absl::Status& status) {
  if (pending) std::rethrow_exception(std::exchange(pending, nullptr));
  if (status.ok()) return;
  const nb::object type = nb::module_::import_("privsq.errors").attr(ErrorName(status));
  PyErr_SetObject(type.ptr(), ToPython(status.message()).ptr());
  throw nb::python_error();
}

absl::Status CallPython(const std::function<void()>& call) {
  const nb::gil_scoped_acquire acquire;
  try {
    call();
    return absl::OkStatus();
  } catch (...) {
    if (!pending) pending = std::current_exception();
    return absl::CancelledError("stopped by a Python exception");
  }
}

absl::Status CheckSignals() {
  return CallPython([] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

Progress ProgressOf(nb::handle report) {
  return [report](double done, absl::string_view stage) {
    PRIVSQ_RETURN_IF_ERROR(CheckSignals());
    return report.is_none() ? absl::OkStatus() : CallPython([&] { report(done, ToPython(stage)); });
  };
}

Oracle& OracleHandle::get() const {
  if (oracle_ == nullptr) Check(BadInput("this oracle was lent to a learner, which has returned"));
  return *oracle_;
}

RemoteOracle& OracleHandle::remote() const {
  if (remote_ == nullptr)
    Check(BadInput("only a connection to a curator has a budget and a history"));
  return *remote_;
}

Value ToValue(nb::handle object) {
  if (object.is_none()) return Missing{};
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::str>(object)) {
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
    if (text == nullptr) throw nb::python_error();
    return std::string(text, size);
  }
  if (int64_t integer = 0; nb::isinstance<nb::int_>(object) && nb::try_cast(object, integer)) {
    return integer;
  }
  if (nb::isinstance<nb::float_>(object) || nb::isinstance<nb::int_>(object)) {
    const auto number = nb::cast<double>(object);
    return std::isnan(number) ? Value() : number;
  }
  // Dates come back as their ordinal in a tuple, and NumPy's and pandas' scalars as plain ones.
  const nb::object plain = nb::module_::import_("privsq._frames").attr("plain")(object);
  if (!nb::isinstance<nb::tuple>(plain)) return ToValue(plain);
  return Date{nb::cast<int32_t>(plain[0]) - kOrdinalOf1970};
}

nb::object ToPython(absl::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

nb::object ToPython(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value))
    return ToPython(absl::string_view(*text));
  if (const auto* integer = std::get_if<int64_t>(&value)) return nb::int_(*integer);
  if (const auto* number = std::get_if<double>(&value)) return nb::float_(*number);
  if (const auto* truth = std::get_if<bool>(&value)) return nb::bool_(*truth);
  if (IsMissing(value)) return nb::none();
  static const nb::handle kFromOrdinal =
      nb::object(nb::module_::import_("datetime").attr("date").attr("fromordinal")).release();
  return kFromOrdinal(std::get<Date>(value).days + kOrdinalOf1970);
}

Expr ToExpr(nb::handle object) {
  return nb::isinstance<Expr>(object) ? nb::cast<const Expr&>(object) : Expr(ToValue(object));
}

Expr ToExpr(const Schema& schema, nb::handle object) {
  if (!nb::isinstance<nb::str>(object)) return ToExpr(object);
  return Check(ParseSqlExpression(schema, nb::cast<std::string>(object)));
}

nb::dict ToPython(const Guarantee& guarantee, const Cost& cost) {
  nb::dict amounts;
  amounts["epsilon"] = guarantee.EpsilonOf(cost);
  amounts["rho"] = guarantee.pure() ? nb::none() : nb::cast(cost.real_loss());
  return amounts;
}

nb::dict ReceiptOf(const Oracle& oracle, const Cost& cost, const Cost& remaining,
                   const std::vector<std::string>& notes) {
  nb::dict receipt;
  receipt["cost"] = ToPython(oracle.dataset().guarantee, cost);
  receipt["remaining"] = ToPython(oracle.dataset().guarantee, remaining);
  receipt["fits"] = cost.FitsIn(remaining);
  receipt["notes"] = notes;
  return receipt;
}

nb::object ToArray(std::vector<double> numbers) { return Array(std::move(numbers)); }
nb::object ToArray(std::vector<int64_t> numbers) { return Array(std::move(numbers)); }

}  // namespace privsq::python

NB_MODULE(_core, module) {
  // Objects that a notebook still holds at exit are no leak.
  nanobind::set_leak_warnings(false);
  module.attr("__version__") = PRIVSQ_VERSION;
  privsq::python::BindExpressions(module);
  privsq::python::BindTables(module);
  privsq::python::BindOracle(module);
  privsq::python::BindLearning(module);
}
