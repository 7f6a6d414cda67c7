// One SELECT, as the summary that must be bought and the free steps that shape it afterwards.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/sql/binder.h"
#include "client/stats/summary.h"

namespace privsq::sql {

// The expressions here read the summary's keys, and the columns that stand for its aggregates and
// for totals.
struct Statement {
  // SUM(value) OVER (PARTITION BY ...).
  struct Total {
    Expr value = 0;
    std::vector<Expr> partition;
  };
  struct Output {
    std::string name;
    Bound value;
  };
  struct Order {
    Expr value = 0;
    bool descending = false;
    bool nulls_first = false;
  };

  Summary summary;
  std::optional<Expr> having;
  std::vector<Total> totals;
  std::vector<Output> outputs;
  std::vector<Order> order;
  size_t offset = 0;
  size_t limit = SIZE_MAX;
};

// Columns that no schema has.
Expr AggregateColumn(size_t index);
Expr TotalColumn(size_t index);

absl::StatusOr<Statement> BindStatement(const Source& source, Program& program,
                                        const Select& select);

// Applies HAVING, ORDER BY, LIMIT and the select list to the summary's answers.
ResultTable Shape(const Statement& statement, ResultTable answers);

}  // namespace privsq::sql
