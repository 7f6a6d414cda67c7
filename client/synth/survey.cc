// Distinguishes with Query alone. That costs a table for each pair where Select costs one pick for
// all of them, so only coarse pairs are looked at, and only once.

#include <algorithm>
#include <cmath>
#include <utility>

#include "client/synth/distinguisher.h"

namespace privsq::synth {
namespace {

constexpr size_t kMostSets = 2000;

struct SurveyedPair {
  Measurement coarse;
  double weight = 1;
  double gap = 0;
  bool taken = false;
};

// The pair's finest mix of resolutions with at most `cells` cells.
Scope Fitting(const Domain& domain, Scope scope, double cells) {
  for (Axis& axis : scope) axis.level = domain[axis.column].finest();
  while (Cells(domain, scope) > cells && Coarsen(domain, scope)) {
  }
  return scope;
}

class Survey final : public Distinguisher {
 public:
  Survey(const Domain& domain, const Schedule& schedule, std::vector<SurveyedPair> pairs)
      : domain_(domain), schedule_(schedule), pairs_(std::move(pairs)) {}

  void StartRound(const RoundStart& start, Dice& /*dice*/) override {
    cells_ = std::min(schedule_.table_cells, start.rows / start.noise / 3);
    for (SurveyedPair& pair : pairs_) {
      const std::vector<float> shares = start.sample.Shares(pair.coarse.scope);
      double squares = 0;
      for (size_t cell = 0; cell < shares.size(); ++cell) {
        squares += std::pow(pair.coarse.counts[cell] - start.rows * shares[cell], 2) -
                   std::pow(pair.coarse.noise, 2);
      }
      pair.gap = pair.weight * pair.weight * squares * std::sqrt(shares.size());
    }
    std::ranges::stable_sort(pairs_, std::greater(), &SurveyedPair::gap);
  }

  // What still differs in a pair that was taken is the survey's own noise.
  absl::StatusOr<std::vector<Scope>> Pick(int picks, const Room& /*room*/) override {
    if (std::ranges::all_of(pairs_, &SurveyedPair::taken)) {
      for (SurveyedPair& pair : pairs_) pair.taken = false;
    }
    std::vector<Scope> scopes;
    for (SurveyedPair& pair : pairs_) {
      if (std::ssize(scopes) == picks) break;
      if (!std::exchange(pair.taken, true)) {
        scopes.push_back(Fitting(domain_, pair.coarse.scope, cells_));
      }
    }
    return scopes;
  }

 private:
  const Domain& domain_;
  const Schedule& schedule_;
  std::vector<SurveyedPair> pairs_;
  double cells_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Distinguisher>> MakeSurvey(const Workload& workload,
                                                          const Schedule& schedule,
                                                          const Columns& columns, Meter& meter,
                                                          double loss) {
  Dice dice(0);
  std::vector<ColumnSet> sets = workload.Sets(kMostSets * workload.width(), {}, dice);
  std::erase_if(sets, [](const ColumnSet& set) { return set.size() != 2; });
  const double each = loss / static_cast<double>(sets.size());
  const double cells = std::min(schedule.rows / meter.prices().Noise(each) / 8, 64.0);
  std::vector<SurveyedPair> pairs;
  for (const ColumnSet& set : sets) {
    Scope scope = Fitting(columns.domain, {{set[0]}, {set[1]}}, cells);
    PRIVSQ_ASSIGN_OR_RETURN(NoisyCounts noisy, meter.Measure(columns.KeysOf(scope), each));
    pairs.push_back(
        {{std::move(scope), std::move(noisy.counts), noisy.noise}, workload.Weight(set)});
  }
  return std::make_unique<Survey>(columns.domain, schedule, std::move(pairs));
}

}  // namespace privsq::synth
