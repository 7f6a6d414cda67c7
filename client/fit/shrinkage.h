// How far to trust noisy readings, when the size of the true effects is itself unknown.
#pragma once

#include <vector>

namespace privsq {

// Reading i is a true effect plus noise of variance 1, and the effect has variance s^2 *
// `spreads[i]`. The scale s is about 1, to within a factor of exp(`doubt`). Returns, for each
// reading, the factor that turns it into the effect's posterior mean, averaged over s by its
// evidence.
std::vector<double> ShrinkageFactors(const std::vector<double>& readings,
                                     const std::vector<double>& spreads, double doubt);

}  // namespace privsq
