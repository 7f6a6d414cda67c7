#include "tests/durability/load.h"

#include "common/model/json.h"
#include "nlohmann/json.hpp"
#include "tests/support/status.h"

namespace privsq::testing {

using std::chrono::milliseconds;

TestServer StartServer() {
  const Schema schema{{{"age", Type::kInteger, true, int64_t{0}, int64_t{99}}}};
  std::vector<std::vector<Value>> rows;
  for (int64_t i = 0; i < 2000; ++i) rows.push_back({i % 100});
  return TestServer(Must(Table::FromRows(schema, rows)), {10, 0});
}

QueryRequest CountOf(const std::string& id, double epsilon) {
  return {.statistics = {Count().Where(Col("age") >= 50)},
          .spend = Spend::Epsilon(epsilon),
          .options = {.request_id = id}};
}

Outcome Privsqd(const TestServer& server, const std::string& command,
                std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"privsqd", command, server.directory()});
  return RunProgram(std::move(arguments));
}

int64_t TotalSpent(const TestServer& server) {
  return Must(
      ParseJson(Privsqd(server, "status", {"--json"}).out))["datasets"][0]["spent"]["units"][0];
}

void Load::Start(const TestServer& server, int clients, double epsilon,
                 const std::vector<std::string>& analysts) {
  constexpr int kMostRequests = 20'000;
  stopping_ = false;
  std::vector<std::shared_ptr<RemoteOracle>> oracles(clients);
  for (int i = 0; i < clients; ++i)
    oracles[i] = server.Connect(analysts[i % analysts.size()], {.patience = milliseconds(0)});
  for (const auto& oracle : oracles)
    threads_.emplace_back([this, oracle, epsilon] {
      while (!stopping_ && next_id_ < kMostRequests) {
        const std::string id = absl::StrCat(next_id_++);
        absl::StatusOr<QueryReply> reply = oracle->Query(CountOf(id, epsilon));
        const std::lock_guard lock(mutex_);
        if (!reply.ok()) return errors_.push_back(reply.status());
        received_[id] = *std::move(reply);
      }
    });
}

void Load::WaitForMore(size_t answers) {
  std::unique_lock lock(mutex_);
  const size_t target = received_.size() + answers;
  for (int waits = 0; received_.size() < target; ++waits) {
    if (waits == 30'000) throw std::runtime_error("the server has stopped answering");
    lock.unlock();
    std::this_thread::sleep_for(milliseconds(1));
    lock.lock();
  }
}

void Load::Stop() {
  stopping_ = true;
  Join();
}

int64_t Load::cost() const {
  int64_t total = 0;
  for (const auto& [id, reply] : received_) total += reply.receipt.cost.loss;
  return total;
}

void Load::ExpectReplays(const TestServer& server) const {
  const auto oracle = server.Connect();
  const Balance before = Must(oracle->Budget());
  for (const auto& [id, first] : received_) {
    const QueryReply again = Must(oracle->Query(CountOf(id)));
    ASSERT_TRUE(again.receipt.replayed) << id;
    ASSERT_EQ(again.answers[0].values, first.answers[0].values) << id;
    ASSERT_EQ(again.receipt.data_version, first.receipt.data_version) << id;
  }
  EXPECT_EQ(Must(oracle->Budget()).spent, before.spent);
}

}  // namespace privsq::testing
