// The public facts about a dataset and its accounts. Prices and refusals depend on nothing else.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/model/budget.h"
#include "common/model/schema.h"

namespace privsq {

// The row count, as released: the true count plus noise.
struct NoisySize {
  double rows = 0;  // May be negative.
  // Of the noise: the standard deviation of a discrete Gaussian, or on a pure dataset the scale of
  // a discrete Laplace. 0 for a public table, whose size is exact.
  double scale = 0;
};

struct Dataset {
  std::string name;
  int64_t version = 1;  // Rises with every reload.
  Schema schema;
  Guarantee guarantee;
  int64_t max_rows = 1;  // Of one person.
  NoisySize size;

  // A bound that the size's noise exceeds with probability at most `failure`.
  double SizeError(double failure) const;
};

// One analyst's account on one dataset.
struct Balance {
  Cost granted;
  Cost spent;      // Includes what open jobs have reserved.
  Cost remaining;  // The smaller of what the grant and the dataset's cap have left.
};

// One request or one job.
struct HistoryEntry {
  int64_t sequence = 0;
  int64_t unix_micros = 0;
  std::string analyst;
  std::string request_id;
  std::string call;     // "query", "select", "quantile", "frequent", "job" and so on.
  std::string summary;  // Holds the analyst's own text.
  Cost cost;
  std::string state;  // "answered", "failed", "running", "open" or "closed".
};

struct HistoryPage {
  std::vector<HistoryEntry> entries;  // Newest first.
  int64_t next = 0;                   // Pass as `before` for older entries; 0 at the end.
};

}  // namespace privsq
