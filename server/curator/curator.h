// One request's life: identify, plan, charge, release, store, reply.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "server/curator/gate.h"
#include "server/curator/shelf.h"
#include "server/ledger/ledger.h"

namespace privsq {

struct Analyst {
  std::string name;
  std::vector<std::string> datasets;  // Granted.
  std::shared_ptr<Gate> gate;
};

// A request that has been let in.
struct Caller {
  std::shared_ptr<const Analyst> analyst;
  Gate::Place place;
  std::function<bool()> cancelled = [] { return false; };  // Asked only before the charge.
};

struct CuratorOptions {
  int max_in_flight = 128;  // For each analyst.
  int keep_answers_days = 365;
  int64_t keep_answers_mib = 1024;  // For each grant.
  // If not set, OpenSSL's private generator.
  std::function<std::unique_ptr<Random>()> make_random;
};

// Thread-safe. An empty `dataset` means the caller's only one.
class Curator {
 public:
  // How many requests there have been, by analyst, call and outcome.
  using Counts = std::map<std::tuple<std::string, std::string, std::string>, int64_t>;

  Curator(Ledger& ledger, CuratorOptions options);

  Shelf& shelf() { return shelf_; }
  // Rereads who has which grants.
  absl::Status Refresh();
  // Lets views and stored answers expire. Call it every few seconds.
  absl::Status Tidy();
  // OK while requests can be answered.
  absl::Status Health() const;
  Counts counts() const;

  bool Knows(absl::string_view credential) const;
  absl::StatusOr<Caller> Admit(absl::string_view credential) const;
  // Logs and counts a call that would spend. `receipt` is null if there was none.
  void Note(const Caller& caller, const std::string& dataset, const char* call,
            const CallOptions& options, const absl::Status& status, const Receipt* receipt);

  std::vector<std::shared_ptr<const Dataset>> Datasets(const Caller& caller) const;
  absl::StatusOr<Balance> Budget(const Caller& caller, const std::string& dataset);
  absl::StatusOr<HistoryPage> History(const Caller& caller, const std::string& dataset,
                                      int64_t before, int64_t limit);

  absl::StatusOr<QueryReply> Answer(const Caller& caller, const std::string& dataset,
                                    const QueryRequest& request);
  absl::StatusOr<SelectReply> Answer(const Caller& caller, const std::string& dataset,
                                     const SelectRequest& request);
  absl::StatusOr<QuantileReply> Answer(const Caller& caller, const std::string& dataset,
                                       const QuantileRequest& request);
  absl::StatusOr<FrequentReply> Answer(const Caller& caller, const std::string& dataset,
                                       const FrequentRequest& request);
  absl::StatusOr<OpenJobReply> Answer(const Caller& caller, const std::string& dataset,
                                      const OpenJobRequest& request);
  absl::StatusOr<CloseJobReply> CloseJob(const Caller& caller, const std::string& dataset,
                                         const std::string& job);

 private:
  template <typename Plan, typename Request, typename Reply>
  class Life;

  absl::StatusOr<Served> Resolve(const Caller& caller, const std::string& dataset,
                                 const std::string& job = "") const;
  absl::StatusOr<OpenJobReply> Reserve(const Caller& caller, const std::string& dataset,
                                       const OpenJobRequest& request);

  Ledger& ledger_;
  CuratorOptions options_;
  Shelf shelf_;
  std::atomic<bool> random_failed_ = false;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Analyst>, std::less<>> analysts_;  // By credential.
  Counts counts_;
};

}  // namespace privsq
