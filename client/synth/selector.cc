// Distinguishes through Select.
//
// A candidate is a set of columns at one mix of resolutions. Its score is its table's L1 distance
// from the model's, less what the noise of measuring it would add, less a charge for making the
// model larger. Only the distance depends on the data. There are too many candidates to send, so
// each request gets a fresh random hand of them.

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "client/synth/distinguisher.h"
#include "common/model/parallel.h"

namespace privsq::synth {
namespace {

constexpr double kNoisePerCell = 0.3;    // In standard deviations.
constexpr double kNatsPerGrowth = 2.5;   // For each factor of e in the model's cells.
constexpr int kMostGroupsInTriple = 20;  // On one axis.
constexpr size_t kMixesOfAPair = 3;      // For each mix of any other set.

struct Candidate {
  Scope scope;
  std::vector<float> shares;  // The model's.
  double weight = 1;
};

bool ShareAPair(const Scope& a, const Scope& b) {
  return std::ranges::count_if(a, [&](Axis axis) { return LevelOf(b, axis.column) >= 0; }) >= 2;
}

class Selector final : public Distinguisher {
 public:
  Selector(const Workload& workload, const Schedule& schedule, const Columns& columns, Meter& meter,
           double loss)
      : workload_(workload),
        schedule_(schedule),
        columns_(columns),
        meter_(meter),
        pick_loss_(loss / schedule.picks) {}

  void StartRound(const RoundStart& start, Dice& dice) override {
    rows_ = start.rows;
    noise_ = start.noise;
    picked_.clear();
    std::vector<ColumnSet> related;
    for (const Measurement& measurement : start.measured) {
      if (measurement.scope.size() == 1) continue;
      related.emplace_back();
      for (const Axis axis : measurement.scope) related.back().push_back(axis.column);
    }
    const size_t wanted = static_cast<size_t>(schedule_.candidates) * schedule_.requests;
    const std::vector<ColumnSet> sets = workload_.Sets(wanted, related, dice);

    // Each set offers its mixes in turn, so that every set is heard before any is heard twice.
    std::vector<std::vector<Scope>> mixes;
    for (const ColumnSet& set : sets) dice.Shuffle(mixes.emplace_back(Mixes(set)));
    std::vector<std::vector<Candidate>> offers(sets.size());
    for (size_t turn = 0, count = 0, before = 1; count < wanted && count != before; ++turn) {
      before = count;
      for (size_t set = 0; set < sets.size() && count < wanted; ++set) {
        const size_t each = sets[set].size() == 2 ? kMixesOfAPair : 1;
        for (size_t i = turn * each; i < std::min((turn + 1) * each, mixes[set].size()); ++i) {
          offers[set].push_back({.scope = mixes[set][i], .weight = workload_.Weight(sets[set])});
          ++count;
        }
      }
    }
    ParallelFor(std::ssize(offers), [&](int64_t set, int) { Estimate(start.sample, offers[set]); });
    Deal(std::move(offers));
  }

  absl::StatusOr<std::vector<Scope>> Pick(int picks, const Room& room) override {
    std::vector<const Candidate*> hand;
    for (const int index : hands_.back()) {
      const auto overlaps = [&](const Scope& other) {
        return ShareAPair(candidates_[index].scope, other);
      };
      if (std::ranges::none_of(picked_, overlaps)) hand.push_back(&candidates_[index]);
    }
    hands_.pop_back();
    std::vector<double> cells(hand.size());
    ParallelFor(std::ssize(hand),
                [&](int64_t i, int) { cells[i] = room.interactions.CellsWith(hand[i]->scope); });
    const double present = room.interactions.CellsWith({}), slack = room.cells / 10;

    SelectRequest request;
    std::vector<const Scope*> scopes;
    for (size_t i = 0; i < hand.size(); ++i) {
      if (cells[i] > std::max(room.cells, present)) continue;
      const double growth = std::log(std::max(1.0, (cells[i] + slack) / (present + slack)));
      request.candidates.push_back(Offer(*hand[i], kNatsPerGrowth * growth));
      scopes.push_back(&hand[i]->scope);
    }
    std::vector<Scope> winners;
    if (scopes.empty()) return winners;
    request.picks = std::min(picks, static_cast<int>(scopes.size()));
    request.spend = meter_.Take(pick_loss_ * picks);
    PRIVSQ_ASSIGN_OR_RETURN(const SelectReply reply, meter_.oracle().extended()->Select(request));
    for (const privsq::Pick& pick : reply.picks) {
      if (pick.index < 0 || pick.index >= std::ssize(scopes)) {
        return absl::InternalError("the oracle picked a candidate that was not offered");
      }
      const Scope& scope = *scopes[pick.index];
      const auto overlaps = [&](const Scope& other) { return ShareAPair(scope, other); };
      if (std::ranges::any_of(picked_, overlaps)) continue;
      picked_.push_back(scope);
      winners.push_back(scope);
    }
    return winners;
  }

 private:
  // Every mix of resolutions whose table is small enough to tell from noise.
  std::vector<Scope> Mixes(const ColumnSet& set) const {
    std::vector<Scope> mixes = {{}};
    for (const int32_t column : set) {
      const Ladder& ladder = columns_.domain[column];
      std::vector<Scope> longer;
      for (int level = 0; level <= ladder.finest() && ladder.codes() > 1; ++level) {
        if (set.size() > 2 && ladder.groups(level) > kMostGroupsInTriple) break;
        for (Scope mix : mixes) {
          mix.push_back({column, level});
          if (Cells(columns_.domain, mix) <= schedule_.table_cells)
            longer.push_back(std::move(mix));
        }
      }
      mixes = std::move(longer);
    }
    return mixes;
  }

  // Counts the sample once for all mixes of one set.
  void Estimate(const SampleTables& sample, std::vector<Candidate>& mixes) const {
    if (mixes.empty()) return;
    const Domain& domain = columns_.domain;
    Scope finest;
    for (const Candidate& mix : mixes) finest = Join(finest, mix.scope);
    const bool together = Cells(domain, finest) < static_cast<double>(sample.distinct_rows());
    const std::vector<float> all = together ? sample.Shares(finest) : std::vector<float>();
    for (Candidate& mix : mixes) {
      if (together) {
        mix.shares.resize(static_cast<size_t>(Cells(domain, mix.scope)));
        Projection(domain, finest, mix.scope).Collect(all.data(), nullptr, mix.shares.data());
      } else {
        mix.shares = sample.Shares(mix.scope);
      }
    }
  }

  // Spreads the mixes of each set over the round's requests. If all fit in one, each gets all.
  void Deal(std::vector<std::vector<Candidate>> offers) {
    candidates_.clear();
    for (std::vector<Candidate>& mixes : offers) {
      std::ranges::move(mixes, std::back_inserter(candidates_));
    }
    hands_.assign(schedule_.requests, {});
    if (candidates_.empty()) return;
    const double heaviest = std::ranges::max_element(candidates_, {}, &Candidate::weight)->weight;
    const int count = static_cast<int>(candidates_.size());
    const int copies =
        std::clamp(schedule_.candidates * schedule_.requests / count, 1, schedule_.requests);
    for (int index = 0; index < count; ++index) {
      candidates_[index].weight /= heaviest;
      for (int copy = 0; copy < copies; ++copy) {
        hands_[(index * copies + copy) % hands_.size()].push_back(index);
      }
    }
  }

  Candidates Offer(const Candidate& candidate, double nats_against) const {
    const auto cells = static_cast<double>(candidate.shares.size());
    Candidates offer = {
        .statistic = {.keys = columns_.KeysOf(candidate.scope)},
        .score = Candidates::Score::kTableGap,
        .weight = candidate.weight,
        .offset = -candidate.weight * kNoisePerCell * noise_ * cells -
                  nats_against * meter_.prices().ScorePerNat(pick_loss_),
    };
    offer.reference.reserve(candidate.shares.size());
    for (const float share : candidate.shares) offer.reference.push_back(share * rows_);
    return offer;
  }

  const Workload& workload_;
  const Schedule& schedule_;
  const Columns& columns_;
  Meter& meter_;
  double pick_loss_;

  // Of the round.
  double rows_ = 0;
  double noise_ = 0;
  std::vector<Candidate> candidates_;
  std::vector<std::vector<int>> hands_;  // For the requests still to come.
  // The model is not refitted within a round, so a pair that was picked would win again.
  std::vector<Scope> picked_;
};

}  // namespace

std::unique_ptr<Distinguisher> MakeSelector(const Workload& workload, const Schedule& schedule,
                                            const Columns& columns, Meter& meter, double loss) {
  return std::make_unique<Selector>(workload, schedule, columns, meter, loss);
}

}  // namespace privsq::synth
