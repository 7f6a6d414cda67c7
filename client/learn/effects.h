// Shows what each column adds to a model's score.
#pragma once

#include <string>

#include "client/learn/model.h"

namespace privsq {

// "age", "age x sex", or for one class of several, "age (for 'Sales')".
std::string EffectTitle(const Model& model, const Effect& effect);

// The root mean square of the scores over the rows.
double EffectStrength(const Effect& effect);

// One self-contained HTML page with a plot of each effect, and of the coefficients. An error if the
// model has neither.
absl::StatusOr<std::string> EffectsPage(const Model& model);

}  // namespace privsq
