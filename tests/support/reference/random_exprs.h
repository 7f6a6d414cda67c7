// Seeded expressions that Program accepts, over a schema from RandomSchema. They use every
// operation but Sigmoid, which is not exact.
#pragma once

#include <functional>
#include <vector>

#include "common/model/statistic.h"
#include "tests/support/reference/random_tables.h"

namespace privsq::testing {

class RandomExprs {
 public:
  // Constants are often taken from `rows`, so that tests for equality sometimes hold.
  RandomExprs(Rng& rng, const Schema& schema, const std::vector<Row>& rows)
      : rng_(rng), schema_(schema), rows_(rows), reference_(schema) {}

  // `depth` bounds the nesting.
  Expr Condition(int depth);
  Expr Number(int depth);
  Key AnyKey(int depth);
  // Reads just `column`, and has at most about 400 groups.
  Key ColumnKey(int column);
  // Has a bounded value.
  Statistic AnyStatistic(int depth);

 private:
  int ColumnWhere(const std::function<bool(const Field&)>& fits);
  Expr Named(int column) const { return Col(schema_.fields[column].name); }
  Value ConstantFor(int column);
  std::vector<Value> SortedConstants(int column);
  Expr Compare(const Expr& a, const Expr& b);
  Expr ColumnTest();
  Expr Leaf();
  Expr AnyDate(int depth);
  Expr AnyText(int depth);
  Key SometimesMerged(const Key& key);
  std::vector<Expr> Several(Expr (RandomExprs::*make)(int), int depth);

  Rng& rng_;
  const Schema& schema_;
  const std::vector<Row>& rows_;
  Reference reference_;
};

}  // namespace privsq::testing
