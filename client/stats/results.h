// What the everyday statistics take and return.
#pragma once

#include <string>
#include <vector>

#include "common/model/calls.h"

namespace privsq {

struct AskOptions {
  Spend spend;              // One price and one confidence, however many calls it takes.
  bool quote = false;       // Only find the price.
  bool fresh = false;       // Pay for new noise. Otherwise asking again is free.
  bool population = false;  // Intervals also cover the error of the table as a random sample.
  std::string request_id;
  int32_t open_groups = 1000;  // The most values to list for an open column.
};

// A noisy value and its interval. An end is missing where nothing bounds it.
struct Estimate {
  Value value;
  Value low;
  Value high;
};

struct ResultColumn {
  std::string name;
  bool noisy = false;  // If not, it labels the rows and has no intervals.
  std::vector<Value> values;
  std::vector<Value> lows;
  std::vector<Value> highs;
  bool counts = false;  // Its values are numbers of rows.

  void Add(Estimate estimate) {
    values.push_back(std::move(estimate.value));
    if (!noisy) return;
    lows.push_back(std::move(estimate.low));
    highs.push_back(std::move(estimate.high));
  }
  Estimate At(size_t row) const {
    return noisy ? Estimate{values[row], lows[row], highs[row]}
                 : Estimate{values[row], values[row], values[row]};
  }
};

struct ResultTable {
  std::vector<ResultColumn> columns;

  size_t rows() const { return columns.empty() ? 0 : columns[0].values.size(); }
};

struct Results {
  std::vector<ResultTable> tables;  // None for a quote.
  // Of all the calls together. Its cost leaves out answers that were replayed.
  Receipt receipt;
  bool at_most = false;  // The quote is an upper bound.
  std::vector<std::string> notes;
};

}  // namespace privsq
