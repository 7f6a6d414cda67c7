// Evaluates an expression on single values that are already public: constants, the levels of a
// column, and noisy answers, whose intervals carry through.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "client/stats/interval.h"
#include "common/model/expr.h"

namespace privsq {

class Formula {
 public:
  // `expr` as a function of its sub-expressions `inputs`. Empty if it depends on a row in any other
  // way.
  static std::optional<Formula> Create(const Expr& expr, std::span<const Expr> inputs = {});

  Estimate Evaluate(std::span<const Estimate> inputs);
  Value Evaluate(const Value& input = {});

  struct Slot {
    Value value;
    Interval interval;  // Of anything but text.
  };

 private:
  struct Operation {
    Expr expr;
    std::vector<int> args;  // Into `slots_`.
    int result = 0;
  };
  class Builder;

  const Slot& Run();

  size_t inputs_ = 0;
  std::vector<Operation> operations_;
  std::vector<Slot> slots_;  // The inputs come first.
  int result_ = 0;
};

// Whether two expressions are written alike.
bool SameExpr(const Expr& a, const Expr& b);

// SQL's order: negative if `a` is before `b`. Missing values are equal, and come last.
int SqlOrder(const Value& a, const Value& b);

}  // namespace privsq
