// Killing a process leaves the page cache intact, so only these tests can see a missing sync.
#include <latch>
#include <thread>

#include "common/model/files.h"
#include "tests/server/ledger/fragile_disk.h"
#include "tests/server/ledger/test_ledger.h"

namespace privsq::testing {
namespace {

constexpr int kRequests = 3;

// Cuts the power at each write and sync of a few requests and a clean close. Returns how many cuts
// lost a charge that was acted on, or an answer that was sent.
int CutsThatLoseSomething(const char* pragma) {
  int losses = 0;
  for (int cut = 0;; ++cut) {
    FragileDisk disk;
    TestLedger ledger;
    Must(ledger.Reopen([&](std::unique_ptr<Store>& store) {
      if (pragma != nullptr) Must(store->Run(pragma, {}, [](const Store::Row&) {}));
    }));
    const std::string stale_mark = Must(ReadFile(ledger.mark()));
    disk.CutPowerAfter(cut);
    int paid = 0;
    int answered = 0;
    for (int i = 0; i < kRequests; ++i) {
      const Order order = OrderOf(absl::StrCat(i));
      const auto charged = ledger->Charge(order, PricedPlan{{kTenth}});
      paid += charged.ok();
      answered += charged.ok() && ledger->Answer(order, charged->ticket, {.reply = "first"}).ok();
    }
    ledger.Close();
    if (disk.has_power()) return losses;

    disk.Reboot(cut);
    if (cut % 2 == 0) Must(WriteFile(ledger.mark(), stale_mark));  // It is not synced either.
    bool intact =
        ledger.Reopen().ok() && ledger->Health().ok() && ledger.Total().spent.loss >= paid * kTenth;
    for (int i = 0; intact && i < answered; ++i)
      intact = ledger.Ask(OrderOf(absl::StrCat(i)), {kTenth}, "second").value_or("") == "first";
    losses += !intact;
  }
}

TEST(PowerLossTest, NoCutLosesAChargeOrAnAnswer) { EXPECT_EQ(CutsThatLoseSomething(nullptr), 0); }

TEST(PowerLossTest, ATwinThatDoesNotSyncEachCommitIsCaught) {
  EXPECT_GT(CutsThatLoseSomething("PRAGMA synchronous = NORMAL"), 10);
}

TEST(PowerLossTest, OneFailedWriteStopsAllAnswersUntilARestart) {
  FragileDisk disk;
  TestLedger ledger;
  Must(ledger.Ask(OrderOf("a"), {kTenth}));
  disk.CutPowerAfter(0);
  EXPECT_TRUE(absl::IsDataLoss(ledger.Ask(OrderOf("b"), {kTenth}).status()));
  disk.Heal();
  for (const char* id : {"a", "b", "c"})
    EXPECT_TRUE(absl::IsDataLoss(ledger.Ask(OrderOf(id), {kTenth}).status()));
  EXPECT_FALSE(ledger->Health().ok());
  Must(ledger.Reopen());
  Must(ledger.Ask(OrderOf("c"), {kTenth}));
}

TEST(CommitTest, CallersWhoWaitShareOneCommit) {
  constexpr int kCallers = 16;
  std::latch started(kCallers);
  int commits = 0;
  int tasks = 0;
  Committer committer([&](std::span<Committer::Task* const> batch) {
    started.wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    ++commits;
    tasks += batch.size();
    return absl::OkStatus();
  });
  std::vector<std::jthread> threads;
  for (int t = 0; t < kCallers; ++t)
    threads.emplace_back([&] {
      started.count_down();
      EXPECT_TRUE(committer.Run([](Books&) { return absl::OkStatus(); }).ok());
    });
  threads.clear();
  EXPECT_EQ(tasks, kCallers);
  EXPECT_LT(commits, kCallers / 2);
}

int64_t instructions = 0;

int CountInstructions(sqlite3* database, const char**, const void*) {
  sqlite3_progress_handler(database, 1, [](void*) { return ++instructions, 0; }, nullptr);
  return SQLITE_OK;
}

TEST(CommitTest, WorkDoesNotGrowWithTheHistory) {
  FragileDisk disk;
  const auto extension = reinterpret_cast<void (*)()>(CountInstructions);
  sqlite3_auto_extension(extension);
  TestLedger ledger;
  sqlite3_cancel_auto_extension(extension);
  int next = 0;
  const auto work_of = [&](int rounds) {
    const int64_t before = instructions;
    for (int i = 0; i < rounds; ++i) {
      const std::string job = absl::StrCat("job ", ++next);
      Must(ledger->Reserve(JobOf(job), {10}));
      Must(ledger.Ask(OrderOf(absl::StrCat("in ", next), job), {1}));
      Must(ledger->CloseJob(OrderOf("", job)));
      Must(ledger.Ask(OrderOf(absl::StrCat(next)), {1}));
    }
    Must(ledger->History("d", "alice", 0, 10));
    Must(ledger->AgeReplies(kMicrosPerSecond, 1 << 20));
    return instructions - before;
  };
  const int64_t first = work_of(10);
  work_of(1500);
  EXPECT_GT(first, 1000);
  EXPECT_LT(work_of(10), first * 1.05);
}

}  // namespace
}  // namespace privsq::testing
