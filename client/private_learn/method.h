// One way to learn a rule with the extended calls, and what it promises before anything is paid.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "client/oracle/oracle.h"

namespace privsq {

// The rows to learn from. Those where `label` is missing do not count.
struct Examples {
  Expr label = false;
  Expr filter = true;

  // Over any set of rows, the true labels less the false ones. A rule's errors are a constant less
  // this sum over the rows that it accepts.
  Statistic Votes() const;
};

// On n labelled rows, the rule errs on at most floor * n + margin more than the best in its class,
// at the request's confidence.
struct Promise {
  Cost cost;
  Cost remaining;
  double margin = 0;
  double floor = 0;

  double ErrorAt(double rows) const;   // Infinite unless `rows` is positive.
  double RowsFor(double error) const;  // Infinite unless `error` is above the floor.
};

struct Attempt {
  Spend spend;        // A budget. Its confidence covers the whole attempt.
  double aim = 0.05;  // The excess error that a method with a floor should suit itself to.
  bool quote_only = false;

  // For one call of several: `share` of the `whole` price, with `delta_share` of its delta, and
  // `failure_share` of the chance of failure.
  Attempt Part(const Cost& whole, double share, double delta_share, double failure_share) const;
  Attempt AsQuote() const { return {spend, aim, true}; }
  CallOptions options() const { return {.validate_only = quote_only}; }
};

struct Learned {
  Promise promise;
  Expr rule = false;  // False for a quote. A missing result counts as false.
};

struct Method {
  std::string name;                 // For --method.
  std::string title;                // For people.
  bool agnostic = true;             // If not, the promise needs some concept to fit every label.
  bool against_population = false;  // The promise is against its best concept, not the table's.
  bool needs_delta = false;
  bool several_calls = false;  // So it should run inside a Job.
  std::function<absl::StatusOr<Learned>(ExtendedOracle&, const Attempt&)> run;
};

// The generic private learner: one draw of the exponential mechanism among `hypotheses`. The rows
// that it needs grow as the log of their number.
absl::StatusOr<Learned> LearnFiniteClass(ExtendedOracle& oracle, const Examples& examples,
                                         const std::vector<Expr>& hypotheses,
                                         const Attempt& attempt);

// Runs one method on each of several columns, and then picks among their rules.
Method BestOf(std::vector<Method> on_each_column, const Examples& examples);

}  // namespace privsq
