// Times Scan on generated tables. Prints a line for each piece of work: its name, the rows, the
// statistics, and the median seconds on the clock and on all processors.
//
//   scan_driver DIVISOR [WORDS]   divides the rows by DIVISOR, and runs only work named with WORDS

#include <algorithm>
#include <chrono>
#include <ctime>
#include <functional>
#include <iostream>
#include <random>

#include "absl/strings/match.h"
#include "common/scan/scan.h"

namespace privsq {
namespace {

using Statistics = std::vector<Statistic>;

// The number of values in each column. 0 is a double from 0 to 100.
using Sizes = std::vector<int64_t>;

Expr Column(size_t index) { return Col(absl::StrCat("c", index)); }

// Low values are the commonest, as in real tables.
Table Generate(const Sizes& sizes, int64_t rows) {
  Schema schema;
  for (const int64_t size : sizes) {
    const std::string name = absl::StrCat("c", schema.fields.size());
    schema.fields.push_back(size == 0 ? Field{name, Type::kNumber, true, 0.0, 100.0}
                                      : Field{name, Type::kInteger, true, int64_t{0}, size - 1});
  }
  constexpr int64_t kRun = 50'000;
  std::mt19937_64 rng(1);
  std::vector<Cells> columns(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    for (int64_t row = 0; row < std::min(rows, kRun); ++row) {
      const double uniform = static_cast<double>(rng() >> 11) * 0x1p-53;
      const double share = uniform * uniform;
      columns[i].ranks.push_back(sizes[i] == 0
                                     ? RankOfNumber(100 * share)
                                     : static_cast<int64_t>(share * static_cast<double>(sizes[i])));
    }
  }
  TableBuilder builder(schema);
  for (int64_t row = 0; row < rows; row += kRun) builder.Append(columns).IgnoreError();
  return std::move(builder).Finish();
}

Key Binned(const Sizes& sizes, size_t column, int64_t bins) {
  if (sizes[column] != 0 && sizes[column] <= bins) return Column(column);
  const double range = sizes[column] == 0 ? 100 : static_cast<double>(sizes[column]);
  std::vector<Value> edges;
  for (int64_t i = 1; i < bins; ++i)
    edges.emplace_back(range * static_cast<double>(i) / (static_cast<double>(bins) + 0.1));
  return Key::Bins(Column(column), std::move(edges));
}

Statistics Counts(const Sizes& sizes, int count) {
  std::mt19937 rng(2);
  Statistics statistics;
  while (statistics.size() < count) {
    std::vector<Expr> tests;
    for (size_t i = 0; i < 3; ++i) {
      const size_t column = i * 5 + rng() % 5;
      const int64_t value = 1 + static_cast<int64_t>(rng()) % (sizes[column] - 1);
      tests.push_back(i == 1 ? Column(column) == value : Column(column) >= value);
    }
    statistics.push_back(Count().Where(All(tests)));
  }
  return statistics;
}

// Each pair of columns, at each pair of resolutions.
Statistics Pairs(const Sizes& sizes, const std::vector<int64_t>& resolutions) {
  std::vector<std::vector<Key>> keys(sizes.size());
  Statistics statistics;
  for (size_t a = 0; a < sizes.size(); ++a) {
    for (const int64_t bins : resolutions) keys[a].push_back(Binned(sizes, a, bins));
    for (size_t b = 0; b < a; ++b) {
      for (const Key& first : keys[b]) {
        for (const Key& second : keys[a]) statistics.push_back(Count().By(first).By(second));
      }
    }
  }
  return statistics;
}

Statistics Triples(const Sizes& sizes, const std::function<Statistic(std::vector<Expr>)>& make) {
  std::vector<Expr> columns;
  for (size_t i = 0; i < sizes.size(); ++i) columns.push_back(Column(i));
  Statistics statistics;
  for (size_t a = 0; a < sizes.size(); ++a) {
    for (size_t b = a + 1; b < sizes.size(); ++b) {
      for (size_t c = b + 1; c < sizes.size(); ++c) {
        statistics.push_back(make({columns[a], columns[b], columns[c]}));
      }
    }
  }
  return statistics;
}

Statistic TableOf(const std::vector<Expr>& columns) {
  return {.keys = {columns.begin(), columns.end()}};
}

// The residuals of an additive model, by each of the first `keyed` columns.
Statistics Boosting(const Sizes& sizes, size_t keyed) {
  std::vector<Key> keys;
  std::vector<Expr> terms;
  for (size_t i = 0; i + 1 < sizes.size(); ++i) {
    keys.push_back(Binned(sizes, i, 32));
    std::vector<double> effects(sizes[i] == 0 ? 32 : std::min<int64_t>(sizes[i], 32));
    for (size_t bin = 0; bin < effects.size(); ++bin) effects[bin] = std::sin(bin + i) / 4;
    terms.push_back(Lookup({keys.back()}, std::move(effects)));
  }
  const Expr residual = Clamp(Column(sizes.size() - 1) - Sigmoid(Total(terms)), -0.5, 0.5);
  Statistics statistics;
  for (size_t i = 0; i < keyed; ++i) statistics.push_back(Sum(residual).By(keys[i]));
  return statistics;
}

Statistics Gradient(const Sizes& sizes) {
  std::vector<Expr> terms;
  for (size_t i = 0; i + 1 < sizes.size(); ++i)
    terms.push_back(Column(i) * (std::sin(i + 1) / 100));
  const Expr residual = Clamp(Column(sizes.size() - 1) - Sigmoid(Total(terms)), -0.5, 0.5);
  Statistics statistics;
  for (size_t i = 0; i + 1 < sizes.size(); ++i) statistics.push_back(Sum(residual * Column(i)));
  return statistics;
}

struct Work {
  std::string name;
  Sizes sizes;
  int64_t rows;
  std::function<Statistics(const Sizes&)> statistics;
};

std::vector<Work> AllWork() {
  const Sizes census = {74, 9, 16, 16, 7, 15, 6, 5, 2, 42, 99, 20, 12, 4, 2};
  const Sizes money = {74, 9, 1'500'000, 16, 16, 7, 15, 6, 5, 2, 100'000, 4400, 99, 42, 2};
  const Sizes bits(100, 2);
  Sizes wide;
  while (wide.size() < 100) wide.push_back(census[wide.size() % census.size()]);
  Sizes doubles(30, 0);
  doubles.push_back(2);
  Sizes prices = census;
  prices[10] = 0;
  const auto mean = [](int key) {
    return [key](const Sizes&) {
      const Statistic rows = Count().Where(Column(0) >= 30 && Column(8) == 1).By(Column(key));
      return Statistics{rows, {Column(10), rows.filter, rows.keys}};
    };
  };
  const auto triples = [](auto make) {
    return [make](const Sizes& s) { return Triples(s, make); };
  };
  return {
      {"One count", census, 10'000'000, [](const Sizes& s) { return Counts(s, 1); }},
      {"Many counts", census, 10'000'000, [](const Sizes& s) { return Counts(s, 1000); }},
      {"Two-way tables", census, 10'000'000, [](const Sizes& s) { return Pairs(s, {100}); }},
      {"Filtered mean, 9 groups", census, 10'000'000, mean(1)},
      {"Filtered mean, 42 groups", census, 10'000'000, mean(9)},
      {"Filtered mean of a double, 15 groups", prices, 10'000'000, mean(5)},
      {"Width-3 conjunctions of 100 bits", bits, 1'000'000,
       triples([](std::vector<Expr> x) { return Count().Where(All(std::move(x))); })},
      {"Width-3 parities of 100 bits", bits, 1'000'000,
       triples([](std::vector<Expr> x) { return Count().Where(Parity(std::move(x))); })},
      {"Three-way tables of 100 bits", bits, 1'000'000, triples(TableOf)},
      {"Signed three-way tables of 100 bits", bits, 1'000'000,
       triples([](const std::vector<Expr>& x) {
         return Statistic{If(Column(0) == 1, 1, -1), true, {x[0] == 1, x[1] == 1, x[2] == 1}};
       })},
      {"Two-way tables of 100 columns, 3 resolutions", wide, 1'000'000,
       [](const Sizes& s) { return Pairs(s, {4, 8, 32}); }},
      {"Boosting step, 14 lookups", money, 1'000'000,
       [](const Sizes& s) { return Boosting(s, 14); }},
      {"Boosting step, 30 binned doubles", doubles, 1'000'000,
       [](const Sizes& s) { return Boosting(s, 30); }},
      {"Logistic gradient, 30 doubles", doubles, 1'000'000, Gradient},
      {"One count, small", census, 30'000, [](const Sizes& s) { return Counts(s, 1); }},
      {"One boosting table, small", money, 30'000, [](const Sizes& s) { return Boosting(s, 1); }},
      {"Three-way tables, small", census, 30'000, triples(TableOf)},
  };
}

void Time(const Work& work, const Table& table) {
  Program program(table.schema());
  const std::vector<Tally> tallies = program.AddStatistics(work.statistics(work.sizes)).value();
  std::vector<double> walls;
  std::vector<double> processors;
  for (double spent = 0; spent < 0.3; spent += processors.back()) {
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t ticks = std::clock();
    Scan(table, program, tallies);
    processors.push_back(static_cast<double>(std::clock() - ticks) / CLOCKS_PER_SEC);
    walls.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(walls);
  std::ranges::sort(processors);
  std::cout << work.name << '\t' << table.rows() << '\t' << tallies.size() << '\t'
            << walls[walls.size() / 2] << '\t' << processors[walls.size() / 2] << '\n';
}

}  // namespace
}  // namespace privsq

int main(int argc, char** argv) {
  const int divisor = argc > 1 ? std::stoi(argv[1]) : 1;
  const std::vector<privsq::Work> all = privsq::AllWork();
  const privsq::Work* last = nullptr;
  privsq::Table table;
  for (const privsq::Work& work : all) {
    if (argc > 2 && !absl::StrContains(work.name, argv[2])) continue;
    if (last == nullptr || last->sizes != work.sizes || last->rows != work.rows) {
      table = privsq::Generate(work.sizes, work.rows / divisor);
    }
    last = &work;
    privsq::Time(work, table);
  }
}
