// The exact samplers of samplers.h for numbers of any size. Small ones take the fast path.
#pragma once

#include <gmpxx.h>

#include "server/noise/random.h"

namespace privsq {

// Uniform from 0 to `bound` - 1. `bound` is positive.
mpz_class BigUniformBelow(const mpz_class& bound, Random& random);

// True with probability exp(-x), for x >= 0.
bool BigBernoulliExp(const mpq_class& x, Random& random);

}  // namespace privsq
