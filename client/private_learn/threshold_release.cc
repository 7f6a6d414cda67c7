#include "client/private_learn/threshold_release.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "client/oracle/job.h"
#include "client/private_learn/method.h"

namespace privsq {
namespace {

constexpr int kMostPieces = 4096;
constexpr double kShareForCuts = 0.6;

// `counts` has the rows below and at most each cut, and then all the rows.
void ReadCounts(const std::vector<Answer>& counts, ThresholdRelease& release) {
  release.rows = std::max(counts.back().values[0], 0.0);
  double noise = 0;
  double widest_gap = 0;
  double share = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    noise = std::max(noise, counts[i].margin);
    const double next = std::clamp(counts[i].values[0] / std::max(release.rows, 1.0), share, 1.0);
    if (i % 2 == 0) {
      widest_gap = std::max(widest_gap, next - share);
    } else {
      release.shares.push_back(next);
    }
    share = next;
  }
  // A share's count and its total are each off by at most `noise`.
  if (release.rows >= 1) release.error = std::min(widest_gap + 2 * noise / release.rows, 1.0);
}

}  // namespace

double ThresholdRelease::ShareAtMost(const Value& value) const {
  const auto past = std::upper_bound(cuts.begin(), cuts.end(), value);
  return past == cuts.begin() ? 0 : shares[past - cuts.begin() - 1];
}

Value ThresholdRelease::Quantile(double rank) const {
  if (cuts.empty()) return Missing{};
  return cuts[std::lower_bound(shares.begin(), shares.end() - 1, rank) - shares.begin()];
}

double ThresholdRelease::PopulationError() const {
  return std::min(error + std::sqrt(std::log(2 / (1 - confidence)) / (2 * rows * (1 - error))),
                  1.0);
}

absl::StatusOr<ThresholdRelease> ReleaseThresholds(ExtendedOracle& oracle,
                                                   const ThresholdReleaseRequest& request) {
  if (request.pieces < 2 || request.pieces > kMostPieces) {
    return BadInput("a release of thresholds has from 2 to ", kMostPieces, " pieces");
  }
  PRIVSQ_RETURN_IF_ERROR(request.spend.Budget(oracle.dataset().guarantee).status());
  QuantileRequest quantiles{.value = request.value,
                            .filter = request.filter,
                            .method = request.method,
                            .spend = request.spend,
                            .options = {.validate_only = true}};
  for (int i = 1; i < request.pieces; ++i) quantiles.ranks.push_back(1.0 * i / request.pieces);
  PRIVSQ_ASSIGN_OR_RETURN(const QuantileReply quote, oracle.Quantile(quantiles));
  const Cost price = quote.receipt.cost;
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Job> job,
                          Job::Open(oracle, "release thresholds", price));

  // The error is read from the counts, so it holds even where the cuts are poor.
  const Attempt whole{request.spend};
  quantiles.spend = whole.Part(price, kShareForCuts, 1, 1).spend;
  quantiles.options = {};
  PRIVSQ_ASSIGN_OR_RETURN(QuantileReply points, job->Quantile(quantiles));
  ThresholdRelease release{.cuts = std::move(points.values),
                           .confidence = request.spend.confidence};
  std::erase_if(release.cuts, IsMissing);
  std::sort(release.cuts.begin(), release.cuts.end());
  release.cuts.erase(std::unique(release.cuts.begin(), release.cuts.end()), release.cuts.end());

  const Statistic rows = Count().Where(request.filter);
  QueryRequest counts{.spend = whole.Part(price, 1 - kShareForCuts, 0, 1).spend};
  for (const Value& cut : release.cuts) {
    counts.statistics.push_back(rows.Where(request.value < cut));
    counts.statistics.push_back(rows.Where(request.value <= cut));
  }
  counts.statistics.push_back(rows.Where(!IsNull(request.value)));
  PRIVSQ_ASSIGN_OR_RETURN(const QueryReply counted, job->Query(counts));
  ReadCounts(counted.answers, release);
  PRIVSQ_ASSIGN_OR_RETURN(const CloseJobReply closed, job->Close());
  release.cost = closed.cost;
  return release;
}

Expr ThresholdOfReleases(const Expr& value, const ThresholdRelease& yes,
                         const ThresholdRelease& no) {
  // A rule's votes are the true labels less the false ones among the rows that it accepts.
  const double all = yes.rows - no.rows;
  Expr best = all > 0 ? !IsNull(value) : Expr(false);
  double most = std::max(all, 0.0);
  for (const ThresholdRelease* release : {&yes, &no}) {
    for (const Value& cut : release->cuts) {
      const double at_most = yes.rows * yes.ShareAtMost(cut) - no.rows * no.ShareAtMost(cut);
      if (const double votes = std::max(at_most, all - at_most); votes > most) {
        most = votes;
        best = votes == at_most ? value <= cut : value > cut;
      }
    }
  }
  return best;
}

}  // namespace privsq
