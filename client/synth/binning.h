// Finds where a column of numbers or dates lies, however loose its bounds, from noisy counts alone.
#pragma once

#include <vector>

#include "client/synth/coding.h"
#include "client/synth/meter.h"

namespace privsq::synth {

// The least share of its budget that FindBins spends on one table.
inline constexpr double kLeastBinningShare = 0.15;

// At most `count` bins of about equal weight, for at most `loss`. A first table on a logarithmic
// scale finds the occupied ranges. Later ones cut the heavy ranges at round values, until a value
// that many of the `rows` share stands alone. Empty if no range stood out from the noise.
absl::StatusOr<std::vector<Bin>> FindBins(const Field& field, int count, double rows, double loss,
                                          Meter& meter);

// For a column of which nothing is known: equal parts of its bounds, or else the value nearest 0.
std::vector<Bin> BlindBins(const Field& field);

}  // namespace privsq::synth
