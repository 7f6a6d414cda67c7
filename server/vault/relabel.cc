#include "server/vault/relabel.h"

#include <algorithm>

namespace privsq {
namespace {

std::vector<int64_t> RunningTotals(std::span<const KeyTotal> totals) {
  std::vector<int64_t> running(totals.size() + 1);
  for (size_t i = 0; i < totals.size(); ++i) running[i + 1] = running[i] + totals[i].total;
  return running;
}

// On u keys, each family but the intervals has u + 1 labellings. This is the i-th.
Labelling Nth(Shape shape, size_t i) {
  const bool outside = shape == Shape::kAbove || shape == Shape::kNotEqual;
  const bool threshold = shape == Shape::kAtMost || shape == Shape::kAbove;
  return {.first = threshold || i == 0 ? 0 : i - 1, .end = i, .outside = outside};
}

// The weight of [first, end) is the product of one factor for each end. So a trial proposes `end`
// by a bound on the total of all that end there, and then `first` under that bound. An end of 0
// stands for the empty labelling.
Labelling DrawInterval(std::span<const KeyTotal> totals, LogWeight rate, Random& random) {
  const std::vector<int64_t> running = RunningTotals(totals);
  std::vector<int64_t> firsts(running.size());
  std::vector<int64_t> ends(running.size());
  SumBound earlier;
  for (size_t i = 1; i < running.size(); ++i) {
    firsts[i - 1] = CeilExponent(-rate * running[i - 1]);
    earlier.Add(firsts[i - 1]);
    ends[i] = CeilExponent(rate * running[i]) + earlier.exponent();
  }
  const Envelope envelope(ends);
  while (true) {
    const std::optional<size_t> end = envelope.Propose(random);
    if (!end) continue;
    if (*end == 0) return {};
    const LogWeight end_weight = rate * running[*end];
    if (!AcceptsWeight(end_weight, random)) continue;
    const int64_t bound = ends[*end] - CeilExponent(end_weight);
    const std::optional<size_t> first = Envelope({firsts.data(), *end}).ProposeUnder(bound, random);
    if (first && AcceptsWeight(-rate * running[*first], random)) {
      return {.first = *first, .end = *end};
    }
  }
}

}  // namespace

Labelling DrawLabelling(std::span<const Family> families, LogWeight rate, Random& random) {
  if (families[0].shape == Shape::kBetween) return DrawInterval(families[0].totals, rate, random);
  std::vector<int64_t> scores;
  std::vector<size_t> starts;
  for (const Family& family : families) {
    starts.push_back(scores.size());
    const std::vector<int64_t> running = RunningTotals(family.totals);
    for (size_t i = 0; i < running.size(); ++i) {
      const Labelling labelling = Nth(family.shape, i);
      const int64_t inside = running[labelling.end] - running[labelling.first];
      scores.push_back(labelling.outside ? running.back() - inside : inside);
    }
  }
  const size_t drawn = DrawByScore(scores, rate, random);
  const size_t family = std::ranges::upper_bound(starts, drawn) - starts.begin() - 1;
  Labelling labelling = Nth(families[family].shape, drawn - starts[family]);
  labelling.family = family;
  return labelling;
}

double LabellingNanoseconds(Shape shape) { return shape == Shape::kBetween ? 200 : 50; }

}  // namespace privsq
