// The regressors of a linear or logistic model, as expressions.
//
// A number is centred and scaled by its noisy histogram. The model uses it as it is, but the
// estimating equations weigh residuals by a clamped copy. So loose bounds and outliers add no
// noise, and the equations still balance at the true coefficients.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/fit/matrix.h"
#include "client/fit/survey.h"

namespace privsq {

// A noisy matrix, with the variance of each entry's error.
struct NoisyMatrix {
  Matrix values;
  Matrix variances;
};

// A coefficient as people read it: in its column's own units.
struct Contrast {
  std::string name;
  std::vector<double> weights;  // Of the parameters.
};

class Design {
 public:
  // At most this many blocks come from one column: its number, and whether that is missing.
  static constexpr int kBlocksEach = 2;

  explicit Design(const Survey& survey);

  // How many parameters there are. The first is the intercept.
  size_t size() const { return spreads_.size(); }
  // The typical size of each regressor: a standard deviation, or 1 for a level.
  const std::vector<double>& spreads() const { return spreads_; }
  std::vector<Contrast> Contrasts() const;

  Expr Predictor(const std::vector<double>& parameters) const;

  // The sums of `residual` times each regressor, and the variance of each one's noise.
  absl::Status MeasureGradient(FitRun& run, const Expr& residual, double share,
                               std::vector<double>& sums, std::vector<double>& variances) const;
  // The sums of `weight` times each product of two regressors.
  absl::StatusOr<NoisyMatrix> MeasureHessian(FitRun& run, const Expr& weight, double share) const;

 private:
  // Regressors that one statistic measures: a number, or the groups of a key but for its reference.
  struct Block {
    std::optional<Expr> number;
    std::optional<Expr> clamped;
    std::optional<Key> key;
    std::vector<int> parameters;  // For each cell, or -1 for the reference.
  };

  void AddNumber(const Histogram& histogram, double rows);
  void AddLevels(const Histogram& histogram, size_t most);
  int AddParameter(std::string name, double spread, double centre = 0, double scale = 1);

  std::vector<Block> blocks_;
  std::vector<std::string> names_;
  std::vector<double> spreads_;
  std::vector<double> centres_;
  std::vector<double> scales_;
};

// How many of the first `counts` it takes to pass `enough` rows, where each count has `noise`.
size_t CellsInTail(const std::vector<double>& counts, double noise, double enough);

}  // namespace privsq
