// Prints how often 95% coefficient intervals hold the truth: `coverage_bench TRIALS`.

#include <cstdio>
#include <cstdlib>

#include "tests/support/regression/trials.h"

int main(int argc, char** argv) {
  const int trials = argc > 1 ? std::atoi(argv[1]) : 100;
  const std::vector<std::pair<int, privsq::Guarantee>> cases = {{5'000, {1, 1e-6}},
                                                                {20'000, {1, 1e-6}},
                                                                {100'000, {1, 1e-6}},
                                                                {20'000, {20, 1e-6}},
                                                                {100'000, {3, 0}}};
  for (const auto& [rows, guarantee] : cases) {
    std::printf("%d,%g,%g", rows, guarantee.epsilon, guarantee.delta);
    for (const bool logistic : {false, true}) {
      const auto coverage = privsq::testing::MeasureCoverage(logistic, rows, guarantee, trials);
      std::printf(",%.1f%%,%.3f", 100 * coverage.share, coverage.median_width);
    }
    std::printf("\n");
  }
}
