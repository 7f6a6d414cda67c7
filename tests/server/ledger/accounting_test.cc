#include <thread>

#include "tests/server/ledger/test_ledger.h"

namespace privsq::testing {
namespace {

using absl::StatusCode;
constexpr StatusCode kNoBudget = StatusCode::kFailedPrecondition;

TEST(AccountingTest, TenthsAddUpExactly) {
  TestLedger ledger;
  Must(ledger->Grant({.analyst = "alice", .share = 0.3}));
  Must(ledger.Ask(OrderOf("a"), Must(Spend::Epsilon(0.1).Budget({1, 0}))));
  Must(ledger.Ask(OrderOf("b"), Must(Spend::Epsilon(0.2).Budget({1, 0}))));
  EXPECT_EQ(ledger.Left(), 0);
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("c"), {1}), "you have", kNoBudget));
}

TEST(AccountingTest, TheCapHoldsOverGrantsThatTotalMore) {
  TestLedger ledger;
  Must(ledger->Grant({.analyst = "bob", .share = 1}));
  Must(ledger.Ask(OrderOf("a"), {7 * kTenth}));
  EXPECT_EQ(ledger.Left("bob"), 3 * kTenth);
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("a", "", "bob"), {4 * kTenth}), "dataset's cap", kNoBudget));
  EXPECT_EQ(Must(ledger.Ask(OrderOf("a", "", "bob"), {3 * kTenth}, "his own")), "his own");
}

TEST(AccountingTest, DeltaIsAnAccountOfItsOwn) {
  TestLedger ledger({1, 1e-6});
  Must(ledger.Ask(OrderOf("a"), {1, ledger.Total().cap.delta}));
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("b"), {1, 1}), "delta", kNoBudget));
  Must(ledger.Ask(OrderOf("b"), {1, 0}));
}

TEST(AccountingTest, BadAmountsAndSharesChangeNothing) {
  TestLedger ledger;
  for (const Cost cost : {Cost{-1}, Cost{1, -1}, Cost{INT64_MAX}, Cost{INT64_MIN}}) {
    EXPECT_TRUE(Fails(ledger.Ask(OrderOf("a"), cost), "negative or too large"));
    EXPECT_TRUE(Fails(ledger->Reserve(JobOf("j"), cost), "negative or too large"));
  }
  for (const double share : {0.0, -1.0, 25.0, std::nan("")})
    EXPECT_TRUE(Fails(ledger->Grant({.analyst = "alice", .share = share}), "share"));
  EXPECT_EQ(ledger.Left(), kLossUnits);
}

TEST(AccountingTest, AKnownIdReplaysWithNoBudgetLeftAndRefusesAnotherRequest) {
  TestLedger ledger;
  Order order = OrderOf("a");
  order.max_cost = Cost{0};
  EXPECT_TRUE(Fails(ledger.Ask(order, {1}), "max_cost", kNoBudget));
  const std::string reply("with\0a zero", 11);
  Must(ledger.Ask(OrderOf("a"), {kLossUnits}, reply));
  Must(ledger.Reopen());
  EXPECT_EQ(Must(ledger.Ask(order, {kLossUnits}, "fresh")), reply);
  order.digest = "other";
  EXPECT_TRUE(Fails(ledger.Ask(order, {1}), "different request"));
}

TEST(AccountingTest, AChargeWithNoAnswerStaysChargedAndIsNeverRedrawn) {
  TestLedger ledger;
  Must(ledger->Charge(OrderOf("a"), PricedPlan{{kTenth}}));
  const auto again = Must(ledger->Charge(OrderOf("a"), PricedPlan{{kTenth}}));
  EXPECT_EQ(again.ticket.state, Ticket::State::kRunning);
  EXPECT_FALSE(again.paid);
  Must(ledger.Reopen());
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("a"), {kTenth}), "was charged", StatusCode::kAborted));
  EXPECT_EQ(ledger.Left(), 9 * kTenth);
  EXPECT_EQ(Must(ledger->History("d", "alice", 0, 0)).entries.at(0).state, "failed");
}

TEST(AccountingTest, APaymentOpensItsOwnRowsOnce) {
  TestLedger ledger;
  static_assert(!std::is_copy_constructible_v<Paid<PricedPlan>>);
  const auto pay = [&](const char* id) {
    return *Must(ledger->Charge(OrderOf(id), PricedPlan{})).paid;
  };
  EXPECT_FALSE(pay("a").Redeem({"d", 2}).ok());
  EXPECT_FALSE(pay("b").Redeem({"d", 1, "view"}).ok());
  Paid<PricedPlan> paid = pay("c");
  const auto redeem = [&paid] { return std::move(paid).Redeem({"d", 1}).ok(); };
  EXPECT_TRUE(redeem());
  EXPECT_FALSE(redeem());
}

TEST(AccountingTest, GrantingAgainKeepsTheSpendButNotTheCredential) {
  TestLedger ledger;
  Must(ledger->Grant({.analyst = "alice", .share = 0.5}));
  const std::string credential = Must(ledger->Certify("alice", 1));
  EXPECT_EQ(Must(ledger->Certify("alice", 2)), credential);
  Must(ledger.Ask(OrderOf("a"), {4 * kTenth}));
  Must(ledger->Revoke("alice", {}));
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("a"), {1}), "no grant", StatusCode::kPermissionDenied));
  Must(ledger->Grant({.analyst = "alice", .share = 0.5}));
  EXPECT_EQ(ledger.Left(), kTenth);
  EXPECT_NE(Must(ledger->Certify("alice", 3)), credential);
  Must(ledger->Grant({.analyst = "alice", .share = 0.1}));
  EXPECT_EQ(ledger.Left(), 0);
  EXPECT_TRUE(Fails(ledger->Declare("d", {5, 0}), "already a dataset"));
}

TEST(AccountingTest, AGrantLimitsItsRequests) {
  TestLedger ledger;
  Must(ledger->Grant({.analyst = "alice", .share = 1, .max_requests = 1}));
  Must(ledger.Ask(OrderOf("a"), {1}));
  EXPECT_TRUE(
      Fails(ledger.Ask(OrderOf("b"), {1}), "--max-requests", StatusCode::kPermissionDenied));
  Must(ledger.Ask(OrderOf("a"), {1}));
}

TEST(AccountingTest, RacingThreadsSpendExactlyTheCap) {
  TestLedger ledger;
  std::atomic<int> answered = 0;
  std::vector<std::jthread> threads;
  for (int t = 0; t < 32; ++t)
    threads.emplace_back([&, t] {
      for (int i = 0; ledger.Ask(OrderOf(absl::StrCat(t, "/", i)), {kLossUnits / 500}).ok(); ++i)
        ++answered;
    });
  threads.clear();
  EXPECT_EQ(answered, 500);
  EXPECT_EQ(ledger.Total().spent.loss, kLossUnits);
}

TEST(AccountingTest, HistoryComesInPagesNewestFirst) {
  TestLedger ledger;
  for (const char* id : {"a", "b", "c", "d"}) Must(ledger.Ask(OrderOf(id), {1}));
  const HistoryPage first = Must(ledger->History("d", "alice", 0, 2));
  const HistoryPage second = Must(ledger->History("d", "alice", first.next, 2));
  EXPECT_EQ(first.entries.at(0).request_id, "d");
  EXPECT_EQ(second.entries.at(1).request_id, "a");
  EXPECT_EQ(second.next, 0);
}

TEST(AccountingTest, AgedRepliesLeaveTheirIdsUsed) {
  TestLedger ledger;
  const std::string large(10 << 10, 'x');
  for (const char* id : {"a", "b", "c"}) {
    Must(ledger.Ask(OrderOf(id), {kTenth}, large));
    ledger.now += 100;
  }
  Must(ledger->AgeReplies(1000, 25 << 10));
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("a"), {kTenth}), "too old", StatusCode::kAborted));
  EXPECT_EQ(Must(ledger.Ask(OrderOf("b"), {kTenth})), large);
  Must(ledger->AgeReplies(150, 25 << 10));
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("b"), {kTenth}), "too old", StatusCode::kAborted));
  EXPECT_EQ(Must(ledger.Ask(OrderOf("c"), {kTenth})), large);
  EXPECT_EQ(ledger.Left(), 7 * kTenth);
}

TEST(JobTest, ReservesSurvivesARestartAndReturnsTheRest) {
  TestLedger ledger;
  Must(ledger->Reserve(JobOf("j"), {6 * kTenth}));
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("x"), {5 * kTenth}), "open job", kNoBudget));
  Must(ledger.Ask(OrderOf("a", "j"), {2 * kTenth}, "first"));
  Must(ledger.Reopen());
  EXPECT_EQ(Must(ledger->Reserve(JobOf("j"), {6 * kTenth})).state, Ticket::State::kKnown);
  EXPECT_EQ(ledger.Left(), 4 * kTenth);
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("b", "j"), {5 * kTenth}), "the job has", kNoBudget));

  for (int twice = 0; twice < 2; ++twice) {
    const CloseJobReply closed = Must(ledger->CloseJob(OrderOf("", "j")));
    EXPECT_EQ(closed.cost.loss, 2 * kTenth);
    EXPECT_EQ(closed.remaining.loss, 8 * kTenth);
    Must(ledger->Reserve(JobOf("j"), {6 * kTenth}));
  }
  EXPECT_EQ(Must(ledger.Ask(OrderOf("a", "j"), {2 * kTenth})), "first");
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("b", "j"), {1}), "closed"));
  const HistoryPage history = Must(ledger->History("d", "alice", 0, 0));
  ASSERT_EQ(history.entries.size(), 1);
  EXPECT_EQ(history.entries[0].state, "closed");
  EXPECT_EQ(history.entries[0].cost.loss, 2 * kTenth);
  Must(ledger.Reopen());
}

TEST(JobTest, ExpiresAndCanBeTakenUpAgainIfItFits) {
  TestLedger ledger;
  Must(ledger->Reserve(JobOf("j"), {6 * kTenth}));
  Must(ledger.Ask(OrderOf("a", "j"), {kTenth}));
  ledger.now += 61 * kMicrosPerSecond;
  EXPECT_EQ(ledger.Left(), 9 * kTenth);
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("b", "j"), {kTenth}), "expired"));
  EXPECT_EQ(Must(ledger->Reserve(JobOf("j"), {6 * kTenth})).remaining.loss, 4 * kTenth);
  Must(ledger.Ask(OrderOf("b", "j"), {kTenth}));

  ledger.now += 61 * kMicrosPerSecond;
  Must(ledger.Ask(OrderOf("outside"), {7 * kTenth}));
  Must(ledger->Reserve(JobOf("j"), {6 * kTenth}));
  ledger.now -= 1000 * kMicrosPerSecond;  // Putting the clock back revives nothing.
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("c", "j"), {kTenth}), "expired"));
}

TEST(JobTest, BelongsToOneAnalystAndEndsWithTheGrant) {
  TestLedger ledger;
  Must(ledger->Grant({.analyst = "bob", .share = 1}));
  Must(ledger->Reserve(JobOf("j"), {6 * kTenth}));
  EXPECT_TRUE(Fails(ledger.Ask(OrderOf("a", "j", "bob"), {1}), "no job", StatusCode::kNotFound));
  Must(ledger->Revoke("alice", {}));
  EXPECT_EQ(ledger.Left("bob"), kLossUnits);
}

TEST(JobTest, AViewIsPaidInFullBuysNothingElseAndDiesWithItsRows) {
  for (const bool by_reload : {false, true}) {
    TestLedger ledger;
    const Ticket ticket = Must(ledger->Charge(JobOf("v"), PricedPlan{{kTenth}})).ticket;
    Must(ledger->Answer(JobOf("v"), ticket, {.view_budget = Cost{2 * kLossUnits}}));
    Order on_view = OrderOf("a", "v");
    EXPECT_TRUE(Fails(ledger.Ask(on_view, {1}), "view"));  // Its plan is for the table itself.
    on_view.source.view = "v";
    Must(ledger.Ask(on_view, {kLossUnits}, "first"));
    EXPECT_EQ(ledger.Left(), 9 * kTenth);

    Must(by_reload ? ledger->Publish({.name = "d", .guarantee = {1, 0}, .version = 2})
                   : ledger.Reopen());
    EXPECT_EQ(Must(ledger.Ask(OrderOf("a", "v"), {kLossUnits})), "first");
    on_view.request_id = "b";
    EXPECT_TRUE(Fails(ledger.Ask(on_view, {1}), "is gone"));
    EXPECT_EQ(Must(ledger->CloseJob(on_view)).cost.loss, kTenth);
    EXPECT_EQ(ledger.Left(), 9 * kTenth);
  }
}

}  // namespace
}  // namespace privsq::testing
