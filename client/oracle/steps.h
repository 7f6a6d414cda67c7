// The two steps that learners and releases are made of: measuring and choosing. Both work on an
// oracle that has only Query.
#pragma once

#include <cstdint>
#include <vector>

#include "client/oracle/aim.h"
#include "client/oracle/oracle.h"

namespace privsq {

// The cells of `counts` as shares of the table's rows. An accuracy bounds every margin.
absl::StatusOr<std::vector<Answer>> AskShares(Oracle& oracle, std::vector<Statistic> counts,
                                              const Aim& aim);
absl::StatusOr<Cost> PriceOfShares(Oracle& oracle, std::vector<Statistic> counts, const Aim& aim);

// For an algorithm that cannot bound the price of an accuracy or a tolerance.
absl::StatusOr<Cost> PriceOfBudget(const Aim& aim);

struct Chosen {
  int32_t index = 0;
  int64_t cell = 0;
  // How far its score may be below the best, as a share of the table's rows. An accuracy bounds it.
  double shortfall = 0;
};

// A candidate with nearly the highest score: by Select if the oracle has it, and otherwise by
// asking for every score. All candidates' values must span the same range as the first's.
absl::StatusOr<Chosen> Choose(Oracle& oracle, std::vector<Candidates> candidates, const Aim& aim);

// An upper bound on the price of choosing among `count` groups, none larger than `sample`.
absl::StatusOr<Cost> PriceOfChoice(Oracle& oracle, const Candidates& sample, double count,
                                   const Aim& aim);

}  // namespace privsq
