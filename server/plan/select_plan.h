// The price of a Select, and the exact integer scores that it pays for. Sees public facts only.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/numeric/int128.h"
#include "common/model/calls.h"
#include "common/model/program.h"
#include "server/plan/ordered_domain.h"

namespace privsq {

class SelectPlan {
 public:
  // Turns a tally's sums into log-weights: offset + multiplier * score, where the score is worked
  // out from each sum times 2^shift.
  struct Scorer {
    Candidates::Score score = Candidates::Score::kCell;
    int shift = 0;
    absl::int128 multiplier = 0;
    absl::int128 offset = 0;
    std::vector<int64_t> reference;
  };

  // For a request with `values`, whose one tally has no keys.
  struct Values {
    ValueSource source;
    ValueCandidates::Rows rows = ValueCandidates::Rows::kEqual;
    absl::int128 rate = 0;  // For each step of the tally's grid.
  };

  static absl::StatusOr<SelectPlan> Create(const Dataset& dataset, const SelectRequest& request);

  Cost cost() const { return quote_.receipt.cost; }
  SelectReply Quote() const { return quote_; }

  const Program& program() const { return program_; }
  const std::vector<Tally>& tallies() const { return tallies_; }
  const std::vector<Scorer>& scorers() const { return scorers_; }  // One for each tally.
  const std::optional<Values>& values() const { return values_; }
  int64_t candidates() const { return candidates_; }
  int32_t picks() const { return picks_; }

 private:
  explicit SelectPlan(const Schema& schema) : program_(schema) {}

  absl::Status PlanListed(const Dataset& dataset, const SelectRequest& request);
  absl::Status PlanValues(const Dataset& dataset, const SelectRequest& request);

  Program program_;
  std::vector<Tally> tallies_;
  std::vector<Scorer> scorers_;
  std::optional<Values> values_;
  int64_t candidates_ = 0;
  int32_t picks_ = 1;
  SelectReply quote_;
};

}  // namespace privsq
