// One term of an additive model: a score for each bin of a column, or of a pair of columns.
//
// Each measurement of the bins' residual sums says where the scores would best be, given the other
// terms. A shape keeps the running average of those readings and smooths it under a Gaussian prior
// whose strength it learns, so a useless column fades out and stops drawing budget.
#pragma once

#include <string>
#include <vector>

#include "client/fit/matrix.h"
#include "client/fit/survey.h"
#include "client/learn/model.h"

namespace privsq {

// A column's bins.
struct Axis {
  std::string column;
  Key key;
  std::vector<std::string> labels;
  std::vector<double> counts;  // Noisy, and positive.
  size_t ordered = 0;          // How many of the first bins are neighbours in turn.
};

// Bins a surveyed column: an ordered one into about `wanted` bins, a listed one by pooling what is
// too rare to measure. `groups` gets the bin of each of the histogram's cells.
Axis BinColumn(const Histogram& histogram, int wanted, std::vector<int32_t>& groups);

class Shape {
 public:
  // A main effect. `positives`, each with `noise`, says how much the column matters before any
  // fitting.
  Shape(Axis axis, const std::vector<double>& positives, double noise, double base_rate);
  // The interaction of two main effects, each cut into about `bins` bins.
  Shape(const Shape& first, const Shape& second, int bins);

  size_t size() const { return scores_.size(); }
  Expr Score() const;
  // The sum of `residual` in each bin.
  Statistic Residuals(const Expr& residual) const;

  // Takes in one answer to Residuals. `curvature` is how fast a row's residual falls with its
  // score.
  void Update(const Answer& residuals, double curvature);

  bool measured() const { return precision_ > 0; }
  // The spread of the scores over the rows.
  double importance() const { return importance_; }
  // In proportion to the precision that this shape should be given next.
  double need() const { return need_; }

  // Centred, and with the scores multiplied by `slope`.
  Effect ToEffect(double slope) const;

  // The share of the budget that has been set aside for the next measurement.
  double savings = 0;

 private:
  // Smooths `readings`, in which a residual sum's noise has `precision`, and sets importance and
  // need.
  std::vector<double> Smooth(const std::vector<double>& readings, double precision,
                             double curvature);
  Axis Coarsened(int bins) const;
  void Start(const Matrix& kernel, double scale);

  std::vector<Axis> axes_;
  std::vector<double> counts_;
  Matrix prior_;
  std::vector<double> scores_;
  std::vector<double> errors_;
  std::vector<double> weighted_readings_;
  double precision_ = 0;
  double importance_ = 0;
  double need_ = 0;
};

}  // namespace privsq
