#include "client/learn/rules/concept_class.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_format.h"
#include "common/model/limits.h"
#include "common/model/program.h"

namespace privsq {
namespace {

// Steps through the subsets of 0..count-1: by size, and then in dictionary order.
void NextSet(int count, std::vector<int>& set) {
  const int size = static_cast<int>(set.size());
  int place = size - 1;
  while (place >= 0 && set[place] == count - size + place) --place;
  if (place < 0) {
    set.push_back(0);
    std::iota(set.begin(), set.end(), 0);
  } else {
    std::iota(set.begin() + place, set.end(), set[place] + 1);
  }
}

}  // namespace

absl::Status CheckListable(const ConceptClass& concepts) {
  if (concepts.ListSize() < 1) return BadInput("the class has no concepts");
  if (concepts.ListSize() <= limits::kStatistics) return absl::OkStatus();
  return BadInput(absl::StrFormat("listing this class takes %.3g statistics", concepts.ListSize()),
                  ", and a request holds ", limits::kStatistics,
                  "; use a smaller width or fewer columns");
}

absl::StatusOr<std::vector<Statistic>> ListConcepts(const ConceptClass& concepts) {
  PRIVSQ_RETURN_IF_ERROR(CheckListable(concepts));
  return concepts.List();
}

std::vector<Statistic> FiniteClass::List() const {
  std::vector<Statistic> counts(conditions_.size(), Count());
  for (size_t i = 0; i < counts.size(); ++i) counts[i].filter = conditions_[i];
  return counts;
}

BoundedWidthClass::BoundedWidthClass(Schema schema, std::vector<ColumnTest> tests, int width)
    : schema_(std::move(schema)),
      tests_(std::move(tests)),
      width_(std::clamp(width, 0, static_cast<int>(tests_.size()))) {}

double BoundedWidthClass::ListSize() const {
  double sets = 1;
  double total = 1;
  for (int size = 1; size <= width_; ++size) {
    sets = sets * static_cast<double>(tests_.size() - size + 1) / size;
    total += sets;
  }
  return total;
}

std::vector<Statistic> BoundedWidthClass::List() const {
  std::vector<Statistic> counts;
  for (std::vector<int> set; set.size() <= width_; NextSet(static_cast<int>(tests_.size()), set)) {
    counts.push_back(CountOf(set));
  }
  return counts;
}

std::vector<int> BoundedWidthClass::TestsAt(size_t index) const {
  std::vector<int> set;
  for (size_t i = 0; i < index; ++i) NextSet(static_cast<int>(tests_.size()), set);
  return set;
}

Statistic Conjunctions::CountOf(const std::vector<int>& set) const {
  static const Statistic& plain = *new Statistic(Count());  // Shares its expressions.
  Statistic count = plain;
  if (set.empty()) count.keys.emplace_back(Expr(true));
  count.keys.reserve(set.size());
  for (const int test : set) count.keys.push_back(tests()[test].key);
  return count;
}

Expr Conjunctions::Of(const std::vector<int>& set, int64_t cell) const {
  if (set.empty()) return (cell == 1) != disjunctions_;
  std::vector<Expr> literals;
  for (size_t i = 0; i < set.size(); ++i) {
    const bool holds = (cell >> (set.size() - 1 - i) & 1) != 0;
    literals.push_back(tests()[set[i]].literal(holds != disjunctions_));
  }
  return Join(schema(), std::move(literals), disjunctions_);
}

Statistic Parities::CountOf(const std::vector<int>& set) const {
  std::vector<Expr> parts;
  for (const int test : set) parts.push_back(tests()[test].key.source());
  return Count().By(set.empty() ? Expr(false) : Parity(std::move(parts)));
}

Expr Parities::At(size_t index, int64_t cell) const {
  const std::vector<int> set = TestsAt(index);
  bool odd = cell == 1;
  if (set.empty()) return !odd;
  if (set.size() == 1) return tests()[set[0]].literal(odd);
  std::vector<Expr> parts;
  for (const int test : set) {
    // One missing part would make the whole parity missing.
    const absl::StatusOr<ExprType> type = TypeOf(schema(), tests()[test].yes);
    const bool flips = !type.ok() || type->nullable;
    parts.push_back(tests()[test].literal(!flips));
    odd ^= flips;
  }
  return odd ? Parity(std::move(parts)) : !Parity(std::move(parts));
}

}  // namespace privsq
