#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "server/plan/spans.h"

namespace privsq {
namespace {

// Level 0 holds the bins, and each node above sums `fan_out` nodes. There is no single root.
class TreeShape {
 public:
  TreeShape(int32_t bins, int levels)
      // The top level is walked from one end only, so it is half as wide.
      : fan_out_(static_cast<int32_t>(std::ceil(std::pow(2.0 * bins, 1.0 / levels)))),
        widths_{bins} {
    while (widths_.size() < levels) widths_.push_back((widths_.back() + fan_out_ - 1) / fan_out_);
  }

  int32_t fan_out() const { return fan_out_; }
  const std::vector<int32_t>& widths() const { return widths_; }

  // Calls `add(level, from, to)` for runs of nodes that sum to `span`. A run counts against the sum
  // if it goes backwards. No node is in two runs, because rounding keeps the two ends in order.
  template <typename Add>
  void Cover(Spans::Span span, Add add) const {
    for (size_t level = 0;; ++level) {
      const bool top = level + 1 == widths_.size();
      const Spans::Span above = {Nearest(level, span.first), Nearest(level, span.end)};
      if (top || above.first == above.end) return add(level, span.first, span.end);
      add(level, span.first, Below(level, above.first));
      add(level, Below(level, above.end), span.end);
      span = above;
    }
  }

  int32_t NodesIn(Spans::Span span) const {
    int32_t nodes = 0;
    Cover(span, [&](size_t, int32_t from, int32_t to) { nodes += std::abs(to - from); });
    return nodes;
  }

 private:
  // Where an edge of the level above lies in `level`.
  int32_t Below(size_t level, int32_t edge) const {
    return std::min(edge * fan_out_, widths_[level]);
  }
  // The edge of the level above that is nearest to `edge`.
  int32_t Nearest(size_t level, int32_t edge) const {
    const int32_t before = edge / fan_out_;
    return edge - Below(level, before) <= Below(level, before + 1) - edge ? before : before + 1;
  }

  int32_t fan_out_;
  std::vector<int32_t> widths_;
};

class Tree final : public SpanStrategy {
 public:
  Tree(const Batch& batch, const Spans& spans, int levels)
      : SpanStrategy(batch, spans), shape_(bins_, levels) {
    SetBlock(std::reduce(shape_.widths().begin(), shape_.widths().end()), levels);
  }

  absl::string_view name() const override { return "tree of ranges"; }

  NoiseTerms NoiseOf(int member) const override {
    return {{blocks_[0].scale, static_cast<double>(shape_.NodesIn(spans_[member]))}};
  }

 private:
  void MeasureGroup(std::span<const int64_t> bins,
                    std::span<absl::int128> measured) const override {
    std::fill(std::copy(bins.begin(), bins.end(), measured.begin()), measured.end(), 0);
    for (size_t level = 0; level + 1 < shape_.widths().size(); ++level) {
      const int32_t width = shape_.widths()[level];
      for (int32_t node = 0; node < width; ++node) {
        measured[width + node / shape_.fan_out()] += measured[node];
      }
      measured = measured.subspan(width);
    }
  }

  std::vector<double> EstimateGroup(std::span<const double> noisy) const override {
    std::vector<long double> prefixes = {0};
    for (const double node : noisy) prefixes.push_back(prefixes.back() + node);
    std::vector<int32_t> starts(shape_.widths().size());
    std::exclusive_scan(shape_.widths().begin(), shape_.widths().end(), starts.begin(), 0);

    std::vector<double> answers;
    for (const Spans::Span span : spans_) {
      long double sum = 0;
      shape_.Cover(span, [&](size_t level, int32_t from, int32_t to) {
        sum += prefixes[starts[level] + to] - prefixes[starts[level] + from];
      });
      answers.push_back(static_cast<double>(sum));
    }
    return answers;
  }

  TreeShape shape_;
};

}  // namespace

std::unique_ptr<Strategy> MakeTree(Batch& batch, const Spans& spans) {
  const double risk = batch.risk_each / batch.wanted[spans.members[0]].tally.cells;
  int best_levels = 1;
  double best_load = std::numeric_limits<double>::infinity();
  // A fan-out below 4 is never the best.
  for (int levels = 1; (int64_t{1} << (2 * levels - 1)) <= spans.bins; ++levels) {
    const TreeShape shape(spans.bins, levels);
    int32_t nodes = 1;
    for (const Spans::Span span : spans.spans) nodes = std::max(nodes, shape.NodesIn(span));
    const double load = levels * batch.tails.Margin({{1, static_cast<double>(nodes)}}, risk);
    if (load < best_load) {
      best_load = load;
      best_levels = levels;
    }
  }
  return std::make_unique<Tree>(batch, spans, best_levels);
}

}  // namespace privsq
