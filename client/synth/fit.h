// The update rule: the likeliest log-linear model, given noisy tables and the prior.
#pragma once

#include <map>
#include <vector>

#include "client/oracle/progress.h"
#include "client/synth/junction_tree.h"
#include "client/synth/prior.h"

namespace privsq::synth {

// A table of counts, each with independent noise. Its axes are in the order of their columns.
struct Measurement {
  Scope scope;
  std::vector<double> counts;
  double noise = 1;  // A standard deviation.
};

// Minimises half the sum of ((rows x model's share - count) / noise)^2 over all measured cells,
// plus half the sum of the squared weights. Every subset of a measured scope has a factor.
class Fit {
 public:
  // Starts with independent columns that have the shares of `shapes`. `domain` must outlive it.
  Fit(const Domain& domain, std::vector<ColumnShape> shapes);

  // A second measurement of a scope is averaged with the first.
  void Add(const Measurement& measurement);
  const std::vector<Measurement>& measurements() const { return measurements_; }

  struct Effort {
    int iterations = 0;
    double enough = 0.05;  // It also stops once ten iterations together gain less than this.
    int64_t memory_bytes = int64_t{1} << 26;  // For the optimiser's history.
    Progress progress;
  };
  // Goes on from the last fit.
  absl::Status Run(double rows, const Effort& effort);

  std::vector<Factor> factors() const;
  // The model's counts for each measurement, as of the last Run.
  const std::vector<std::vector<double>>& fitted() const { return fitted_; }

 private:
  // A factor's log-potentials are `scale` times its weights, expanded along each axis.
  struct Term {
    Scope scope;
    std::vector<const Basis*> bases;
    float scale = 1;
    size_t first_weight = 0;
    size_t weights = 1;
    size_t first_cell = 0;
    size_t cells = 1;
    int measurement = -1;
  };

  Term& TermOf(const Scope& scope);
  const Basis& BasisOf(Axis axis, bool alone);
  void ForEachTerm(absl::FunctionRef<void(int)> visit) const;
  std::vector<float> Expand(std::span<const float> weights) const;
  std::vector<double> Curvatures(const Term& term, double rows);
  void LoosenPrior(Term& term, std::span<const double> curvatures);
  double Misfit(JunctionTree& tree, std::span<const float> logs, double rows) const;
  std::vector<float> Gradient(JunctionTree& tree) const;

  const Domain& domain_;
  std::vector<ColumnShape> shapes_;
  std::map<std::pair<Axis, bool>, Basis> bases_;
  std::map<Scope, int> term_of_;
  std::vector<Term> terms_;
  std::vector<Measurement> measurements_;
  std::vector<std::vector<double>> fitted_;
  std::vector<float> weights_;
  size_t cells_ = 0;
};

}  // namespace privsq::synth
