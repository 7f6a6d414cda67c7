#include <future>

#include "common/model/parallel.h"
#include "server/curator/authority.h"
#include "server/curator/office.h"
#include "server/ledger/sqlite_store.h"
#include "tests/support/paths.h"
#include "tests/support/seeded_random.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

using absl::StatusCode;

QueryRequest CountOf(const std::string& id) {
  return {.statistics = {Count().Where(Col("age") > 40)},
          .spend = Spend::Epsilon(0.01),
          .options = {.request_id = id}};
}

// A curator in this process, whose generator a test can watch or break.
class CuratorTest : public ::testing::Test {
 protected:
  CuratorTest() {
    Must(directory_.MakeFolders());
    Must(Ledger::Create(*Must(OpenSqliteStore(directory_.ledger(), IfMissing::kCreate)),
                        directory_.mark()));
    office_ = Must(Office::Open(directory_, *Must(TryLock(directory_.ledger_lock()))));
    curator_ = Must(office_->StartServing({.max_in_flight = 200, .make_random = [this] {
                                             ++draws_;
                                             return make_random_();
                                           }}));
    Install("d", 1, "age");
    alice_ = Enrol("alice");
  }

  void Install(const std::string& name, int64_t version, const std::string& column) {
    const Schema schema{{{column, Type::kInteger, true, int64_t{0}, int64_t{99}}}};
    std::vector<std::vector<Value>> rows;
    for (int64_t i = 0; i < 5000; ++i) rows.push_back({i % 100});
    const std::string file = absl::StrCat(name, version);
    Must(Must(Table::FromRows(schema, rows)).Save(directory_.tables() / file));
    Must(office_->Install({.name = name, .guarantee = {10, 0}, .version = version, .table = file}));
  }

  std::string Enrol(const std::string& name) {
    Must(office_->Grant({.analyst = name, .share = 0.5}));
    const std::string credential = Must(office_->ledger().Certify(name, 0));
    Must(curator_->Refresh());
    return credential;
  }

  Caller Alice() { return Must(curator_->Admit(alice_)); }
  int64_t Spent() { return Must(curator_->Budget(Alice(), "d")).spent.loss; }

  TempDir files_;
  Directory directory_{files_ / "curator"};
  std::function<std::unique_ptr<Random>()> make_random_ = std::make_unique<SecureRandom>;
  std::atomic<int> draws_ = 0;
  std::unique_ptr<Office> office_;
  Curator* curator_;
  std::string alice_;
};

TEST_F(CuratorTest, TheChargeIsOnTheBooksBeforeTheVaultOpens) {
  int64_t spent_by_then = 0;
  make_random_ = [&] {
    spent_by_then = Spent();
    return std::make_unique<SecureRandom>();
  };
  const QueryReply reply = Must(curator_->Answer(Alice(), "", CountOf("a")));
  EXPECT_GT(spent_by_then, 0);
  EXPECT_EQ(spent_by_then, reply.receipt.cost.loss);
}

TEST_F(CuratorTest, QuotesAndRefusalsAreFreeAndNeverReachTheVault) {
  QueryRequest request = CountOf("");
  EXPECT_TRUE(Fails(curator_->Answer(Alice(), "", request), "needs a request id"));
  EXPECT_TRUE(Fails(curator_->Answer(Alice(), "", CountOf("a\nb")), "printable"));
  EXPECT_TRUE(Fails(curator_->Answer(Alice(), "", CountOf(std::string(129, 'a'))), "128 bytes"));
  request.spend = Spend::Epsilon(8);
  request.options.validate_only = true;
  const Receipt quote = Must(curator_->Answer(Alice(), "", request)).receipt;
  EXPECT_EQ(quote.remaining.loss, 5 * kLossUnits);
  EXPECT_FALSE(quote.cost.FitsIn(quote.remaining));
  request.options = {.request_id = "a"};
  EXPECT_TRUE(IsNotEnoughBudget(curator_->Answer(Alice(), "", request).status()));
  EXPECT_EQ(Spent(), 0);
  EXPECT_EQ(draws_, 0);
}

TEST_F(CuratorTest, CancellingCountsOnlyBeforeTheCharge) {
  Caller caller = Alice();
  caller.cancelled = [] { return true; };
  EXPECT_TRUE(absl::IsCancelled(curator_->Answer(caller, "", CountOf("a")).status()));
  EXPECT_EQ(Spent(), 0);
  caller.cancelled = [this] { return Spent() > 0; };
  Must(curator_->Answer(caller, "", CountOf("a")));
}

TEST_F(CuratorTest, AFailedGeneratorGivesNoAnswerThenOrLater) {
  make_random_ = [] { return std::make_unique<FailingRandom>(); };
  EXPECT_FALSE(curator_->Answer(Alice(), "", CountOf("a")).ok());
  EXPECT_GT(Spent(), 0);
  make_random_ = std::make_unique<SecureRandom>;
  EXPECT_TRUE(
      Fails(curator_->Answer(Alice(), "", CountOf("b")), "generator", StatusCode::kInternal));
}

TEST_F(CuratorTest, AReloadLetsARequestInFlightFinishOnTheOldVersion) {
  make_random_ = [this] {
    Install("d", 2, "years");
    return std::make_unique<SecureRandom>();
  };
  const QueryReply first = Must(curator_->Answer(Alice(), "", CountOf("a")));
  EXPECT_EQ(first.receipt.data_version, 1);
  // The column is gone, and yet the old id replays.
  const QueryReply again = Must(curator_->Answer(Alice(), "", CountOf("a")));
  EXPECT_EQ(again.answers[0].values, first.answers[0].values);
  EXPECT_FALSE(curator_->Answer(Alice(), "", CountOf("b")).ok());
  EXPECT_EQ(Spent(), first.receipt.cost.loss);
}

TEST_F(CuratorTest, ADatasetThatIsNotGrantedCannotBeSeen) {
  Install("secret", 1, "age");
  EXPECT_EQ(curator_->Datasets(Alice()).size(), 1);
  EXPECT_TRUE(Fails(curator_->Answer(Alice(), "secret", CountOf("a")), "no dataset",
                    StatusCode::kNotFound));
  Enrol("alice");
  EXPECT_TRUE(Fails(curator_->Answer(Alice(), "", CountOf("a")), "name a dataset"));
  Must(curator_->Answer(Alice(), "secret", CountOf("a")));
  EXPECT_TRUE(Fails(curator_->Answer(Alice(), "d", CountOf("a")), "different request"));
}

TEST_F(CuratorTest, OneAnalystsFloodLeavesAnotherServed) {
  const std::string bob = Enrol("bob");
  const Caller flood = Alice();
  std::vector<Gate::Turn> turns;
  for (int i = 0; i <= Workers(); ++i) turns.push_back(flood.analyst->gate->WaitForTurn());
  auto queued =
      std::async(std::launch::async, [&] { return curator_->Answer(flood, "", CountOf("a")); });
  std::vector<Caller> places(199);
  for (Caller& place : places) place = Alice();

  EXPECT_TRUE(Fails(curator_->Admit(alice_), "in flight", StatusCode::kResourceExhausted));
  Must(curator_->Answer(Must(curator_->Admit(bob)), "", CountOf("a")));
  EXPECT_EQ(draws_, 1);
  turns.clear();
  Must(queued.get());
}

TEST(AuthorityTest, RenewsTheServersCertificateWellBeforeItExpires) {
  const TempDir keys;
  const Authority authority(keys.path());
  const int64_t now = NowMicros();
  Must(authority.Create(now));
  const int64_t first = Must(Authority::Expiry(authority.server_file()));
  EXPECT_FALSE(Must(authority.RenewServer(first - 31 * kMicrosPerDay)));
  EXPECT_TRUE(Must(authority.RenewServer(first - 29 * kMicrosPerDay)));
  EXPECT_EQ(Must(Authority::Expiry(authority.server_file())), first + 61 * kMicrosPerDay);
}

TEST(NameTest, AllowsPeoplesNamesAndNoPaths) {
  for (const char* name : {"alice", "Zoë O'Neil", "a.b@example.org", "census (2020)"})
    EXPECT_TRUE(CheckName("it", name).ok()) << name;
  for (const char* name : {"", "../x", "a/b", ".", "-x", "a\nb", " a", "<b>", "\xff"})
    EXPECT_TRUE(Fails(CheckName("it", name), "cannot name it"));
}

}  // namespace
}  // namespace privsq::testing
