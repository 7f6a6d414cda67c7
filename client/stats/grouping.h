// Turns what an analyst groups by into a key whose groups are the values that can really occur:
// `age / 10 * 10` has a group for each decade, and not one for each year between.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/model/expr.h"
#include "common/model/schema.h"

namespace privsq {

struct GroupBy {
  std::string name;
  Expr value = 0;  // For bins, the expr() of a Key::Bins.
};

struct Grouping {
  Key key = Expr(true);
  std::vector<Value> labels;  // One for each of the key's groups.
  // The group of an open column's other values, which results leave out.
  std::optional<size_t> others;
  // Set for an open column whose common values have yet to be found. The key has stand-ins.
  std::string open_column;
};

// An open column takes its values from `filter` if that lists them, and otherwise gets `stand_ins`.
absl::StatusOr<Grouping> MakeGrouping(const Schema& schema, const GroupBy& by,
                                      const Expr& filter = true, int stand_ins = 1);

// A group for each of `values` of `source`.
absl::StatusOr<Grouping> ListedGrouping(const Schema& schema, const Expr& source,
                                        std::vector<Value> values);

// The field, if `expr` is just a column.
const Field* FieldOf(const Schema& schema, const Expr& expr);

}  // namespace privsq
