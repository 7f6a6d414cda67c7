// Clients that keep a real server busy, and remember every answer that reached them.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "tests/support/server/test_server.h"

namespace privsq::testing {

// A pure dataset of 2,000 rows with a cap of 10, whose amounts add up in the head.
TestServer StartServer();
inline constexpr int64_t kCap = 10 * kLossUnits;

QueryRequest CountOf(const std::string& id, double epsilon = 0.0001);

// Runs `privsqd COMMAND DIR ARGUMENTS...`.
Outcome Privsqd(const TestServer& server, const std::string& command,
                std::vector<std::string> arguments = {});
// What the ledger says that the dataset has spent.
int64_t TotalSpent(const TestServer& server);

class Load {
 public:
  // Each client goes on until its first error, or Stop. None retries.
  void Start(const TestServer& server, int clients, double epsilon = 0.0001,
             const std::vector<std::string>& analysts = {"alice"});
  void WaitForMore(size_t answers);
  void Join() { threads_.clear(); }
  void Stop();
  ~Load() { Stop(); }

  // After Join or Stop.
  const std::map<std::string, QueryReply>& received() const { return received_; }
  const std::vector<absl::Status>& errors() const { return errors_; }
  int64_t cost() const;
  // Every answer that was received replays as it was, free.
  void ExpectReplays(const TestServer& server) const;

 private:
  std::mutex mutex_;
  std::map<std::string, QueryReply> received_;
  std::vector<absl::Status> errors_;
  std::atomic<int> next_id_ = 0;
  std::atomic<bool> stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace privsq::testing
