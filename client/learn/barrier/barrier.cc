#include "client/learn/barrier/barrier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "client/learn/barrier/unhelpful_oracle.h"

namespace privsq {
namespace {

constexpr int kFewestBits = 4;
constexpr int kMostBits = 18;
constexpr int kMostTrials = 1000;
// Queries are sent in batches for speed, and counted only up to the one that succeeds.
constexpr uint32_t kBatch = 256;

struct Found {
  uint32_t subset = 0;
  int64_t steps = 0;
};

// A query for the 2^k parities that extend `base` by any of the first k bits. Those all agree where
// the k bits are 0, so there the label agrees with `base` always if one of them is the secret, and
// otherwise half the time. The two cases differ by 2^-(k+1), on a range of 1.
Statistic GroupQuery(const UnhelpfulOracle& oracle, uint32_t base, int k) {
  std::vector<Expr> parts = {!Parity({oracle.ParityOf(base), Col("label")})};
  for (int bit = 0; bit < k; ++bit) parts.push_back(!oracle.ParityOf(1U << bit));
  return Count().Where(All(std::move(parts)));
}

// The largest k for which an answer within the tolerance still tells the two cases apart.
int WidestGroup(double tolerance) {
  int k = 0;
  while (std::ldexp(1.0, -(k + 2)) > 2 * tolerance) ++k;
  return k;
}

// Tries the groups of 2^k parities in turn, and then halves the one that holds the secret.
absl::StatusOr<Found> SearchByQueries(UnhelpfulOracle& oracle, int bits, int k, double tolerance) {
  const auto first_hit = [&](uint32_t first, uint32_t count,
                             int width) -> absl::StatusOr<uint32_t> {
    QueryRequest request{.spend = Spend::Tolerance(tolerance), .as_shares = true};
    for (uint32_t i = 0; i < count; ++i)
      request.statistics.push_back(GroupQuery(oracle, first + (i << width), width));
    PRIVSQ_ASSIGN_OR_RETURN(const QueryReply reply, oracle.Query(request));
    uint32_t hit = 0;
    while (hit < count && reply.answers[hit].values[0] < std::ldexp(0.75, -width)) ++hit;
    return hit;
  };
  Found found;
  while (found.subset < 1U << bits) {
    const uint32_t count = std::min(kBatch, ((1U << bits) - found.subset) >> k);
    PRIVSQ_ASSIGN_OR_RETURN(const uint32_t hit, first_hit(found.subset, count, k));
    found.subset += hit << k;
    found.steps += std::min(hit + 1, count);
    if (hit < count) break;
  }
  for (; k > 0; --k, ++found.steps) {
    PRIVSQ_ASSIGN_OR_RETURN(const uint32_t miss, first_hit(found.subset, 1, k - 1));
    found.subset += miss << (k - 1);
  }
  return found;
}

// Each row is one linear equation over GF(2), with its label in bit 0.
Found SolveByElimination(int bits, uint32_t secret, std::mt19937_64& random) {
  std::vector<uint32_t> pivots(bits);
  Found found;
  for (int rank = 0; rank < bits; ++found.steps) {
    const auto row = static_cast<uint32_t>(random() >> (64 - bits));
    uint32_t equation = row << 1 | std::popcount(row & secret) % 2;
    while (equation > 1 && pivots[std::bit_width(equation) - 2] != 0)
      equation ^= pivots[std::bit_width(equation) - 2];
    if (equation > 1) {
      pivots[std::bit_width(equation) - 2] = equation;
      ++rank;
    }
  }
  for (int bit = 0; bit < bits; ++bit) {
    found.subset |= std::popcount(pivots[bit] & (found.subset << 1 | 1)) % 2 << bit;
  }
  return found;
}

int64_t Median(std::vector<int64_t>& values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace

absl::StatusOr<std::vector<BarrierPoint>> RunBarrier(const BarrierRequest& request) {
  if (request.most_bits < kFewestBits || request.most_bits > kMostBits) {
    return BadInput("the bits must be from ", kFewestBits, " to ", kMostBits, ", not ",
                    request.most_bits);
  }
  if (request.trials < 1 || request.trials > kMostTrials) {
    return BadInput("the trials must be from 1 to ", kMostTrials, ", not ", request.trials);
  }
  const double tolerance = request.tolerance;
  if (!(tolerance >= 1e-6 && tolerance < 0.25)) {
    return BadInput("the tolerance must be at least 1e-6 and below 0.25, not ", tolerance);
  }
  std::mt19937_64 random(request.seed);
  std::vector<BarrierPoint> points;
  for (int bits = kFewestBits; bits <= request.most_bits; bits += 2) {
    std::vector<int64_t> steps[3];
    for (int trial = 0; trial < request.trials; ++trial) {
      const double done =
          std::ldexp(1 + 3.0 * trial / request.trials, bits - request.most_bits - 2);
      PRIVSQ_RETURN_IF_ERROR(Report(request.progress, done, absl::StrCat(bits, " bits")));
      const auto secret = static_cast<uint32_t>(random() >> (64 - bits));
      PRIVSQ_ASSIGN_OR_RETURN(const auto oracle, UnhelpfulOracle::Create(bits, secret));
      PRIVSQ_ASSIGN_OR_RETURN(const Found singly, SearchByQueries(*oracle, bits, 0, tolerance));
      PRIVSQ_ASSIGN_OR_RETURN(
          const Found grouped,
          SearchByQueries(*oracle, bits, std::min(bits, WidestGroup(tolerance)), tolerance));
      const Found found[] = {singly, grouped, SolveByElimination(bits, secret, random)};
      for (int way = 0; way < 3; ++way) {
        if (found[way].subset != secret)
          return absl::InternalError("a learner found the wrong parity");
        steps[way].push_back(found[way].steps);
      }
    }
    // By Parseval, one query exposes at most 1 / (4 tolerance^2) parities, and a last guess one
    // more.
    const double bound = 4 * tolerance * tolerance * (std::ldexp(0.5, bits) - 1);
    points.push_back({bits, Median(steps[0]), Median(steps[1]), bound, Median(steps[2])});
  }
  return points;
}

}  // namespace privsq
