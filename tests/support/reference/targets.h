// Runs a test once for each set of vector instructions that this build and processor have.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "hwy/targets.h"

namespace privsq::testing {

template <typename Body>
void OnEveryTarget(Body body) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace privsq::testing
