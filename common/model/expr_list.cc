#include "common/model/expr_list.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "absl/types/span.h"

namespace privsq {
namespace {

size_t HashOf(const ExprNode& node, std::span<const int32_t> args) {
  size_t hash = absl::HashOf(node.op, absl::MakeConstSpan(args.data(), args.size()), node.name);
  for (const Value& value : node.values) {
    const auto* text = std::get_if<std::string>(&value);
    const auto* integer = std::get_if<int64_t>(&value);
    hash = text != nullptr      ? absl::HashOf(hash, *text)
           : integer != nullptr ? absl::HashOf(hash, *integer)
                                : absl::HashOf(hash, AsNumber(value).value_or(0));
  }
  if (node.numbers.empty() && node.integers.empty()) return hash;
  return absl::HashOf(hash, node.numbers, node.integers);
}

}  // namespace

ExprList::ExprList() : distinct_(0, ByContent{this}, ByContent{this}) {}

bool ExprList::ByContent::operator()(int32_t a, int32_t b) const {
  if (a == b) return true;
  const ExprNode& x = list->node(a);
  const ExprNode& y = list->node(b);
  return x.op == y.op && std::ranges::equal(list->args(a), list->args(b)) && x.name == y.name &&
         x.values == y.values && x.numbers == y.numbers && x.integers == y.integers;
}

int32_t ExprList::Intern(const ExprNode& node, std::span<const int32_t> node_args) {
  entries_.push_back({&node, args_.size(), HashOf(node, node_args)});
  args_.insert(args_.end(), node_args.begin(), node_args.end());
  const auto [entry, is_new] = distinct_.insert(size() - 1);
  if (!is_new) {
    args_.resize(entries_.back().first_arg);
    entries_.pop_back();
  }
  return *entry;
}

// Not recursive, since depth has not been checked yet.
int32_t ExprList::Add(const Expr& expr) {
  path_.emplace_back(&expr, 0);
  while (!path_.empty()) {
    const auto [current, next] = path_.back();
    const ExprNode& node = current->node();
    if (next == 0 && current->shared()) {
      if (const auto known = seen_.find(&node); known != seen_.end()) {
        done_.push_back(known->second);
        path_.pop_back();
        continue;
      }
    }
    if (next < node.args.size()) {
      ++path_.back().second;
      path_.emplace_back(&node.args[next], 0);
      continue;
    }
    const int32_t index = Intern(node, std::span(done_).last(next));
    done_.resize(done_.size() - next);
    done_.push_back(index);
    if (current->shared()) seen_.emplace(&node, index);
    path_.pop_back();
  }
  const int32_t index = done_.back();
  done_.clear();
  return index;
}

std::vector<std::string> ColumnsOf(const Expr& expr) {
  ExprList list;
  list.Add(expr);
  std::vector<std::string> names;
  for (int32_t i = 0; i < list.size(); ++i) {
    if (list.node(i).op == Op::kColumn) names.push_back(list.node(i).name);
  }
  return names;
}

}  // namespace privsq
