// A small schema whose rows can all be listed, and batches that reach every strategy.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "common/model/calls.h"
#include "common/table/table.h"

namespace privsq::testing {

using Row = std::vector<Value>;

// x: 0 to 63. a: 0 to 2 or missing. c: red, green or blue. p, q, r: yes or no. v: -1 to 2.
// name: open, or missing.
Schema SmallSchema();
// Every combination of x and a, and every combination of the other columns' telling values.
std::vector<Row> TellingRows();
std::vector<Row> RandomRows(int count, std::mt19937_64& rng);
Table TableOf(const std::vector<Row>& rows);

Dataset SmallDataset(bool pure, int64_t max_rows = 1, NoisySize size = {1e6, 5000});

struct Workload {
  std::string name;
  std::vector<Statistic> statistics;
  // What the receipt should say under each kind of budget, when the old size is poor.
  std::string gaussian_strategy;
  std::string laplace_strategy;
};
std::vector<Workload> Workloads();
// Pieces of those, and odd statistics, under random filters.
std::vector<Statistic> RandomBatch(std::mt19937_64& rng);

// For each statistic, the true value of each cell.
std::vector<std::vector<double>> TrueAnswers(const Table& table, const QueryRequest& request);

}  // namespace privsq::testing
