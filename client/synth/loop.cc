#include "client/synth/loop.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "client/synth/distinguisher.h"

namespace privsq::synth {
namespace {

// A fit between rounds need only be good enough to choose by. Gains are in log-likelihood.
constexpr int kIterationsARound = 80;
constexpr double kEnoughARound = 150;
constexpr int kFinalIterations = 800;
constexpr double kEnoughAtLast = 3;
constexpr double kSurveyShare = 0.3;  // Of the picks' budget.

// Maps the progress of one stage into the span from `from` to `to` of the whole.
Progress Stage(const Progress& whole, double from, double to) {
  return [&whole, from, to](double done, absl::string_view stage) {
    return Report(whole, from + (to - from) * done, stage);
  };
}

class Loop {
 public:
  Loop(const Workload& workload, const Schedule& schedule, const NoisyCounts& count,
       const Columns& columns, Meter& meter)
      : workload_(workload),
        schedule_(schedule),
        count_(count),
        columns_(columns),
        meter_(meter),
        fit_(columns.domain, columns.shapes),
        interactions_(columns.domain),
        sample_total_(schedule.sample_rows) {
    for (const Measurement& one_way : columns.one_ways) fit_.Add(one_way);
  }

  absl::Status Run(const Progress& progress) {
    if (schedule_.picks > 0) PRIVSQ_RETURN_IF_ERROR(Rounds(Stage(progress, 0, 0.7)));
    return Refit(kFinalIterations, kEnoughAtLast, Stage(progress, 0.7, 1));
  }

  const Fit& fit() const { return fit_; }

  // Every table's total is an estimate of the rows.
  double Rows() const {
    double precision = std::pow(count_.noise, -2), sum = count_.counts[0] * precision;
    for (const Measurement& table : fit_.measurements()) {
      const double own = std::pow(table.noise, -2) / static_cast<double>(table.counts.size());
      sum += own * std::accumulate(table.counts.begin(), table.counts.end(), 0.0);
      precision += own;
    }
    return std::max(sum / precision, 1.0);
  }

 private:
  absl::Status Refit(int iterations, double enough, Progress progress) {
    // A model with few measured cells has less to gain in all, so it must not stop as soon.
    double cells = 0;
    for (const Measurement& table : fit_.measurements())
      cells += static_cast<double>(table.counts.size());
    enough *= std::min(cells / 10'000, 1.0);
    return fit_.Run(Rows(), {iterations, enough, schedule_.optimiser_bytes, std::move(progress)});
  }

  absl::Status Measure(const Scope& scope, double loss) {
    PRIVSQ_ASSIGN_OR_RETURN(NoisyCounts noisy, meter_.Measure(columns_.KeysOf(scope), loss));
    fit_.Add({scope, std::move(noisy.counts), noisy.noise});
    interactions_.Add(scope);
    return absl::OkStatus();
  }

  // Steers the sample's total so that its distinct rows come near the schedule's.
  WeightedRows DrawSample() {
    const std::vector<Conditional> chain = Conditionals(columns_.domain, fit_.factors());
    for (;;) {
      WeightedRows sample =
          DrawWeighted(columns_.domain, chain, static_cast<int32_t>(sample_total_), dice_);
      const double room = schedule_.sample_rows / static_cast<double>(sample.counts.size());
      const double before = sample_total_;
      sample_total_ = std::min(sample_total_ * std::min(room, 8.0), 1e8);
      if (sample_total_ < 1.5 * before) return sample;
    }
  }

  absl::Status Rounds(const Progress& progress) {
    const bool selects = meter_.oracle().extended() != nullptr;
    const double selecting = meter_.left() * (selects ? schedule_.select_share : kSurveyShare);
    double measuring = meter_.left() - selecting;
    const double planned = measuring / schedule_.picks, noise = meter_.prices().Noise(planned);
    PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Distinguisher> distinguisher,
                            selects
                                ? MakeSelector(workload_, schedule_, columns_, meter_, selecting)
                                : MakeSurvey(workload_, schedule_, columns_, meter_, selecting));

    const double alone = interactions_.CellsWith({});
    const int requests = schedule_.rounds * schedule_.requests;
    for (int round = 0, request = 0; round < schedule_.rounds; ++round) {
      if (round > 0) PRIVSQ_RETURN_IF_ERROR(Refit(kIterationsARound, kEnoughARound, {}));
      const SampleTables sample(columns_.domain, DrawSample());
      distinguisher->StartRound({sample, Rows(), fit_.measurements(), noise}, dice_);
      const Room room = {interactions_,
                         alone + schedule_.model_cells * (round + 1) / schedule_.rounds};
      for (int turn = 0; turn < schedule_.requests; ++turn, ++request) {
        PRIVSQ_RETURN_IF_ERROR(Report(progress, 1.0 * request / requests, "Choosing tables"));
        const int made = schedule_.picks * request / requests;
        const int picks = schedule_.picks * (request + 1) / requests - made;
        PRIVSQ_ASSIGN_OR_RETURN(std::vector<Scope> scopes, distinguisher->Pick(picks, room));
        // What a pick that came to nothing did not spend goes to the later ones.
        int left = schedule_.picks - made;
        for (Scope& scope : scopes) {
          if (!MakeFit(scope, room)) continue;
          const double least = kLeastPickShare * planned, need = Need(sample.Shares(scope), noise);
          const double loss = least + (measuring - least * left) * need / (need + left - 1);
          --left;
          PRIVSQ_RETURN_IF_ERROR(Measure(scope, loss));
          measuring -= loss;
        }
      }
    }
    // The last pick has no later one, so what it left buys the newest table again.
    if (measuring < kLeastPickShare * planned) return absl::OkStatus();
    return Measure(fit_.measurements().back().scope, measuring);
  }

  // A table's claim on the budget, where 1 is the mean so far. It grows with the number of cells
  // that stand out from the noise, since each of those adds error.
  double Need(std::span<const float> shares, double noise) {
    const double faint = noise / Rows();
    double cells = 0;
    for (const float share : shares) cells += share / (share + faint);
    needs_.push_back(std::pow(cells, 2.0 / 3));
    return needs_.back() * static_cast<double>(needs_.size()) /
           std::accumulate(needs_.begin(), needs_.end(), 0.0);
  }

  // Picks that each fit the room may not fit it together. False if even the coarsest mix does not.
  bool MakeFit(Scope& scope, const Room& room) const {
    const double limit = std::max(room.cells, interactions_.CellsWith({}));
    while (interactions_.CellsWith(scope) > limit) {
      if (!Coarsen(columns_.domain, scope)) return false;
    }
    return true;
  }

  const Workload& workload_;
  const Schedule& schedule_;
  const NoisyCounts& count_;
  const Columns& columns_;
  Meter& meter_;
  Fit fit_;
  Interactions interactions_;
  double sample_total_;
  std::vector<double> needs_;
  Dice dice_{std::bit_cast<uint64_t>(count_.counts[0])};
};

}  // namespace

absl::StatusOr<Model> LearnModel(const Workload& workload, const Schedule& schedule,
                                 const NoisyCounts& count, Meter& meter, const Progress& progress) {
  Model model;
  PRIVSQ_ASSIGN_OR_RETURN(Columns columns, MeasureColumns(workload, schedule, meter,
                                                          Stage(progress, 0, 0.1), model.notes));
  Loop loop(workload, schedule, count, columns, meter);
  PRIVSQ_RETURN_IF_ERROR(loop.Run(Stage(progress, 0.1, 1)));
  model.schema = {workload.fields(), meter.oracle().dataset().schema.missing_values};
  model.factors = loop.fit().factors();
  model.rows = loop.Rows();
  model.measurements = loop.fit().measurements();
  model.codings = std::move(columns.codings);
  model.domain = std::move(columns.domain);
  return model;
}

}  // namespace privsq::synth
