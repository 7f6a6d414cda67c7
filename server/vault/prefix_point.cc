#include "server/vault/prefix_point.h"

#include <algorithm>
#include <array>

#include "server/plan/cut_schedule.h"

namespace privsq {
namespace {

// For each j from 0 to bits + 1, the most rows that share one prefix of j bits. `common[i]` is what
// key i shares with the next.
std::vector<int64_t> HeaviestPrefixes(std::span<const KeyTotal> counts, std::span<const int> common,
                                      int bits) {
  std::vector<int64_t> heaviest(bits + 2);
  // The prefixes of the key in hand that an earlier key has too, with their rows so far.
  struct Open {
    int length;
    int64_t rows;
  };
  std::vector<Open> open;
  for (size_t i = 0; i < counts.size(); ++i) {
    int64_t rows = counts[i].total;
    heaviest[bits] = std::max(heaviest[bits], rows);
    for (; !open.empty() && open.back().length >= common[i]; open.pop_back()) {
      rows += open.back().rows;
      heaviest[open.back().length] = std::max(heaviest[open.back().length], rows);
    }
    open.push_back({common[i], rows});
  }
  for (int j = bits; j > 0; --j) heaviest[j - 1] = std::max(heaviest[j - 1], heaviest[j]);
  return heaviest;
}

int64_t Depth(const ValueLine& line, std::span<const KeyTotal> counts, const mpz_class& position) {
  const ValueLine::Place place = line.Locate(position);
  int64_t at_most = 0;
  int64_t at_least = 0;
  for (const auto& [key, rows] : counts) {
    if (key >= place.key) at_least += rows;
    if (key < place.key || (key == place.key && place.on_key)) at_most += rows;
  }
  return std::min(at_most, at_least);
}

std::optional<mpz_class> PointAt(const PrefixPlan& plan, size_t level, const ValueLine& line,
                                 std::span<const KeyTotal> counts, DrawIndex draw);

// A length at which many rows share a prefix, and many leave its heavier child.
std::optional<int> DrawLength(const PrefixPlan& plan, size_t level,
                              std::span<const int64_t> heaviest, DrawIndex draw) {
  const int bits = plan.levels[level].bits;
  if (level + 1 == plan.levels.size()) {
    std::vector<int64_t> depths(bits + 1);
    for (int j = 0; j <= bits; ++j)
      depths[j] = std::min(heaviest[j], heaviest[0] - heaviest[j + 1]);
    return static_cast<int>(draw(depths, plan.last_rate));
  }
  // Those are the depths among lengths of which heaviest[j] are at least j.
  std::vector<KeyTotal> lengths;
  for (int j = 0; j <= bits; ++j) {
    const int64_t rows = heaviest[j] - heaviest[j + 1];
    if (rows > 0) lengths.push_back({static_cast<uint64_t>(j), rows});
  }
  const OrderedDomain domain = OrderedDomain::UpTo(bits);
  const std::optional<mpz_class> length =
      PointAt(plan, level + 1, ValueLine(domain), lengths, draw);
  if (!length) return std::nullopt;
  return static_cast<int>(length->get_si());
}

std::optional<mpz_class> PointAt(const PrefixPlan& plan, size_t level, const ValueLine& line,
                                 std::span<const KeyTotal> counts, DrawIndex draw) {
  const auto [bits, rate, refusal_score] = plan.levels[level];
  std::vector<int> common(counts.size(), -1);
  for (size_t i = 0; i + 1 < counts.size(); ++i) {
    common[i] = line.CommonBits(counts[i].key, counts[i + 1].key);
  }
  const std::optional<int> length =
      DrawLength(plan, level, HeaviestPrefixes(counts, common, bits), draw);
  if (!length) return std::nullopt;

  // The refusal, and then each prefix of that length that occurs.
  std::vector<int64_t> scores = {refusal_score};
  std::vector<uint64_t> members = {0};
  for (size_t i = 0; i < counts.size(); ++i) {
    if (i == 0 || common[i - 1] < *length) {
      scores.push_back(0);
      members.push_back(counts[i].key);
    }
    scores.back() += counts[i].total;
  }
  const size_t prefix = draw(scores, rate);
  if (prefix == 0) return std::nullopt;
  const int rest = bits - *length;
  const mpz_class first = line.Start(members[prefix]) >> rest << rest;
  if (rest == 0) return first;

  // Where the prefix's two children start and end.
  std::array<mpz_class, 3> points;
  std::array<int64_t, 3> depths;
  const mpz_class last = line.end() - 1;
  for (int i = 0; i < 3; ++i) {
    points[i] = std::min<mpz_class>(first + (mpz_class(i) << (rest - 1)), last);
    depths[i] = Depth(line, counts, points[i]);
  }
  return points[draw(depths, rate)];
}

}  // namespace

std::optional<mpz_class> PrefixPoint(const PrefixPlan& plan, const ValueLine& line,
                                     std::span<const KeyTotal> counts, DrawIndex draw) {
  return PointAt(plan, 0, line, counts, draw);
}

std::vector<KeyTotal> CountsAround(const ValueLine& line, std::span<const uint64_t> sorted,
                                   uint64_t share, int64_t half) {
  const int64_t size = std::ssize(sorted);
  const auto middle = static_cast<int64_t>((absl::uint128(size) * share) >> Cut::kShareBits);
  const int64_t first = std::max<int64_t>(middle - half, 0);
  const int64_t end = std::min(middle + half, size);
  std::vector<KeyTotal> counts = CountRuns(sorted.subspan(first, end - first));
  if (const int64_t missing = half - (middle - first); missing > 0) {
    if (counts.empty() || counts.front().key != line.least_key()) {
      counts.insert(counts.begin(), {line.least_key(), 0});
    }
    counts.front().total += missing;
  }
  if (const int64_t missing = half - (end - middle); missing > 0) {
    if (counts.back().key != line.greatest_key()) counts.push_back({line.greatest_key(), 0});
    counts.back().total += missing;
  }
  return counts;
}

}  // namespace privsq
