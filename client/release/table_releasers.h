// Releases of a workload of tables, by multiplicative weights. Their class is the tables' cells.
#pragma once

#include <map>
#include <utility>

#include "client/oracle/progress.h"
#include "client/release/dense_domain.h"
#include "client/release/interfaces.h"

namespace privsq {

struct DenseWorkload {
  DenseDomain domain;
  std::map<AxisSet, double> tables;  // With the weight of each.
  Progress progress;
};

// Asks for every table in one request, and then updates the weights against those answers, which
// costs nothing more. For an accuracy a it asks at tolerance a / 4, and reports the error it
// reached.
class MwReleaser final : public Releaser {
 public:
  explicit MwReleaser(DenseWorkload workload) : workload_(std::move(workload)) {}

  absl::StatusOr<Released> Run(Oracle& oracle, const Aim& aim) const override;
  absl::StatusOr<Cost> Price(Oracle& oracle, const Aim& aim) const override;

 private:
  DenseWorkload workload_;
};

// MWEM (Hardt, Ligett and McSherry). After measuring each column, every round chooses the table, or
// part of one, that the guess has most wrong beyond what noise would explain, measures it, and
// updates the weights against all tables so far. A last round bounds the error. For an accuracy a
// it asks at a / 4, and reports the error it reached.
class MwemReleaser final : public Releaser {
 public:
  explicit MwemReleaser(DenseWorkload workload) : workload_(std::move(workload)) {}

  absl::StatusOr<Released> Run(Oracle& oracle, const Aim& aim) const override;
  absl::StatusOr<Cost> Price(Oracle& oracle, const Aim& aim) const override;

 private:
  DenseWorkload workload_;
};

}  // namespace privsq
