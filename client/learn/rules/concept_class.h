// Sets of conditions to learn from or to release.
#pragma once

#include <cstdint>
#include <vector>

#include "client/learn/rules/column_tests.h"
#include "common/model/statistic.h"

namespace privsq {

// A concept is a condition on a row, and a missing result counts as false.
class ConceptClass {
 public:
  virtual ~ConceptClass() = default;

  // How many statistics List() would return. It may be far too many.
  virtual double ListSize() const = 0;
  // Counts, the widest last. Each cell counts the rows that one concept accepts, or if
  // complemented(), rejects.
  virtual std::vector<Statistic> List() const = 0;
  virtual bool complemented() const { return false; }
  // The concept behind a cell of List()[index].
  virtual Expr At(size_t index, int64_t cell) const = 0;
};

// Refuses a class that is empty, or more than one request may hold.
absl::Status CheckListable(const ConceptClass& concepts);
// List(), after that check.
absl::StatusOr<std::vector<Statistic>> ListConcepts(const ConceptClass& concepts);

// Any conditions.
class FiniteClass final : public ConceptClass {
 public:
  explicit FiniteClass(std::vector<Expr> conditions) : conditions_(std::move(conditions)) {}

  double ListSize() const override { return static_cast<double>(conditions_.size()); }
  std::vector<Statistic> List() const override;
  Expr At(size_t index, int64_t /*cell*/) const override { return conditions_[index]; }

 private:
  std::vector<Expr> conditions_;
};

// Concepts made from at most `width` tests. The first statistic stands for both constants, and each
// later one for a set of tests.
class BoundedWidthClass : public ConceptClass {
 public:
  BoundedWidthClass(Schema schema, std::vector<ColumnTest> tests, int width);

  const Schema& schema() const { return schema_; }
  const std::vector<ColumnTest>& tests() const { return tests_; }
  int width() const { return width_; }

  double ListSize() const final;
  std::vector<Statistic> List() const final;

  // The tests behind List()[index].
  std::vector<int> TestsAt(size_t index) const;
  // The statistic for a set of tests.
  virtual Statistic CountOf(const std::vector<int>& set) const = 0;

 private:
  Schema schema_;
  std::vector<ColumnTest> tests_;
  int width_;
};

// ANDs of literals, or with `disjunctions` ORs. At width 1, both are the stumps.
class Conjunctions final : public BoundedWidthClass {
 public:
  Conjunctions(Schema schema, std::vector<ColumnTest> tests, int width, bool disjunctions = false)
      : BoundedWidthClass(std::move(schema), std::move(tests), width),
        disjunctions_(disjunctions) {}

  bool complemented() const override { return disjunctions_; }
  Expr At(size_t index, int64_t cell) const override { return Of(TestsAt(index), cell); }
  Statistic CountOf(const std::vector<int>& set) const override;
  // The concept behind a cell of CountOf(set).
  Expr Of(const std::vector<int>& set, int64_t cell) const;

 private:
  bool disjunctions_;
};

// Whether an odd number of the tests hold, and whether an even number do.
class Parities final : public BoundedWidthClass {
 public:
  using BoundedWidthClass::BoundedWidthClass;

  Expr At(size_t index, int64_t cell) const override;
  Statistic CountOf(const std::vector<int>& set) const override;
};

}  // namespace privsq
