// The requests and replies of the calls that spend budget.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/model/budget.h"
#include "common/model/dataset.h"
#include "common/model/statistic.h"

namespace privsq {

// What every spending call takes.
struct CallOptions {
  // Repeating an id returns the stored reply, free. If empty, the client makes one up.
  std::string request_id;
  // Makes that default id a hash of the request and the data version, so a rerun is free. Without
  // it the id is random and the call pays for fresh noise.
  bool repeatable = false;
  std::optional<Cost> max_cost;  // Refuse rather than charge more.
  bool validate_only = false;    // A free quote: the receipt and margins, with no values.
  std::string job;               // Pay from this open job.
};

// What every spending call returns.
struct Receipt {
  Cost cost;
  Cost remaining;
  NoisySize size;  // The one that the plan used, or bought.
  int64_t data_version = 0;
  double tolerance = 0;   // Reached, at the request's confidence. Infinite if the size is in doubt.
  std::string strategy;   // For people.
  Cost independent_cost;  // Of the same tolerance with independent noise, where that is defined.
  bool replayed = false;  // A stored reply: `cost` was charged earlier, and nothing now.
};

// Query: the statistical-query oracle.

struct QueryRequest {
  std::vector<Statistic> statistics;
  Spend spend;
  // Divide each sum by the table's rows. Margins and the tolerance then cover the size's noise too.
  bool as_shares = false;
  CallOptions options;
};

struct Answer {
  std::vector<double> values;  // One for each cell. Unbiased, so a count may be negative.
  double margin = 0;           // Each value's interval is value - margin to value + margin.
  double noise_scale = 0;      // The largest standard deviation of a value.
};

struct QueryReply {
  std::vector<Answer> answers;  // One for each statistic.
  Receipt receipt;
};

// Select: the exponential mechanism.

// One or more candidates, scored from one statistic. `weight` multiplies each score and `offset` is
// then added.
struct Candidates {
  enum class Score : uint8_t {
    kCell = 1,  // A candidate for each cell: its sum, less reference[cell] if that is given.
    kCellGap,   // A candidate for each cell: |sum - reference[cell]|.
    kTableGap,  // One candidate: the total over the cells of |sum - reference[cell]|.
  };

  Statistic statistic;
  Score score = Score::kCell;
  std::vector<double> reference;  // Public, in the statistic's own units.
  double weight = 1;
  double offset = 0;
};

// Every value z that the schema allows in a column, however many there are, as candidates.
struct ValueCandidates {
  enum class Rows : uint8_t {
    kEqual = 1,
    kAtMost,
    kEitherSide,  // Two candidates for each z: the rows at most z (cell 0), and above it (cell 1).
  };

  std::string column;
  // The score of z is this sum, which has no keys, over the rows whose value is z, or at most z.
  Statistic statistic;
  Rows rows = Rows::kEqual;
};

struct SelectRequest {
  std::vector<Candidates> candidates;
  std::optional<ValueCandidates> values;  // Instead of `candidates`.
  int32_t picks = 1;  // Distinct winners in turn, which share the price equally.
  Spend spend;
  CallOptions options;
};

struct Pick {
  int32_t index = 0;  // Into `candidates`.
  int64_t cell = 0;
  Value value;  // For `values`.
};

struct SelectReply {
  std::vector<Pick> picks;
  double margin = 0;  // How far a pick's score may fall short of the best one left.
  Receipt receipt;
};

// Quantile: points of given rank in an ordered domain too large to list.

struct QuantileRequest {
  enum class Method : uint8_t {
    kBest = 0,
    kExponential,
    kPrefix,  // For long keys. Needs delta.
  };

  Expr value = 0;  // Rows where it is missing do not count.
  Expr filter = true;
  std::vector<Key> keys;
  // Rising, from 0 to 1. If empty, asks for an interior point: one between the least and greatest.
  std::vector<double> ranks;
  Method method = Method::kBest;
  int32_t prefix_levels = 0;  // Of the prefix method's recursion. 0 takes the best.
  Spend spend;
  CallOptions options;
};

struct QuantileReply {
  // For each group, one for each rank. Missing where the prefix method declined to answer.
  std::vector<Value> values;
  // In rows: how far each value's rank may be from the one asked for. For an interior point: how
  // many rows a group needs.
  double margin = 0;
  Receipt receipt;
};

// Frequent: the common values of a column that has no public list. Needs delta.

struct FrequentRequest {
  enum class Mode : uint8_t {
    kCommon = 1,  // The values whose noisy count reaches a threshold.
    kWinner,      // The commonest value, if it clearly leads (A_dist). No count is released.
  };

  std::string column;
  Expr filter = true;
  Mode mode = Mode::kCommon;
  int32_t limit = 1000;
  // With a Spend that names no delta, the server takes the same share of the dataset's delta as of
  // its rho, so neither runs out first.
  Spend spend;
  CallOptions options;
};

struct FrequentReply {
  std::vector<Value> values;  // By falling noisy count, then by value.
  std::vector<double> counts;
  double threshold = 0;  // Values with a smaller noisy count, or lead, are hidden.
  double margin = 0;
  Receipt receipt;
};

// Jobs: a run's whole budget, reserved up front.

// A random sample of the rows, with one more boolean column that a privately chosen concept fills
// in.
struct RelabelledView {
  enum class Concepts : uint8_t { kThresholds = 1, kIntervals, kPoints, kStumps };

  Concepts concepts = Concepts::kThresholds;
  std::vector<std::string> columns;  // That the concepts read. Only stumps take several.
  Expr label = false;                // Missing where a row is unlabelled.
  std::string label_column = "label";
  double selection_epsilon = 1;  // Of choosing the concept.
  double view_epsilon = 1;       // The pure budget that calls on the view share.
};

struct OpenJobRequest {
  std::string title;  // The job's line in the history.
  Cost budget;        // For a view, this decides the sampling rate, and is paid in full.
  int64_t lifetime_seconds = 24 * 60 * 60;
  std::optional<RelabelledView> view;
  CallOptions options;  // The request id names the job. Repeating it rejoins the job.
};

struct OpenJobReply {
  std::string job;
  std::optional<Dataset> view;  // The public facts that calls in this job see.
  double sampling_rate = 1;
  Receipt receipt;
};

struct CloseJobReply {
  Cost cost;  // What the job spent. The rest has returned to the grant.
  Cost remaining;
};

}  // namespace privsq
