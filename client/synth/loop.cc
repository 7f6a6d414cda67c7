#include "client/synth/loop.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "client/synth/distinguisher.h"
#include "client/synth/tune.h"

namespace privsq::synth {
namespace {

constexpr int kIterationsARound = 30;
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
    PRIVSQ_RETURN_IF_ERROR(Refit(kIterationsARound, {}));
    if (schedule_.picks > 0) {
      PRIVSQ_RETURN_IF_ERROR(Rounds(Stage(progress, 0, 0.7)));
      PRIVSQ_RETURN_IF_ERROR(MeasureAgain());
    }
    const double iterations = std::clamp(TUNE(FINAL, 5e7) / interactions_.CellsWith({}), TUNE(FINALMIN, 300), 1500.0);
    return Refit(static_cast<int>(iterations), Stage(progress, 0.7, 1));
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
  absl::Status Refit(int iterations, Progress progress) {
    return fit_.Run(Rows(), {iterations, schedule_.optimiser_bytes, std::move(progress)});
  }

  absl::Status Measure(const Scope& scope, double loss) {
    PRIVSQ_ASSIGN_OR_RETURN(NoisyCounts noisy, meter_.Measure(columns_.KeysOf(scope), loss));
    if (TUNE(TRACE, 0)) { for (Axis a : scope) fprintf(stderr, "%s:%d ", columns_.codings[a.column].field.name.c_str(), Groups(columns_.domain, a)); fprintf(stderr, " noise %.0f tree %.0f\n", noisy.noise, interactions_.CellsWith(scope)); }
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
    const double budget = meter_.left() * (1 - schedule_.reserve_share);
    const bool selects = meter_.oracle().extended() != nullptr;
    const double selecting = budget * (selects ? schedule_.select_share : kSurveyShare);
    const double pick_loss = (budget - selecting) / schedule_.picks;
    const double noise = meter_.prices().Noise(pick_loss / (1 - schedule_.reserve_share));
    PRIVSQ_ASSIGN_OR_RETURN(
        const std::unique_ptr<Distinguisher> distinguisher,
        selects ? MakeSelector(workload_, schedule_, columns_, meter_, selecting)
                : MakeSurvey(workload_, schedule_, columns_, meter_, selecting));

    const double alone = interactions_.CellsWith({});
    const int requests = schedule_.rounds * schedule_.requests;
    for (int round = 0, request = 0; round < schedule_.rounds; ++round) {
      distinguisher->StartRound({DrawSample(), Rows(), fit_.measurements(), noise}, dice_);
      const Room room = {interactions_,
                         alone + schedule_.model_cells * (round + 1) / schedule_.rounds};
      for (int turn = 0; turn < schedule_.requests; ++turn, ++request) {
        PRIVSQ_RETURN_IF_ERROR(Report(progress, 1.0 * request / requests, "Choosing tables"));
        const int picks =
            schedule_.picks * (request + 1) / requests - schedule_.picks * request / requests;
        PRIVSQ_ASSIGN_OR_RETURN(std::vector<Scope> scopes, distinguisher->Pick(picks, room));
        for (Scope& scope : scopes) {
          if (MakeFit(scope, room)) PRIVSQ_RETURN_IF_ERROR(Measure(scope, pick_loss));
        }
      }
      if (round + 1 < schedule_.rounds || schedule_.reserve_share > 0) PRIVSQ_RETURN_IF_ERROR(Refit(TUNE(ITERS, kIterationsARound), {}));
    }
    return absl::OkStatus();
  }

  // Picks that each fit the room may not fit it together. False if even the coarsest mix does not.
  bool MakeFit(Scope& scope, const Room& room) const {
    const double limit = std::max(room.cells, interactions_.CellsWith({}));
    while (interactions_.CellsWith(scope) > limit) {
      if (!Coarsen(columns_.domain, scope)) return false;
    }
    return true;
  }

  // Spends the rest on the tables already held. Each should have a precision that grows with the
  // root of the number of its cells that stand out from the noise.
  absl::Status MeasureAgain() {
    const std::vector<Measurement>& tables = fit_.measurements();
    const double budget = meter_.left(), unit_noise = meter_.prices().Noise(1);
    if (meter_.prices().pure) return absl::OkStatus();  // Two Laplace draws are worse than one.
    std::vector<double> needs, held;
    for (size_t table = 0; table < tables.size(); ++table) {
      held.push_back(std::pow(unit_noise / tables[table].noise, 2));
      const double noise = meter_.prices().Noise(held.back() + budget / schedule_.picks);
      double cells = 0;
      for (const double count : fit_.fitted()[table]) cells += count / (count + noise);
      needs.push_back(std::pow(cells, TUNE(NEED, 0.5)) * (tables[table].scope.size() == 1 ? TUNE(NEED1, 1) : 1));
    }
    const auto top_up = [&](double level, size_t table) {
      const double loss = level * needs[table] - held[table];
      // No table is bought with more noise than a pick's.
      return loss < TUNE(MINTOP, 0.2) * schedule_.pick_loss ? 0 : loss;
    };
    double low = 0, high = schedule_.loss / std::ranges::max(needs) * 2;
    for (int step = 0; step < 60; ++step) {
      const double level = (low + high) / 2;
      double total = 0;
      for (size_t table = 0; table < tables.size(); ++table) total += top_up(level, table);
      (total <= budget ? low : high) = level;
    }
    for (size_t table = 0; table < tables.size(); ++table) {
      const double loss = top_up(low, table);
      if (loss > 0) PRIVSQ_RETURN_IF_ERROR(Measure(tables[table].scope, loss));
    }
    return absl::OkStatus();
  }

  const Workload& workload_;
  const Schedule& schedule_;
  const NoisyCounts& count_;
  const Columns& columns_;
  Meter& meter_;
  Fit fit_;
  Interactions interactions_;
  double sample_total_;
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
