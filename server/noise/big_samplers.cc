#include "server/noise/big_samplers.h"

#include <vector>

#include "server/noise/exp_series.h"
#include "server/noise/samplers.h"

namespace privsq {

mpz_class BigUniformBelow(const mpz_class& bound, Random& random) {
  if (bound.fits_ulong_p()) return UniformBelow(bound.get_ui(), random);
  const size_t bits = mpz_sizeinbase(bound.get_mpz_t(), 2);
  std::vector<uint64_t> words((bits + 63) / 64);
  mpz_class value;
  do {
    for (uint64_t& word : words) word = random.Word();
    words.back() >>= words.size() * 64 - bits;
    mpz_import(value.get_mpz_t(), words.size(), -1, sizeof(uint64_t), 0, 0, words.data());
  } while (value >= bound);
  return value;
}

bool BigBernoulliExp(const mpq_class& x, Random& random) {
  const mpz_class& denominator = x.get_den();
  if (x.get_num().fits_ulong_p() && denominator.fits_ulong_p()) {
    return BernoulliExp(x.get_num().get_ui(), denominator.get_ui(), random);
  }
  mpz_class numerator = x.get_num();
  for (; numerator > denominator; numerator -= denominator) {
    if (!BernoulliExp(1, 1, random)) return false;
  }
  return FirstFailureIsOdd(
      [&](uint64_t i) { return BigUniformBelow(denominator * i, random) < numerator; });
}

}  // namespace privsq
