// The area under the ROC curve, from a noisy histogram of scores.
#pragma once

#include <vector>

#include "common/model/calls.h"

namespace privsq {

// A figure and its interval.
struct Figure {
  double value = 0;
  double low = 0;
  double high = 0;
};

// `histogram` counts rows by rising bins of the score, and then by the label, with independent
// noise. The interval is a normal approximation in the noise that misses with chance `failure`.
// Unless `scores_tie` within a bin, it also allows any order of a bin's rows.
Figure AucOf(const Answer& histogram, double failure, bool scores_tie);

}  // namespace privsq
