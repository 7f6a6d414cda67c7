#include <future>
#include <set>

#include "client/oracle/job.h"
#include "tests/durability/load.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

TEST(SpendingTest, KillingTheServerUnderLoadLosesNoChargeAndChangesNoAnswer) {
  TestServer server = StartServer();
  Load load;
  for (int round = 0; round < 6; ++round) {
    load.Start(server, 12);
    load.WaitForMore(20 + 17 * round);
    server.Stop(SIGKILL);
    load.Join();
    server.Start();
    EXPECT_GE(Must(server.Connect()->Budget()).spent.loss, load.cost());
  }
  load.ExpectReplays(server);
}

TEST(SpendingTest, SixtyFourRacingClientsNeverOverspend) {
  TestServer server = StartServer();
  server.Grant("bob", 1);
  const int64_t before = TotalSpent(server);
  Load load;
  load.Start(server, 64, 0.025, {"alice", "bob"});
  load.Join();
  ASSERT_EQ(load.errors().size(), 64);
  for (const absl::Status& error : load.errors()) EXPECT_TRUE(IsNotEnoughBudget(error)) << error;
  EXPECT_EQ(before + load.cost(), TotalSpent(server));
  EXPECT_LE(before + load.cost(), kCap);
  EXPECT_GT(before + load.cost(), kCap - kLossUnits / 40);
}

TEST(SpendingTest, DuplicatesSentAtOnceShareOneChargeAndOneAnswer) {
  TestServer server = StartServer();
  const auto oracle = server.Connect();
  std::vector<std::future<QueryReply>> replies(16);
  for (auto& reply : replies)
    reply = std::async(std::launch::async, [&] { return Must(oracle->Query(CountOf("same"))); });
  std::set<double> values;
  int64_t charged = 0;
  for (auto& future : replies) {
    const QueryReply reply = future.get();
    values.insert(reply.answers[0].values[0]);
    if (!reply.receipt.replayed) charged += reply.receipt.cost.loss;
  }
  EXPECT_EQ(values.size(), 1);
  EXPECT_EQ(Must(oracle->Budget()).spent.loss, charged);
  EXPECT_EQ(Must(oracle->History()).entries.size(), 1);
}

TEST(SpendingTest, AGracefulStopAnswersAllThatItCharged) {
  TestServer server = StartServer();
  Load load;
  load.Start(server, 12);
  load.WaitForMore(50);
  EXPECT_EQ(server.Stop().status, 0);
  load.Join();
  const std::string audit = Privsqd(server, "audit").out;
  EXPECT_TRUE(absl::StrContains(audit, R"("state":"answered")"));
  EXPECT_FALSE(absl::StrContains(audit, R"("state":"failed")"));
}

TEST(SpendingTest, AReloadUnderLoadDropsNothing) {
  TestServer server = StartServer();
  Load load;
  load.Start(server, 4);
  for (int round = 0; round < 2; ++round) {
    load.WaitForMore(20);
    const Outcome reload = Privsqd(server, "reload");
    ASSERT_EQ(reload.status, 0) << reload.err;
  }
  load.WaitForMore(20);
  load.Stop();
  EXPECT_TRUE(load.errors().empty());
  std::set<int64_t> versions;
  for (const auto& [id, reply] : load.received()) versions.insert(reply.receipt.data_version);
  EXPECT_EQ(versions, (std::set<int64_t>{1, 2, 3}));
  EXPECT_EQ(Must(server.Connect()->Budget()).spent.loss, load.cost());
  load.ExpectReplays(server);
}

TEST(SpendingTest, AnInterruptedRunResumesWithoutPayingTwice) {
  TestServer server = StartServer();
  const auto run = [&](int calls, bool close) {
    const auto oracle = server.Connect();
    const auto job =
        Must(Job::Open(*oracle, {.title = "run", .budget = {kLossUnits}, .options = {"r"}}));
    std::vector<double> values(calls);
    for (double& value : values) value = Must(job->Query(CountOf("", 0.125))).answers[0].values[0];
    if (close) Must(job->Close());
    return values;
  };
  const std::vector<double> begun = run(2, false);
  server.Stop(SIGKILL);
  server.Start();
  EXPECT_EQ(Must(server.Connect()->Budget()).spent.loss, kLossUnits);
  const std::vector<double> whole = run(4, true);
  EXPECT_TRUE(std::equal(begun.begin(), begun.end(), whole.begin()));
  EXPECT_EQ(run(4, true), whole);
  EXPECT_NEAR(Must(server.Connect()->Budget()).spent.real_loss(), 0.5, 1e-6);
  EXPECT_EQ(Must(server.Connect()->History()).entries.size(), 1);
}

TEST(SpendingTest, AViewAnswersUntilARestartAndThenOnlyReplays) {
  TestServer server = StartServer();
  const auto oracle = server.Connect();
  const OpenJobReply opened =
      Must(oracle->OpenJob({.title = "view",
                            .budget = {kLossUnits},
                            .view = RelabelledView{.columns = {"age"}, .label = Col("age") > 30}}));
  QueryRequest request{.statistics = {Count().Where(Col("label"))},
                       .spend = Spend::Epsilon(0.1),
                       .options = {.request_id = "a", .job = opened.job}};
  const QueryReply first = Must(oracle->Query(request));
  server.Stop();
  server.Start();
  EXPECT_EQ(Must(oracle->Query(request)).answers[0].values, first.answers[0].values);
  request.options.request_id = "b";
  EXPECT_TRUE(Fails(oracle->Query(request), "is gone"));
  request.statistics = {Count()};  // Would be valid on the table itself.
  EXPECT_TRUE(Fails(oracle->Query(request), "is gone"));
  EXPECT_EQ(Must(oracle->Budget()).spent, opened.receipt.cost);
}

TEST(SpendingTest, ABetterSizeIsKept) {
  TestServer server = StartServer();
  const double first = server.Connect()->dataset().size.scale;
  const QueryRequest request{
      .statistics = {Count()}, .spend = Spend::Epsilon(5), .as_shares = true};
  const NoisySize better = Must(server.Connect()->Query(request)).receipt.size;
  ASSERT_LT(better.scale, first);
  EXPECT_EQ(server.Connect()->dataset().size.rows, better.rows);
  server.Stop(SIGKILL);
  server.Start();
  EXPECT_EQ(server.Connect()->dataset().size.rows, better.rows);
}

}  // namespace
}  // namespace privsq::testing
