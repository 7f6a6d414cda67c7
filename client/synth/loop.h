// The loop of distinguish, measure and update.
#pragma once

#include "client/synth/model.h"
#include "client/synth/schedule.h"

namespace privsq::synth {

// Spends what `meter` has left. `count` is the noisy number of rows. Given the same answers, it
// makes the same calls, which is what lets a run resume.
absl::StatusOr<Model> LearnModel(const Workload& workload, const Schedule& schedule,
                                 const NoisyCounts& count, Meter& meter, const Progress& progress);

}  // namespace privsq::synth
