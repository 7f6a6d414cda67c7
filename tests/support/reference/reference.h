// A plain evaluator of expressions, one row at a time, by SQL's rules for missing values. It shares
// nothing with the lowering or the scan but the labels of a key's groups.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "common/model/program.h"

namespace privsq::testing {

using Row = std::vector<Value>;

// Takes only expressions that Program accepts, with constants of the types they are compared with.
class Reference {
 public:
  explicit Reference(Schema schema) : schema_(std::move(schema)) {}

  // Computed numbers and dates come back as doubles.
  Value Evaluate(const Expr& expr, const Row& row);
  int64_t GroupOf(const Key& key, const Row& row);
  int64_t Groups(const Key& key);

  // The sum in each cell, in steps of `grid`, where rows[i] stands repeats[i] times, or once if
  // `repeats` is empty.
  std::vector<int64_t> Sums(const Statistic& statistic, const Grid& grid, std::span<const Row> rows,
                            std::span<const int64_t> repeats = {});

 private:
  const std::vector<Value>& UnmergedLabels(const Key& key);
  int64_t CellOf(std::span<const Key> keys, const Row& row);
  Value HashOf(const ExprNode& node, const Value& value) const;

  Schema schema_;
  // Holds each key too, so that its address is not used again.
  std::map<const ExprNode*, std::pair<Key, std::vector<Value>>> labels_;
};

}  // namespace privsq::testing
