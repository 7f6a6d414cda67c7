// Prints a model for people.
#pragma once

#include "client/learn/model.h"

namespace privsq::cli {

// The rule or the coefficients, and the guarantee. Effects take a line each, or with `in_full`, a
// table each.
void PrintModel(const Model& model, bool in_full);

}  // namespace privsq::cli
