// Exact laws of outcomes, and what they say about privacy.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "common/model/calls.h"
#include "common/table/table.h"
#include "tests/support/status.h"

namespace privsq::testing {

using Outcome = std::vector<int64_t>;
using Law = std::map<Outcome, double>;
// The kinds of a table's rows, in rising order.
using Rows = std::vector<int>;

inline constexpr Guarantee kPure{.epsilon = 10};
inline constexpr Guarantee kApproximate{.epsilon = 10, .delta = 1e-6};

inline Field Integers(const std::string& name, int64_t low, int64_t high) {
  return {.name = name, .type = Type::kInteger, .minimum = low, .maximum = high};
}

inline Dataset FactsOf(const Table& table, const Guarantee& guarantee, int64_t max_rows = 1) {
  return {.schema = table.schema(),
          .guarantee = guarantee,
          .max_rows = max_rows,
          .size = {.rows = static_cast<double>(table.rows()), .scale = 1}};
}

inline Table OneColumn(const Field& field, const std::vector<Value>& values) {
  std::vector<std::vector<Value>> rows;
  for (const Value& value : values) rows.push_back({value});
  return Must(Table::FromRows({.fields = {field}}, rows));
}

// The budget at which one draw has this epsilon.
inline Spend DrawEpsilon(const Guarantee& guarantee, double epsilon) {
  return guarantee.pure() ? Spend::Epsilon(epsilon) : Spend::Rho(epsilon * epsilon / 8);
}

inline Law Normalised(Law weights) {
  double total = 0;
  for (const auto& [outcome, weight] : weights) total += weight;
  for (auto& [outcome, weight] : weights) weight /= total;
  return weights;
}

inline double ChanceOf(const Law& law, const Outcome& outcome) {
  const auto found = law.find(outcome);
  return found == law.end() ? 0 : found->second;
}

// The least epsilon of pure privacy, the least rho (over a spread of orders), and the least delta
// at a given epsilon, from `p` to `q`.
inline double EpsilonBetween(const Law& p, const Law& q) {
  double most = 0;
  for (const auto& [outcome, chance] : p) {
    most = std::max(most, std::log(chance / ChanceOf(q, outcome)));
  }
  return most;
}
inline double RhoBetween(const Law& p, const Law& q) {
  double most = 0;
  for (const double order : {1.01, 2.0, 4.0, 16.0}) {
    double sum = 0;
    for (const auto& [outcome, chance] : p) {
      sum += chance * std::pow(chance / ChanceOf(q, outcome), order - 1);
    }
    most = std::max(most, std::log(sum) / (order - 1) / order);
  }
  return most;
}
inline double DeltaBetween(const Law& p, const Law& q, double epsilon) {
  double sum = 0;
  for (const auto& [outcome, chance] : p) {
    sum += std::max(0.0, chance - std::exp(epsilon) * ChanceOf(q, outcome));
  }
  return sum;
}
inline auto LossUnder(const Guarantee& guarantee) {
  return guarantee.pure() ? EpsilonBetween : RhoBetween;
}

// Every table of at most `most` rows of `kinds` kinds.
inline std::vector<Rows> AllTables(int kinds, int most) {
  std::vector<Rows> tables = {{}};
  for (size_t i = 0; i < tables.size() && tables[i].size() < most; ++i) {
    for (int kind = tables[i].empty() ? 0 : tables[i].back(); kind < kinds; ++kind) {
      Rows longer = tables[i];
      longer.push_back(kind);
      tables.push_back(longer);
    }
  }
  return tables;
}

// The greatest `loss`, both ways, over all tables of at most `most` rows that differ by one person.
inline double WorstLoss(int kinds, int most, int max_rows,
                        const std::function<Law(const Rows&)>& law_of,
                        const std::function<double(const Law&, const Law&)>& loss) {
  std::map<Rows, Law> laws;
  for (const Rows& rows : AllTables(kinds, most)) laws[rows] = law_of(rows);
  double worst = 0;
  for (const Rows& person : AllTables(kinds, max_rows)) {
    for (const auto& [rows, law] : laws) {
      if (person.empty() || rows.size() + person.size() > most) continue;
      Rows more;
      std::ranges::merge(rows, person, std::back_inserter(more));
      worst = std::max({worst, loss(law, laws.at(more)), loss(laws.at(more), law)});
    }
  }
  return worst;
}

// A chi-squared test, which a right sampler fails about once in a million seeds.
inline ::testing::AssertionResult Fits(const Law& law, std::map<Outcome, int> seen) {
  int draws = 0;
  for (const auto& [outcome, count] : seen) {
    draws += count;
    if (!law.contains(outcome)) return ::testing::AssertionFailure() << "an impossible outcome";
  }
  double statistic = 0;
  double cells = 1;
  std::pair<double, double> rare = {0, 0};
  for (const auto& [outcome, chance] : law) {
    const double expected = chance * draws;
    if (expected < 10) {
      rare = {rare.first + seen[outcome], rare.second + expected};
    } else {
      statistic += std::pow(seen[outcome] - expected, 2) / expected;
      ++cells;
    }
  }
  statistic += std::pow(rare.first - rare.second, 2) / (rare.second + 1);
  const double limit = cells * std::pow(1 - 2 / (9 * cells) + 4.75 * std::sqrt(2 / (9 * cells)), 3);
  if (statistic <= limit) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "chi-squared is " << statistic << ", above " << limit;
}

inline ::testing::AssertionResult Follows(const Law& law, int draws,
                                          const std::function<Outcome()>& draw) {
  std::map<Outcome, int> seen;
  for (int i = 0; i < draws; ++i) ++seen[draw()];
  return Fits(law, seen);
}

}  // namespace privsq::testing
