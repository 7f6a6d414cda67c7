#include "client/release/iterative_releaser.h"

#include <cmath>

#include "client/release/distinguishers.h"
#include "client/release/multiplicative_weights.h"
#include "client/release/release_oracle.h"

namespace privsq {
namespace {

double Searches(const Dataset& dataset, const UpdateRule& rule, const Aim& aim) {
  if (aim.kind == Aim::Kind::kAccuracy) return rule.MostUpdates(aim.amount / 2) + 1;
  return AffordableRounds(dataset, aim) + 1;
}

}  // namespace

absl::StatusOr<Released> IterativeReleaser::Run(Oracle& oracle, const Aim& aim) const {
  const std::shared_ptr<UpdateRule> rule = start_(oracle.dataset());
  const double searches = Searches(oracle.dataset(), *rule, aim);
  const bool proved = aim.kind == Aim::Kind::kAccuracy;
  for (int64_t updates = 0;; ++updates) {
    const bool last = static_cast<double>(updates + 1) >= searches;
    Aim search = aim.Part(1 / searches, 0.5);
    // With the rounds fixed beforehand, the reported error rests on the last search alone.
    if (!proved) search.failure = aim.failure;
    Disagreement found;
    {
      ReleaseOracle guess(rule->Current());
      PRIVSQ_ASSIGN_OR_RETURN(found, distinguisher_->Distinguish(oracle, guess, search));
    }
    if (last || (proved && std::abs(found.share - found.guess) - found.margin < aim.amount / 2)) {
      return Released{rule->Current(), found.largest, updates};
    }
    // A margin is several times the usual error, so stopping at its edge would waste most of what
    // a fixed number of rounds has paid for.
    const double slack = proved ? found.margin : found.noise_scale / 2;
    PRIVSQ_RETURN_IF_ERROR(rule->Update(found.condition, found.share - slack, found.share + slack));
  }
}

absl::StatusOr<Cost> IterativeReleaser::Price(Oracle& oracle, const Aim& aim) const {
  if (aim.is_budget()) return aim.budget;
  const std::shared_ptr<UpdateRule> rule = start_(oracle.dataset());
  const double searches = Searches(oracle.dataset(), *rule, aim);
  ReleaseOracle guess(rule->Current());
  const Aim search = aim.kind == Aim::Kind::kAccuracy ? aim.Part(1 / searches, 0.5) : aim;
  PRIVSQ_ASSIGN_OR_RETURN(const Cost one, distinguisher_->Price(oracle, guess, search));
  return Times(one, searches);
}

IterativeReleaser::Start StartUniform(DenseDomain domain, int replays) {
  return [domain = std::move(domain), replays](const Dataset& dataset) {
    return std::make_shared<MultiplicativeWeights>(domain, dataset.size.rows, replays);
  };
}

IterativeReleaser ReleaseFromLearner(std::shared_ptr<const Learner> learner, DenseDomain domain) {
  return {std::make_shared<LearnToDistinguish>(std::move(learner)),
          StartUniform(std::move(domain))};
}

}  // namespace privsq
