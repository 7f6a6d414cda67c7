// Operations on text. The curator has none, so they are worked out here for each public value.
#pragma once

#include "absl/functional/function_ref.h"
#include "client/sql/binder.h"

namespace privsq::sql {

// `function` of `x`, which must have a public list of values. Missing where `x` is.
absl::StatusOr<Bound> MapValues(const Schema& schema, const Bound& x, Type type,
                                absl::FunctionRef<Value(const Value&)> function);

absl::StatusOr<Bound> Like(const Schema& schema, const Bound& x, const Bound& pattern,
                           bool any_case);
absl::StatusOr<Bound> Concatenate(const Schema& schema, const Bound& a, const Bound& b);

// Empty if `name` is no function of text.
std::optional<absl::StatusOr<Bound>> TextFunction(const Schema& schema, const std::string& name,
                                                  const std::vector<Bound>& args);

}  // namespace privsq::sql
