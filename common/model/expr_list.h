// Expressions laid out flat, as files and the wire carry them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "common/model/expr.h"

namespace privsq {

// Each distinct sub-expression stands once, after its arguments. The list depends only on what was
// added and in which order, not on how the expressions share memory.
class ExprList {
 public:
  ExprList();
  ExprList(const ExprList&) = delete;
  ExprList& operator=(const ExprList&) = delete;

  // The index of `expr`, which must outlive this list.
  int32_t Add(const Expr& expr);

  int32_t size() const { return static_cast<int32_t>(entries_.size()); }
  const ExprNode& node(int32_t index) const { return *entries_[index].node; }
  // The indexes of its arguments.
  std::span<const int32_t> args(int32_t index) const {
    return std::span(args_).subspan(entries_[index].first_arg, node(index).args.size());
  }

 private:
  struct Entry {
    const ExprNode* node;
    size_t first_arg;
    size_t hash;
  };
  struct ByContent {
    const ExprList* list;
    size_t operator()(int32_t index) const { return list->entries_[index].hash; }
    bool operator()(int32_t a, int32_t b) const;
  };

  int32_t Intern(const ExprNode& node, std::span<const int32_t> node_args);

  std::vector<Entry> entries_;
  std::vector<int32_t> args_;
  absl::flat_hash_set<int32_t, ByContent, ByContent> distinct_;
  absl::flat_hash_map<const ExprNode*, int32_t> seen_;
  std::vector<std::pair<const Expr*, size_t>> path_;  // Each with how many arguments are done.
  std::vector<int32_t> done_;
};

}  // namespace privsq
