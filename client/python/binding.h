// What the parts of the module privsq._core share. The module only converts and calls; the Python
// files beside it give it its public face.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <mutex>
#include <type_traits>

#include "client/oracle/oracle.h"
#include "client/oracle/progress.h"
#include "client/stats/results.h"
#include "common/table/table.h"

namespace privsq {
class RemoteOracle;
}

namespace privsq::python {

namespace nb = nanobind;

// Raises the exception that a callback met, or else the one of privsq.errors that fits `status`.
void Check(const absl::Status& status);

template <typename T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// Runs `work`, which returns a Status or a StatusOr, without the GIL, and checks the result.
template <typename Work>
auto Released(Work work) {
  return Check([&] {
    const nb::gil_scoped_release release;
    return work();
  }());
}

// Calls Python from C++ that does not hold the GIL. An exception cannot pass through the library,
// so it waits for Check while a Status unwinds the work.
absl::Status CallPython(const std::function<void()>& call);
absl::Status CheckSignals();
// Calls `report(done, stage)`, unless that is None, and lets Ctrl-C stop the work.
Progress ProgressOf(nb::handle report);

class OracleHandle {
 public:
  explicit OracleHandle(std::shared_ptr<Oracle> oracle, RemoteOracle* remote = nullptr)
      : oracle_(std::move(oracle)), remote_(remote) {}

  Oracle& get() const;
  RemoteOracle& remote() const;
  // For an oracle that is lent to a learner, once that has returned.
  void Withdraw() { oracle_.reset(); }

  // Released(work), given the oracle. Only a remote one may be used by several threads at once.
  template <typename Work>
  auto Use(Work work) const {
    Oracle& oracle = get();
    return Released([&] {
      std::unique_lock lock(*mutex_, std::defer_lock);
      if (remote_ == nullptr) lock.lock();
      return work(oracle);
    });
  }

 private:
  std::shared_ptr<Oracle> oracle_;
  RemoteOracle* remote_;
  std::shared_ptr<std::recursive_mutex> mutex_ = std::make_shared<std::recursive_mutex>();
};

// None and NaN are missing, and a time of day is dropped.
Value ToValue(nb::handle object);
nb::object ToPython(const Value& value);
nb::object ToPython(absl::string_view text);
// An Expr, or a constant.
Expr ToExpr(nb::handle object);
// The same, but a string is SQL.
Expr ToExpr(const Schema& schema, nb::handle object);

nb::dict ToPython(const Guarantee& guarantee, const Cost& cost);
// The arguments of privsq.Receipt.
nb::dict ReceiptOf(const Oracle& oracle, const Cost& cost, const Cost& remaining,
                   const std::vector<std::string>& notes);

std::string SchemaText(const Schema& schema);

// A NumPy array that takes over `numbers`.
nb::object ToArray(std::vector<double> numbers);
nb::object ToArray(std::vector<int64_t> numbers);

void BindExpressions(nb::module_& module);
void BindTables(nb::module_& module);
void BindOracle(nb::module_& module);
void BindLearning(nb::module_& module);

}  // namespace privsq::python
