// A fitted model as a Release.
#pragma once

#include <mutex>
#include <vector>

#include "client/release/release.h"
#include "client/synth/model.h"

namespace privsq::synth {

class ModelRelease final : public Release {
 public:
  explicit ModelRelease(Model model);

  const Model& model() const { return model_; }
  // False if some chance is not a number. Then nothing may be drawn.
  bool finite() const;

  const Schema& schema() const override { return model_.schema; }
  double size() const override { return model_.rows; }
  // Counts one fixed, balanced sample, so answers agree with each other.
  absl::StatusOr<std::vector<std::vector<double>>> Answer(
      const std::vector<Statistic>& statistics) const override;
  absl::StatusOr<Table> Sample(int64_t rows, uint64_t seed) const override;
  std::string kind() const override;
  Json State() const override;

 private:
  absl::StatusOr<Table> Draw(int64_t rows, uint64_t seed, double work) const;

  Model model_;
  std::vector<Conditional> chain_;
  mutable std::once_flag drawn_;
  mutable absl::StatusOr<Table> sample_;
};

// For each statistic, its sums on `sample`, scaled to a table of `rows` rows.
absl::StatusOr<std::vector<std::vector<double>>> ScaledSums(
    const Table& sample, const std::vector<Statistic>& statistics, double rows);

}  // namespace privsq::synth
