// One SQL expression over a row, such as a label or a filter.
#pragma once

#include "common/model/expr.h"
#include "common/model/schema.h"

namespace privsq {

// Reads text such as `income = '>50K'` and checks it against `schema`. Columns come back under the
// schema's own names, and text that is just a column's name needs no quotes.
absl::StatusOr<Expr> ParseSqlExpression(const Schema& schema, absl::string_view text);

// The same, and refuses anything but a condition.
absl::StatusOr<Expr> ParseSqlCondition(const Schema& schema, absl::string_view text);

}  // namespace privsq
