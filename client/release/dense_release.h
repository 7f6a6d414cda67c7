// What the multiplicative-weights methods release.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "client/release/dense_distribution.h"
#include "client/release/dense_domain.h"
#include "client/release/release.h"

namespace privsq {

class DenseRelease final : public Release {
 public:
  static constexpr absl::string_view kKind = "multiplicative-weights";

  DenseRelease(DenseDomain domain, std::shared_ptr<const DenseDistribution> distribution,
               double size)
      : domain_(std::move(domain)), distribution_(std::move(distribution)), size_(size) {}

  // The inverse of State().
  static absl::StatusOr<std::shared_ptr<const Release>> FromState(const Json& state);

  const std::shared_ptr<const DenseDistribution>& distribution() const { return distribution_; }

  const Schema& schema() const override { return domain_.schema(); }
  double size() const override { return size_; }
  absl::StatusOr<std::vector<std::vector<double>>> Answer(
      const std::vector<Statistic>& statistics) const override;
  // Takes evenly spaced points of the cumulative weights, in random order, so the rows follow the
  // weights more closely than independent draws would.
  absl::StatusOr<Table> Sample(int64_t rows, uint64_t seed) const override;
  std::string kind() const override { return std::string(kKind); }
  Json State() const override;

 private:
  DenseDomain domain_;
  std::shared_ptr<const DenseDistribution> distribution_;
  double size_;
};

}  // namespace privsq
