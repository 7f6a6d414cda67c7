// The sampling rate and public facts of a relabelled view. Sees public facts only.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/numeric/int128.h"
#include "common/model/calls.h"
#include "common/model/program.h"
#include "server/plan/ordered_domain.h"
#include "server/plan/size_plan.h"

namespace privsq {

// A family of concepts on one column. All are false where the column is missing. Each family allows
// its constant to lie outside the domain.
enum class Shape : uint8_t { kAtMost, kAbove, kEqual, kNotEqual, kBetween };

class ViewPlan {
 public:
  static constexpr int kRateBits = 32;

  struct Column {
    ValueSource source;
    std::vector<Shape> shapes;
  };

  // `request` must have a view.
  static absl::StatusOr<ViewPlan> Create(const Dataset& dataset, const OpenJobRequest& request);

  Cost cost() const { return quote_.receipt.cost; }
  // With no `job`. The view's size is a guess from the dataset's, until RunView buys one.
  OpenJobReply Quote() const { return quote_; }

  const Program& program() const { return program_; }
  const std::vector<Column>& columns() const { return columns_; }
  NodeId positive() const { return positive_; }
  NodeId negative() const { return negative_; }
  // A row is kept with probability keep_rate() / 2^kRateBits.
  uint64_t keep_rate() const { return keep_rate_; }
  absl::int128 rate() const { return rate_; }  // For each labelled row that a concept gets right.
  const Dataset& view() const { return *quote_.view; }  // Its last field is the new label.
  const SizePlan& size_plan() const { return *size_plan_; }

 private:
  explicit ViewPlan(const Schema& schema) : program_(schema) {}

  absl::Status PlanConcepts(const RelabelledView& view);

  Program program_;
  std::vector<Column> columns_;
  NodeId positive_ = kFalseNode;
  NodeId negative_ = kFalseNode;
  uint64_t keep_rate_ = 0;
  absl::int128 rate_ = 0;
  std::optional<SizePlan> size_plan_;
  OpenJobReply quote_;
};

}  // namespace privsq
