// Generated tables of bits, and exact answers about them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "client/learn/rules/column_tests.h"
#include "client/oracle/table_oracle.h"
#include "tests/support/status.h"

namespace privsq::testing {

inline Expr Bit(int i) { return Col(absl::StrCat("x", i)); }

// Columns x0, x1, ... and `y`. Bit i of a row is x<i>.
inline Table BitTable(int bits, const std::vector<uint64_t>& rows,
                      const std::vector<int64_t>& labels) {
  Schema schema;
  std::vector<Cells> columns(bits + 1);
  for (int i = 0; i <= bits; ++i) {
    schema.fields.push_back(
        {.name = i < bits ? absl::StrCat("x", i) : "y", .type = Type::kBoolean, .required = true});
    columns[i].ranks = labels;
    int64_t* ranks = columns[i].ranks.data();
    for (size_t row = 0; i < bits && row < rows.size(); ++row)
      ranks[row] = static_cast<int64_t>(rows[row] >> i & 1);
  }
  return Must(Table::FromColumns(schema, columns));
}

// Uniform bits, labelled by `target` and then flipped with chance `noise`.
inline Table Planted(int bits, int count, double noise,
                     const std::function<bool(uint64_t)>& target) {
  std::mt19937_64 random(7);
  std::vector<uint64_t> rows(count);
  std::vector<int64_t> labels(count);
  for (int i = 0; i < count; ++i) {
    rows[i] = random();
    labels[i] = target(rows[i]) != (static_cast<double>(random() % 1000) < noise * 1000);
  }
  return BitTable(bits, rows, labels);
}

// Rows near a few centres, each with its own chance of a true label: no rule fits exactly.
inline Table Clustered(int bits, int count, uint64_t seed) {
  std::mt19937_64 random(seed);
  const uint64_t centres[] = {random(), random(), random(), random()};
  std::vector<uint64_t> rows(count);
  std::vector<int64_t> labels(count);
  for (int i = 0; i < count; ++i) {
    const uint64_t centre = random() % 4;
    auto flips = random();
    for (int draw = 1; draw < 3; ++draw) flips &= random();  // One bit in eight.
    rows[i] = centres[centre] ^ flips;
    labels[i] = random() % 10 < 3 * centre;
  }
  return BitTable(bits, rows, labels);
}

inline std::vector<ColumnTest> BitTests(int bits) {
  std::vector<ColumnTest> tests;
  for (int i = 0; i < bits; ++i) tests.emplace_back(Bit(i), !Bit(i));
  return tests;
}

// Every AND of up to `width` literals, written out without the classes under test.
inline std::vector<Expr> EveryConjunction(int bits, int width, int first = 0) {
  std::vector<Expr> all = {true};
  for (int i = first; i < bits && width > 0; ++i) {
    for (const Expr& rest : EveryConjunction(bits, width - 1, i + 1))
      all.insert(all.end(), {Bit(i) && rest, !Bit(i) && rest});
  }
  return all;
}

inline std::vector<double> SharesOf(Oracle& exact, const std::vector<Expr>& conditions) {
  QueryRequest request{.spend = Spend::Tolerance(1), .as_shares = true};
  for (const Expr& condition : conditions) request.statistics.push_back(Count().Where(condition));
  std::vector<double> shares;
  for (const Answer& answer : Must(exact.Query(request)).answers)
    shares.push_back(answer.values[0]);
  return shares;
}

inline double LeastError(Oracle& exact, std::vector<Expr> concepts, const Expr& label = Col("y")) {
  for (Expr& condition : concepts) condition = IsTrue(condition) != label;
  return std::ranges::min(SharesOf(exact, concepts));
}

}  // namespace privsq::testing
