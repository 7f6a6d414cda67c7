#include "common/model/graph.h"

#include "absl/hash/hash.h"
#include "common/model/limits.h"

namespace privsq {
namespace {

// In list entries. A short request can imply long lists, such as a map over a million levels.
constexpr size_t kMostWork = size_t{1} << 27;
// Each takes a scan far more time and memory than a condition does.
constexpr size_t kMostComputed = 100'000;

}  // namespace

Graph::Graph(const Schema& schema)
    : schema_(schema), distinct_(0, ByContent{this}, ByContent{this}) {
  Intern({.step = Step::kFalse});
  Intern({.step = Step::kTrue});
  Constant(1);
}

NodeId Graph::Intern(Node node) {
  size_t hash = absl::HashOf(node.step, node.with_missing, node.column, node.other_column,
                             node.args, node.ranks);
  if (!node.numbers.empty() || !node.texts.empty() || !node.map.empty()) {
    hash = absl::HashOf(hash, node.numbers, node.texts, node.map);
  }
  work_ += node.args.size() + node.ranks.size() + node.numbers.size() + node.texts.size() +
           node.map.size();
  nodes_.push_back(std::move(node));
  hashes_.push_back(hash);
  const auto [id, is_new] = distinct_.insert(static_cast<NodeId>(nodes_.size() - 1));
  if (!is_new) {
    nodes_.pop_back();
    hashes_.pop_back();
  } else if (nodes_.back().step > Step::kConstant) {
    ++computed_;
  }
  return *id;
}

absl::Status Graph::CheckSize() const {
  if (computed_ > kMostComputed)
    return BadInput("a request may have at most ", kMostComputed,
                    " distinct keys and arithmetic operations; split it");
  if (nodes_.size() <= limits::kNodes && work_ <= kMostWork) return absl::OkStatus();
  return BadInput("the request's expressions are too large (more than ", limits::kNodes,
                  " parts or ", kMostWork, " list entries); split it");
}

}  // namespace privsq
