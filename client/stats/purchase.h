// Buys the calls of one command for one price, at one confidence.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "client/oracle/oracle.h"
#include "client/stats/interval.h"
#include "client/stats/results.h"

namespace privsq {

// Whether the oracle's answers have no noise, as those of a public table or a release.
inline bool IsExact(const Oracle& oracle) { return oracle.dataset().size.scale == 0; }

// First every call is planned, then the purchase is settled, and then each call is made. A budget
// is divided by fixed weights and not by the noisy size, which may change, so that a second run
// makes the same requests and is answered from the ledger.
class Purchase {
 public:
  Purchase(Oracle& oracle, const AskOptions& options) : oracle_(oracle), options_(options) {}

  // The call may later be made with another request, which at a tolerance must cost no more.
  // Returns its number.
  using Request = std::variant<QueryRequest, QuantileRequest, FrequentRequest>;
  int Plan(Request request, double weight);
  // The same for a call that only guides another, and needs no tolerance finer than `enough`.
  int PlanGuide(Request request, double weight, double enough);

  // Divides the spend. If there are several calls, this also sees that all can be paid for.
  absl::Status Settle();

  // The planned request, to be changed before it is bought.
  template <typename Kind>
  Kind& request(int call) {
    return std::get<Kind>(calls_[call]);
  }
  absl::StatusOr<QueryReply> BuyQuery(int call);
  absl::StatusOr<QuantileReply> BuyQuantile(int call);
  absl::StatusOr<FrequentReply> BuyFrequent(int call);
  // The margin that the request would get now.
  absl::StatusOr<double> QuoteQuantile(int call);

  bool noisy() const { return !IsExact(oracle_); }
  bool population() const { return options_.population; }
  // For a result whose intervals make `uses` bounds on sampling error.
  Sampling SamplingFor(double uses) const;

  // Of the calls that were bought, or for a quote, of all.
  const Receipt& receipt() const { return total_; }

 private:
  absl::StatusOr<std::vector<Spend>> Divide() const;
  absl::StatusOr<Receipt> Quote(Request& request);
  template <typename Reply>
  absl::StatusOr<Reply> Record(int call, absl::StatusOr<Reply> reply);

  Oracle& oracle_;
  const AskOptions& options_;
  std::vector<Request> calls_;
  std::vector<double> weights_;
  std::vector<double> enough_;  // 0 unless the call is a guide.
  absl::Status shortfall_;      // If not OK, only stored answers can be had.
  Receipt total_;
  int bought_ = 0;
};

}  // namespace privsq
