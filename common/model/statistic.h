// What an analyst asks for:
//
//   Count().Where(Col("age") > 40).By(Col("sex"))
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "common/model/expr.h"

namespace privsq {

// The sum of `value` over the rows where `filter` is true and `value` is not missing. It has one
// cell for each combination of the keys' groups, with the last key fastest.
struct Statistic {
  Expr value = 1;
  Expr filter = true;
  std::vector<Key> keys;

  // Narrows the filter.
  Statistic Where(Expr condition) const;
  // Adds a key.
  Statistic By(Key key) const;
};

Statistic Count();
Statistic Sum(Expr value);

// SQL-like text for people, cut short after about `max_length` bytes.
std::string ToString(const Statistic& statistic, size_t max_length = 1000);

}  // namespace privsq
