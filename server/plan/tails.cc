#include "server/plan/tails.h"

#include <algorithm>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/plan/calibrate.h"

namespace privsq {
namespace {

double SumOfSquares(const NoiseTerms& terms) {
  double sum = 0;
  for (const NoiseTerm& term : terms) sum += term.count * term.scale * term.scale;
  return sum;
}

struct TailAndDensity {
  double tail = 0;
  double density = 0;
};

// P(X > t) and the density at t, for a sum X of Laplace terms whose largest scale is 1. Both are
// integrals of its moment generating function, the product of (1 - scale^2 s^2)^-count, up a path
// that crosses the real axis between 0 and 1. This path crosses at the saddle point and bends to
// the right, so the integrand dies fast and the trapezoid rule is good to about six digits.
TailAndDensity Invert(const NoiseTerms& terms, double t) {
  double saddle = 0.5;
  double curvature = 0;
  for (int bit = 2; bit < 28; ++bit) {
    double slope = -t - 1 / saddle;
    curvature = 1 / (saddle * saddle);
    for (const NoiseTerm& term : terms) {
      const double square = term.scale * term.scale;
      const double gap = 1 - square * saddle * saddle;
      slope += 2 * term.count * square * saddle / gap;
      curvature += 2 * term.count * square * (2 - gap) / (gap * gap);
    }
    saddle += std::ldexp(slope < 0 ? 1 : -1, -bit);
  }

  constexpr double kStep = 0.15;
  const double width = 1 / std::sqrt(curvature);
  TailAndDensity sum;
  for (int point = 0; point < 100; ++point) {
    const double cosh = std::cosh(point * kStep);
    const double sinh = std::sinh(point * kStep);
    const std::complex<double> s(saddle + width * (cosh - 1) / 2, width * sinh);
    std::complex<double> exponent = -s * t;
    for (const NoiseTerm& term : terms) {
      exponent -= term.count * std::log(1.0 - term.scale * term.scale * s * s);
    }
    const double weight = (point == 0 ? 0.5 : 1) * width * kStep / std::numbers::pi;
    const std::complex<double> piece = weight * std::exp(exponent) * std::complex(sinh / 2, cosh);
    sum.density += piece.imag();
    sum.tail += (piece / s).imag();
    if (std::abs(piece / s) < 1e-8 * sum.tail) break;
  }
  return sum;
}

// The log of the tail is concave, so each of Newton's steps ends on the safe side of the root.
double SolveLaplaceSum(const NoiseTerms& terms, double failure) {
  double t =
      std::max(-std::log(failure), NormalQuantile(failure) * std::sqrt(2 * SumOfSquares(terms)));
  for (int round = 0; round < 20; ++round) {
    const TailAndDensity at = Invert(terms, t);
    const double step = std::log(2 * at.tail / failure) * at.tail / at.density;
    t += step;
    if (std::abs(step) < 1e-3 * t) break;
  }
  return t * (1 + 1e-4);
}

// Rounds to so many significant bits, so that similar questions share an answer.
double Coarsen(double x, int bits, bool up) {
  int exponent = 0;
  const double digits = std::ldexp(std::frexp(x, &exponent), bits);
  return std::ldexp(up ? std::ceil(digits) : std::floor(digits), exponent - bits);
}

}  // namespace

double LaplaceSumMargin(const NoiseTerms& terms, double failure) {
  double largest = 0;
  for (const NoiseTerm& term : terms) largest = std::max(largest, term.scale);
  // Widening one term of a symmetric, unimodal sum never thins its tail.
  std::vector<std::pair<double, double>> question;
  question.reserve(terms.size() + 1);
  for (const NoiseTerm& term : terms) {
    const bool whole = term.count == std::floor(term.count);
    question.emplace_back(Coarsen(term.scale / largest, 9, true),
                          whole ? term.count : Coarsen(term.count, 6, true));
  }
  std::sort(question.begin(), question.end());
  failure = Coarsen(failure, 9, false);
  question.emplace_back(failure, 0);

  constexpr size_t kMostRemembered = 1 << 15;  // Terms.
  thread_local size_t remembered = 0;
  thread_local absl::flat_hash_map<std::vector<std::pair<double, double>>, double> known;
  if (const auto found = known.find(question); found != known.end()) return largest * found->second;
  NoiseTerms merged;
  for (const auto& [scale, count] : question) {
    if (count == 0) continue;
    if (merged.empty() || merged.back().scale != scale) merged.push_back({scale, 0});
    merged.back().count += count;
  }
  if ((remembered += question.size()) > kMostRemembered) {
    known.clear();
    remembered = question.size();
  }
  return largest * (known[std::move(question)] = SolveLaplaceSum(merged, failure));
}

double Tails::Quantile(double risk) {
  if (risk != last_risk_) {
    last_risk_ = risk;
    last_quantile_ = pure_ ? -std::log(risk) : NormalQuantile(-std::expm1(-risk));
  }
  return last_quantile_;
}

double Tails::Margin(const NoiseTerms& terms, double risk) {
  if (terms[0].stands_for_narrower) risk = std::min(risk, kFarTail);
  if (pure_ && (terms.size() > 1 || terms[0].count > 1)) return LaplaceSumMargin(terms, risk);
  return Quantile(risk) * std::sqrt(SumOfSquares(terms));
}

double Tails::Deviation(const NoiseTerms& terms) const {
  return std::sqrt((pure_ ? 2 : 1) * SumOfSquares(terms));
}

}  // namespace privsq
