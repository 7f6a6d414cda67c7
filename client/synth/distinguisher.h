// Finds tables on which the model and the data differ.
#pragma once

#include <memory>
#include <vector>

#include "client/synth/columns.h"

namespace privsq::synth {

// The model as a round begins.
struct RoundStart {
  const SampleTables& sample;
  double rows = 0;
  const std::vector<Measurement>& measured;
  double noise = 0;  // With which a picked table is measured.
};

// How much the model may grow.
struct Room {
  const Interactions& interactions;
  double cells = 0;
};

class Distinguisher {
 public:
  virtual ~Distinguisher() = default;

  virtual void StartRound(const RoundStart& start, Dice& dice) = 0;
  // Up to `picks` tables. It is called at most `schedule.requests` times a round.
  virtual absl::StatusOr<std::vector<Scope>> Pick(int picks, const Room& room) = 0;
};

// Each spends at most `loss` over the run, and keeps references to its other arguments.
//
// Asks Select which of many tables is farthest from the model's.
std::unique_ptr<Distinguisher> MakeSelector(const Workload& workload, const Schedule& schedule,
                                            const Columns& columns, Meter& meter, double loss);
// For an oracle with only Query. Buys coarse tables of pairs once, and compares the model to them.
absl::StatusOr<std::unique_ptr<Distinguisher>> MakeSurvey(const Workload& workload,
                                                          const Schedule& schedule,
                                                          const Columns& columns, Meter& meter,
                                                          double loss);

}  // namespace privsq::synth
