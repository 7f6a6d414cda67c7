#include "tests/support/regression/trials.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "client/fit/learners.h"
#include "common/model/json.h"
#include "tests/support/status.h"
#include "tests/support/vault_oracle/vault_oracle.h"

namespace privsq::testing {

double TrueCoefficient(const std::string& name) {
  static const std::map<std::string, double> kTruth = {{"(intercept)", -2.5},
                                                       {"x", 0.8},
                                                       {"z", -0.05},
                                                       {"amount", 0.002},
                                                       {"flag", 0.5},
                                                       {"region = b (vs a)", 0.4},
                                                       {"region = c (vs a)", 0},
                                                       {"region = d (vs a)", -0.7}};
  const auto found = kTruth.find(name);
  return found == kTruth.end() ? NAN : found->second;
}

Table RegressionTable(int64_t rows, uint64_t seed) {
  const Schema schema = Must(ParseSchema(R"({"fields": [
    {"name": "x", "type": "number", "constraints": {"minimum": -50, "maximum": 50}},
    {"name": "z", "type": "number", "constraints": {"minimum": -100, "maximum": 100}},
    {"name": "amount", "type": "integer", "constraints": {"minimum": 0, "maximum": 100000}},
    {"name": "flag", "type": "boolean"},
    {"name": "region", "constraints": {"required": true, "enum": ["a", "b", "c", "d"]}},
    {"name": "score", "type": "number", "constraints": {"minimum": -1000, "maximum": 1000}},
    {"name": "passed", "type": "boolean"}]})"));
  std::mt19937_64 random(seed);
  std::normal_distribution<> normal;
  std::uniform_real_distribution<> uniform;
  std::discrete_distribution<> regions({45, 25, 20, 10});
  const auto truth = [](const char* name) { return TrueCoefficient(name); };
  const std::vector<double> slopes = {truth("(intercept)"), truth("x"), truth("z"), truth("amount"),
                                      truth("flag")};
  const std::vector<double> shifts = {0, truth("region = b (vs a)"), truth("region = c (vs a)"),
                                      truth("region = d (vs a)")};
  std::vector<Cells> columns(schema.fields.size());
  for (int64_t row = 0; row < rows; ++row) {
    const double x = 3 + normal(random);
    const double z = 5 * x + 8 * normal(random);
    const double amount = std::round(200 * std::exp(0.7 * normal(random)));
    const int flag = uniform(random) < 0.3 ? 1 : 0;
    const int region = regions(random);
    const double mean = slopes[0] + slopes[1] * x + slopes[2] * z + slopes[3] * amount +
                        slopes[4] * flag + shifts[region];
    const double score = mean + 1.5 * normal(random);
    const int passed = uniform(random) < 1 / (1 + std::exp(-mean)) ? 1 : 0;
    size_t column = 0;
    for (const int64_t rank :
         {RankOfNumber(x), RankOfNumber(z), static_cast<int64_t>(amount), int64_t{flag},
          int64_t{region}, RankOfNumber(score), int64_t{passed}}) {
      columns[column++].ranks.push_back(rank);
    }
  }
  return Must(Table::FromColumns(schema, columns));
}

LearnRequest RegressionRequest(bool logistic, const Spend& spend) {
  return {.learner = logistic ? "logistic" : "linear",
          .label = Col(logistic ? "passed" : "score"),
          .features = {"x", "z", "amount", "flag", "region"},
          .spend = spend};
}

Coverage MeasureCoverage(bool logistic, int64_t rows, const Guarantee& guarantee, int trials,
                         double narrowing) {
  double held = 0;
  double intervals = 0;
  std::vector<double> widths;
  for (int trial = 0; trial < trials; ++trial) {
    VaultOracle oracle(RegressionTable(rows, trial), guarantee, trial);
    const LearnRequest request = RegressionRequest(logistic, Spend::Epsilon(guarantee.epsilon));
    const Model model = *Must((logistic ? LearnLogistic : LearnLinear)(oracle, request)).model;
    for (const Coefficient& coefficient : model.coefficients) {
      const double truth = TrueCoefficient(coefficient.name);
      if (std::isnan(truth)) continue;  // Rare levels were pooled.
      const double width = coefficient.high - coefficient.low;
      held += std::abs(truth - (coefficient.low + coefficient.high) / 2) <= narrowing * width / 2
                  ? 1
                  : 0;
      ++intervals;
      if (coefficient.name == "x") widths.push_back(width);
    }
  }
  std::sort(widths.begin(), widths.end());
  return {held / intervals, widths[widths.size() / 2]};
}

}  // namespace privsq::testing
