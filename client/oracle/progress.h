// How long work reports, and how its caller stops it.
#pragma once

#include <functional>

#include "common/model/status.h"

namespace privsq {

// Called on the caller's thread with the fraction done and what is under way. An error stops the
// work and is returned from it.
using Progress = std::function<absl::Status(double done, absl::string_view stage)>;

inline absl::Status Report(const Progress& progress, double done, absl::string_view stage) {
  return progress ? progress(done, stage) : absl::OkStatus();
}

}  // namespace privsq
