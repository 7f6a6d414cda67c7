// The yes-or-no questions about a row that rules are built from.
#pragma once

#include <cstdint>
#include <vector>

#include "client/learn/binning.h"
#include "common/model/expr.h"

namespace privsq {

// Two literals, of which exactly one is true for any row. As in a WHERE clause, a missing result
// counts as false.
struct ColumnTest {
  explicit ColumnTest(const Expr& condition);
  ColumnTest(Expr yes, Expr no);

  Expr yes;
  Expr no;  // Never missing.
  Key key;  // Group 1 where `yes` is true, and else group 0.

  const Expr& literal(bool holds) const { return holds ? yes : no; }
};

// For a listed or boolean column, equality with each value. For any other, a threshold at each of
// `cuts`: the ranks where a new bin starts. For both, whether the value is missing.
void AddColumnTests(const Field& field, const std::vector<int64_t>& cuts,
                    std::vector<ColumnTest>& tests);

// The tests of each column, with a threshold between each two bins.
std::vector<ColumnTest> ColumnTests(const Schema& schema, const Binning& binning);

// All of `literals`, or with `any` at least one, without those that the rest make needless.
Expr Join(const Schema& schema, std::vector<Expr> literals, bool any = false);

}  // namespace privsq
