// Noise scales from prices, in exact arithmetic. Privacy rests on these.
#pragma once

#include <gmpxx.h>

#include <cstdint>

#include "absl/numeric/int128.h"

namespace privsq {

mpz_class ToBig(absl::uint128 value);
// The same, in memory that `big` already has.
void SetBig(absl::uint128 value, mpz_class& big);
// `value` must fit.
absl::uint128 FromBig(const mpz_class& value);

// The least whole sigma at which discrete Gaussian noise on a vector that one person moves by at
// most sqrt(`squared_norm`) in L2 costs at most `rho`: squared_norm / (2 sigma^2) <= rho.
mpz_class GaussianScaleFor(const mpz_class& squared_norm, const mpq_class& rho);
// The least whole scale of discrete Laplace noise with norm / scale <= epsilon, for an L1 `norm`.
mpz_class LaplaceScaleFor(const mpz_class& norm, const mpq_class& epsilon);

// A Cost's loss as the rho or epsilon that it stands for.
mpq_class RealLoss(int64_t loss);

}  // namespace privsq
