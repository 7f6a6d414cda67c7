#include "client/learn/rules/column_tests.h"

#include <utility>

#include "common/model/program.h"

namespace privsq {

ColumnTest::ColumnTest(const Expr& condition) : ColumnTest(condition, !IsTrue(condition)) {}

ColumnTest::ColumnTest(Expr yes, Expr no)
    : yes(std::move(yes)), no(std::move(no)), key(IsTrue(this->yes)) {}

void AddColumnTests(const Field& field, const std::vector<int64_t>& cuts,
                    std::vector<ColumnTest>& tests) {
  const Expr column = Col(field.name);
  const auto add = [&](Expr yes, Expr no) {
    tests.emplace_back(std::move(yes),
                       field.required ? std::move(no) : std::move(no) || IsNull(column));
  };
  const bool by_value = field.listed() || field.type == Type::kBoolean;
  if (by_value && field.highest_rank() == 1 && field.required) {
    add(column == field.ValueOfRank(1), column == field.ValueOfRank(0));
  } else if (by_value) {
    for (int64_t rank = 0; rank <= field.highest_rank(); ++rank) {
      add(column == field.ValueOfRank(rank), column != field.ValueOfRank(rank));
    }
  } else {
    for (const int64_t cut : cuts) {
      // Of two ways to write one threshold, the rounder number reads better.
      const Value first = field.ValueOfRank(cut);
      const Value before = field.ValueOfRank(cut - 1);
      const bool strict =
          field.type == Type::kNumber ? ToString(before).size() < ToString(first).size() : cut == 1;
      if (strict) {
        add(column > before, column <= before);
      } else {
        add(column >= first, column < first);
      }
    }
  }
  if (!field.required) tests.emplace_back(IsNull(column), !IsNull(column));
}

std::vector<ColumnTest> ColumnTests(const Schema& schema, const Binning& binning) {
  std::vector<ColumnTest> tests;
  for (const FineGrid& grid : binning.grids()) {
    std::vector<int64_t> cuts;
    for (const size_t cell : binning.Bins(grid)) {
      if (cell > 0) cuts.push_back(grid.starts[cell]);
    }
    AddColumnTests(schema.fields[grid.column], cuts, tests);
  }
  return tests;
}

Expr Join(const Schema& schema, std::vector<Expr> literals, bool any) {
  const auto join = [any](std::vector<Expr> parts) {
    if (parts.size() == 1) return parts[0];
    return any ? Any(std::move(parts)) : All(std::move(parts));
  };
  // Lowering gives equal conditions one node.
  Program program(schema);
  const absl::StatusOr<NodeId> whole = program.AddCondition(join(literals));
  if (!whole.ok()) return join(std::move(literals));
  if (*whole == kFalseNode || *whole == kTrueNode) return *whole == kTrueNode;
  for (size_t i = literals.size(); i-- > 0;) {
    std::vector<Expr> rest = literals;
    rest.erase(rest.begin() + i);
    if (program.AddCondition(join(rest)).value_or(-1) == *whole) literals = std::move(rest);
  }
  return join(std::move(literals));
}

}  // namespace privsq
