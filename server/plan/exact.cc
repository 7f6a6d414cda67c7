#include "server/plan/exact.h"

#include "common/model/budget.h"

namespace privsq {
namespace {

// GMP's constructors take these types, whose width varies with the platform.
static_assert(sizeof(unsigned long) == sizeof(uint64_t));

mpz_class QuotientRoundedUp(const mpz_class& numerator, const mpz_class& denominator) {
  mpz_class quotient;
  mpz_cdiv_q(quotient.get_mpz_t(), numerator.get_mpz_t(), denominator.get_mpz_t());
  return quotient;
}

}  // namespace

mpz_class ToBig(absl::uint128 value) {
  mpz_class big;
  SetBig(value, big);
  return big;
}

void SetBig(absl::uint128 value, mpz_class& big) {
  mp_limb_t* const limbs = mpz_limbs_write(big.get_mpz_t(), 2);
  limbs[0] = absl::Uint128Low64(value);
  limbs[1] = absl::Uint128High64(value);
  mpz_limbs_finish(big.get_mpz_t(), 2);
}

absl::uint128 FromBig(const mpz_class& value) {
  return absl::MakeUint128(mpz_getlimbn(value.get_mpz_t(), 1), mpz_getlimbn(value.get_mpz_t(), 0));
}

mpz_class GaussianScaleFor(const mpz_class& squared_norm, const mpq_class& rho) {
  const mpz_class variance = QuotientRoundedUp(squared_norm * rho.get_den(), 2 * rho.get_num());
  const mpz_class root = sqrt(variance);
  return root * root == variance ? root : root + 1;
}

mpz_class LaplaceScaleFor(const mpz_class& norm, const mpq_class& epsilon) {
  return QuotientRoundedUp(norm * epsilon.get_den(), epsilon.get_num());
}

mpq_class RealLoss(int64_t loss) { return mpq_class(loss) / kLossUnits; }

}  // namespace privsq
