#include <sqlite3.h>

#include "tests/server/ledger/test_ledger.h"

namespace privsq::testing {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;

void Edit(TestLedger& ledger, const char* sql) {
  ledger.Close();
  sqlite3* database = nullptr;
  ASSERT_EQ(sqlite3_open(ledger.file().c_str(), &database), SQLITE_OK);
  EXPECT_EQ(sqlite3_exec(database, sql, nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(database);
}

TEST(OpeningTest, RefusesBooksThatDoNotAddUp) {
  for (const char* damage :
       {"UPDATE accounts SET spent_loss = 0", "DELETE FROM lines WHERE loss > 0",
        "UPDATE accounts SET reserved_loss = 0",
        "UPDATE accounts SET cap_loss = 2 * cap_loss WHERE kind = 1"}) {
    TestLedger ledger;
    Must(ledger.Ask(OrderOf("a"), {kTenth}));
    Must(ledger->Reserve(JobOf("j"), {kTenth}));
    Edit(ledger, damage);
    EXPECT_TRUE(absl::IsDataLoss(ledger.Reopen())) << damage;
  }
}

TEST(OpeningTest, RefusesAnotherFormat) {
  TestLedger ledger;
  Edit(ledger, "UPDATE settings SET value = '2' WHERE name = 'format'");
  EXPECT_TRUE(Fails(ledger.Reopen(), "format 2", StatusCode::kUnimplemented));
}

// Spends a tenth, takes a copy, spends half more, and puts the copy back.
void RollBack(TestLedger& ledger) {
  const fs::path copy = ledger.file().concat(".copy");
  Must(ledger.Ask(OrderOf("a"), {kTenth}));
  Must(ledger->Reserve(JobOf("j"), {2 * kTenth}));
  Must(ledger->CopyTo(copy));
  Must(ledger.Ask(OrderOf("b", "j"), {2 * kTenth}));
  Must(ledger.Ask(OrderOf("c"), {3 * kTenth}));
  ledger.Close();
  fs::rename(copy, ledger.file());
}

TEST(OpeningTest, AnOldCopyIsSealedUntilItCatchesUpWithTheMark) {
  TestLedger ledger;
  Must(ledger->Grant({.analyst = "alice", .share = 0.7}));
  RollBack(ledger);
  for (int twice = 0; twice < 2; ++twice) {
    Must(ledger.Reopen());
    EXPECT_TRUE(Fails(ledger.Ask(OrderOf("a"), {1}), "sealed", StatusCode::kPermissionDenied));
    EXPECT_TRUE(Fails(ledger->Reserve(JobOf("k"), {1}), "sealed", StatusCode::kPermissionDenied));
  }
  EXPECT_TRUE(Fails(ledger->Reconcile({}, false), "say what was spent"));
  Must(ledger->Reconcile({{"d", {0}}}, false));  // The mark knows better.
  Must(ledger.Reopen());
  EXPECT_EQ(ledger.Total().spent.loss, 6 * kTenth);
  EXPECT_EQ(ledger.Left(), kTenth);
  EXPECT_TRUE(Fails(ledger->Reconcile({}, true), "not sealed"));
}

TEST(OpeningTest, WithoutTheMarkTheCuratorMustGiveTheAmount) {
  TestLedger ledger;
  RollBack(ledger);
  fs::remove(ledger.mark());
  Must(ledger.Reopen());
  EXPECT_TRUE(Fails(ledger->Reconcile({}, true), "mark is lost"));
  Must(ledger->Reconcile({{"d", {5 * kTenth}}}, false));
  EXPECT_EQ(ledger.Left(), 4 * kTenth);
}

TEST(OpeningTest, ADatasetThatTheBackupLacksKeepsItsSpend) {
  TestLedger ledger;
  const fs::path copy = ledger.file().concat(".copy");
  Must(ledger->CopyTo(copy));
  Must(ledger->Declare("later", {1, 0}));
  Must(ledger->Charge({.source = {"later"}}, PricedPlan{{7 * kTenth}}));
  ledger.Close();
  fs::rename(copy, ledger.file());
  Must(ledger.Reopen());
  Must(ledger->Reconcile({}, true));

  EXPECT_TRUE(Fails(ledger->Declare("later", {1, 1e-9}), "--delta 0"));
  EXPECT_TRUE(Fails(ledger->Declare("later", {0.5, 0}), "more was spent"));
  for (int twice = 0; twice < 2; ++twice) Must(ledger->Declare("later", {1, 0}));
  Must(ledger.Reopen());
  EXPECT_EQ(Must(ledger->BalanceOf("later", "")).remaining.loss, 3 * kTenth);
}

}  // namespace
}  // namespace privsq::testing
