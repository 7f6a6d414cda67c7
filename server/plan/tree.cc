#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/plan/spans.h"

namespace privsq {
namespace {

// Level 0 holds the bins, and then empty ones until the top level's nodes are full.
//
// Least squares on such a tree has a closed form. Let P(l) replace the bins under each node of
// level l by their mean, and let P be 0 above the top. Then the normal equations' matrix is the sum
// over l of Weight(l) (P(l) - P(l + 1)), and those differences are orthogonal projections.
class TreeShape {
 public:
  TreeShape(int32_t bins, int levels, int64_t fan_out) : fan_out_(fan_out), lengths_{1} {
    while (lengths_.size() < levels) lengths_.push_back(lengths_.back() * fan_out);
    padded_bins_ = (bins + lengths_.back() - 1) / lengths_.back() * lengths_.back();
  }

  int levels() const { return static_cast<int>(lengths_.size()); }
  int64_t fan_out() const { return fan_out_; }
  int64_t length(int level) const { return lengths_[level]; }  // The bins under one node.
  int64_t width(int level) const { return padded_bins_ / lengths_[level]; }
  double Weight(int level) const {
    return static_cast<double>(std::reduce(lengths_.begin(), lengths_.begin() + level + 1));
  }

  // A span's estimate weighs every node, and none by more than 1, or by more than the root of this
  // sum of the weights' squares.
  double Variance(Spans::Span span) const {
    double variance = 0;
    double above = 0;
    for (int level = levels(); level-- > 0;) {
      const double here = SquaredProjection(span, lengths_[level]);
      variance += (here - above) / Weight(level);
      above = here;
    }
    return variance;
  }

 private:
  // The squared norm of P applied to the span's indicator, for nodes of this length.
  static double SquaredProjection(Spans::Span span, int64_t length) {
    const int64_t size = span.end - span.first;
    const int64_t head = std::min(size, length - span.first % length);
    const int64_t tail = (size - head) % length;
    return static_cast<double>(size - head - tail) +
           static_cast<double>(head * head + tail * tail) / static_cast<double>(length);
  }

  int64_t fan_out_;
  std::vector<int64_t> lengths_;
  int64_t padded_bins_;
};

NoiseTerms TreeNoise(double scale, double variance) {
  return {{.scale = scale * std::sqrt(std::min(variance, 1.0)),
           .count = std::max(variance, 1.0),
           .stands_for_narrower = true}};
}

class Tree final : public SpanStrategy {
 public:
  Tree(const Batch& batch, const Spans& spans, const TreeShape& shape)
      : SpanStrategy(batch, spans), shape_(shape) {
    int64_t nodes = 0;
    for (int level = 0; level < shape.levels(); ++level) nodes += shape.width(level);
    SetBlock(nodes, shape.levels());
  }

  absl::string_view name() const override { return "tree of ranges"; }

  NoiseTerms NoiseOf(int member) const override {
    return TreeNoise(blocks_[0].scale, shape_.Variance(spans_[member]));
  }

 private:
  void MeasureGroup(std::span<const int64_t> bins,
                    std::span<absl::int128> measured) const override {
    std::fill(std::copy(bins.begin(), bins.end(), measured.begin()), measured.end(), 0);
    for (int level = 0; level + 1 < shape_.levels(); ++level) {
      const int64_t width = shape_.width(level);
      for (int64_t node = 0; node < width; ++node) {
        measured[width + node / shape_.fan_out()] += measured[node];
      }
      measured = measured.subspan(width);
    }
  }

  std::vector<long double> EstimatePrefixes(std::span<const double> noisy) const override {
    // Upwards, each node is blended with its children's total, by their variances.
    std::vector<std::vector<long double>> nodes;
    std::vector<std::vector<long double>> totals;  // Of the children, for the level above.
    for (int level = 0; level < shape_.levels(); ++level) {
      std::vector<long double>& here =
          nodes.emplace_back(noisy.begin(), noisy.begin() + shape_.width(level));
      noisy = noisy.subspan(here.size());
      const long double trust = shape_.length(level) / shape_.Weight(level);
      std::vector<long double> above(here.size() / shape_.fan_out() + 1, 0);
      for (size_t node = 0; node < here.size(); ++node) {
        if (level > 0) here[node] = trust * here[node] + (1 - trust) * totals.back()[node];
        above[node / shape_.fan_out()] += here[node];
      }
      totals.push_back(std::move(above));
    }
    // Downwards, children share equally what they lack of their parent.
    for (int level = shape_.levels() - 1; level-- > 0;) {
      for (size_t node = 0; node < nodes[level].size(); ++node) {
        const size_t parent = node / shape_.fan_out();
        nodes[level][node] += (nodes[level + 1][parent] - totals[level][parent]) / shape_.fan_out();
      }
    }
    std::vector<long double> prefixes(nodes[0].size() + 1, 0);
    std::partial_sum(nodes[0].begin(), nodes[0].end(), prefixes.begin() + 1);
    return prefixes;
  }

  TreeShape shape_;
};

// Judged by a sample of the spans.
double LoadOf(const TreeShape& shape, const std::vector<Spans::Span>& spans, Tails& tails,
              double risk) {
  constexpr size_t kSample = 199;
  double variance = 0;
  for (size_t i = 0; i < std::min(kSample, spans.size()); ++i) {
    const size_t index = spans.size() <= kSample ? i : (spans.size() - 1) * (i + 1) / kSample;
    variance = std::max(variance, shape.Variance(spans[index]));
  }
  return shape.levels() * tails.Margin(TreeNoise(1, variance), risk);
}

}  // namespace

std::unique_ptr<Strategy> MakeTree(Batch& batch, const Spans& spans) {
  const double risk = batch.risk_each / batch.wanted[spans.members[0]].tally.cells;
  TreeShape best(spans.bins, 1, 1);
  double best_load = LoadOf(best, spans.spans, batch.tails, risk);
  for (const int top_width : {1, 2, 4, 8}) {
    for (int levels = 2;; ++levels) {
      const auto fan_out = static_cast<int64_t>(
          std::ceil(std::pow(1.0 * spans.bins / top_width, 1.0 / (levels - 1)) - 1e-9));
      constexpr int64_t kLeastFanOut = 6;  // Deeper trees are never the best.
      if (fan_out < kLeastFanOut) break;
      const TreeShape shape(spans.bins, levels, fan_out);
      const double load = LoadOf(shape, spans.spans, batch.tails, risk);
      if (load < best_load) {
        best = shape;
        best_load = load;
      }
    }
  }
  return std::make_unique<Tree>(batch, spans, best);
}

}  // namespace privsq
