#include <fstream>

#include "absl/strings/str_format.h"
#include "common/model/files.h"
#include "tests/durability/load.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;

::testing::AssertionResult Refuses(const Outcome& outcome, int status, const std::string& words) {
  if (outcome.status == status && absl::StrContains(outcome.err, words))
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << outcome.status << ": " << outcome.err;
}

Outcome Serve(const TestServer& server) {
  return Privsqd(server, "serve", {"--listen", "127.0.0.1:0"});
}

TEST(DirectoryTest, ASecondServerIsRefusedAndTheFirstGoesOn) {
  TestServer server = StartServer();
  EXPECT_TRUE(Refuses(Serve(server), 1, "already running"));
  TestServer other = StartServer();
  other.Stop();
  EXPECT_TRUE(Refuses(Privsqd(other, "serve", {"--listen", server.address()}), 1, "port is taken"));
  EXPECT_TRUE(Refuses(Privsqd(other, "health"), 1, "no server"));
  EXPECT_EQ(Privsqd(server, "health").status, 0);
}

TEST(DirectoryTest, AMissingOrDamagedLedgerStopsStartUp) {
  TestServer server = StartServer();
  server.Stop();
  const fs::path ledger = server.directory() / "ledger.db";
  const std::string good = Must(ReadFile(ledger));
  std::string scribbled = good;
  scribbled.replace(8192, 8192, 8192, 'x');
  for (const std::string& bad :
       {std::string(), good.substr(0, good.size() / 2), scribbled, std::string("not a ledger")}) {
    Must(WriteFile(ledger, bad));
    EXPECT_TRUE(Refuses(Serve(server), 1, "is damaged"));
  }
  fs::remove(ledger);
  EXPECT_TRUE(Refuses(Serve(server), 1, "is missing"));
  EXPECT_FALSE(fs::exists(ledger));
  const fs::path data = server.directory().parent_path() / "test.csv";
  EXPECT_TRUE(
      Refuses(Privsqd(server, "init", {"--data", data, "--epsilon", "1"}), 2, "reset its budget"));
}

TEST(DirectoryTest, LosingTheWriteAheadLogRefundsNothing) {
  TestServer server = StartServer();
  Must(server.Connect()->Query(CountOf("a", 1)));
  const int64_t spent = TotalSpent(server);
  server.Stop(SIGKILL);
  ASSERT_TRUE(fs::remove(server.directory() / "ledger.db-wal"));
  server.Start();
  EXPECT_TRUE(
      Fails(server.Connect()->Query(CountOf("b")), "sealed", StatusCode::kPermissionDenied));
  EXPECT_EQ(Privsqd(server, "reconcile", {"--from-mark"}).status, 0);
  EXPECT_EQ(TotalSpent(server), spent);
}

TEST(DirectoryTest, ABackupUnderLoadRestoresSealedAndTheCapStillHolds) {
  TestServer server = StartServer();
  const fs::path backup = server.directory().parent_path() / "backup";
  const int64_t before = TotalSpent(server);
  Load load;
  load.Start(server, 4);
  load.WaitForMore(20);
  ASSERT_EQ(Privsqd(server, "backup", {backup}).status, 0);
  load.WaitForMore(20);
  load.Stop();
  EXPECT_TRUE(load.errors().empty());
  EXPECT_TRUE(Refuses(Privsqd(server, "backup", {backup}), 2, "exists already"));
  EXPECT_TRUE(Refuses(Privsqd(server, "restore", {backup}), 2, "stop its server"));
  server.Stop(SIGKILL);

  ASSERT_EQ(Privsqd(server, "restore", {backup}).status, 0);
  EXPECT_LT(TotalSpent(server), before + load.cost());
  server.Start();
  for (const char* id : {"0", "new"})
    EXPECT_TRUE(
        Fails(server.Connect()->Query(CountOf(id)), "sealed", StatusCode::kPermissionDenied));
  EXPECT_TRUE(Refuses(Privsqd(server, "health"), 1, "sealed"));
  EXPECT_TRUE(Refuses(Privsqd(server, "reconcile"), 2, "say what was spent"));
  ASSERT_EQ(Privsqd(server, "reconcile", {"--from-mark"}).status, 0);

  load.Start(server, 4, 0.5);
  load.Join();
  EXPECT_EQ(TotalSpent(server), before + load.cost());
  EXPECT_LE(before + load.cost(), kCap);
  EXPECT_GT(before + load.cost(), kCap - kLossUnits);
}

TEST(DirectoryTest, ARestoreOntoANewMachineNeedsTheCuratorsFigure) {
  TestServer server = StartServer();
  const fs::path backup = server.directory().parent_path() / "backup";
  const int64_t before = TotalSpent(server);
  server.Stop();
  ASSERT_EQ(Privsqd(server, "backup", {"--out", backup}).status, 0);
  fs::remove_all(server.directory());
  ASSERT_EQ(Privsqd(server, "restore", {"--from", backup}).status, 0);
  EXPECT_TRUE(Refuses(Privsqd(server, "reconcile", {"--from-mark"}), 2, "mark is lost"));
  ASSERT_EQ(Privsqd(server, "reconcile", {"--spent", "test=0.25"}).status, 0);
  server.Start();
  EXPECT_EQ(Must(server.Connect()->Budget()).remaining.loss, kCap - before - kCap / 4);
}

TEST(DirectoryTest, AFailedLoadLeavesNothingHalfMade) {
  TestServer server = StartServer();
  const fs::path files = server.directory().parent_path();
  Must(WriteFile(files / "bad.csv", "age\n1\nNULL\n"));
  const std::vector<std::string> flags = {
      "--data", files / "bad.csv", "--schema", files / "schema.json", "--epsilon", "1"};
  std::vector<std::string> init = {"privsqd", "init", files / "new"};
  init.insert(init.end(), flags.begin(), flags.end());
  EXPECT_EQ(RunProgram(init).status, 2);
  EXPECT_FALSE(fs::exists(files / "new"));

  const std::string status = Privsqd(server, "status").out;
  EXPECT_EQ(Privsqd(server, "add", flags).status, 2);
  EXPECT_EQ(Privsqd(server, "reload", {"--data", files / "bad.csv"}).status, 2);
  EXPECT_EQ(Privsqd(server, "status").out, status);
  EXPECT_EQ(std::distance(fs::directory_iterator(server.directory() / "tables"), {}), 1);
}

TEST(DirectoryTest, IsForItsOwnerAlone) {
  TestServer server = StartServer();
  constexpr fs::perms kOthers = fs::perms::group_all | fs::perms::others_all;
  for (const fs::path& path : {server.directory(), server.profile()})
    EXPECT_EQ(fs::status(path).permissions() & kOthers, fs::perms::none) << path;
  for (const auto& entry : fs::recursive_directory_iterator(server.directory()))
    EXPECT_EQ(entry.status().permissions() & kOthers, fs::perms::none) << entry;
}

// The connections that the server's port has open, by the kernel's account.
int OpenConnections(const TestServer& server) {
  const std::string port = server.address().substr(server.address().rfind(':') + 1);
  const std::string local = absl::StrFormat(":%04X", std::stoi(port));
  int open = 0;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream file(table);
    for (std::string slot, here, there, state, rest;
         file >> slot >> here >> there >> state && std::getline(file, rest);)
      open += absl::EndsWith(here, local) && state == "01";
  }
  return open;
}

TEST(AccessTest, RevokingCutsConnectionsAndOldProfilesStayDead) {
  TestServer server = StartServer();
  server.Grant("bob", 0.5);
  const auto alice = server.Connect();
  const auto bob = server.Connect("bob");
  const Cost spent = Must(bob->Query(CountOf("a", 1))).receipt.cost;
  ASSERT_EQ(OpenConnections(server), 2);
  ASSERT_EQ(Privsqd(server, "revoke", {"bob"}).status, 0);
  EXPECT_EQ(OpenConnections(server), 1);
  Must(alice->Query(CountOf("a")));

  server.Grant("bob", 0.5);
  EXPECT_TRUE(Fails(bob->Query(CountOf("a", 1)), "revoked", StatusCode::kPermissionDenied));
  EXPECT_EQ(Must(server.Connect("bob")->Budget()).spent, spent);
  EXPECT_TRUE(Refuses(Privsqd(server, "revoke", {"carol"}), 2, "alice, bob"));
}

TEST(AccessTest, RenewingLeavesTheOldProfileWorking) {
  TestServer server = StartServer();
  const Profile old = Must(ReadProfile(server.profile()));
  ASSERT_EQ(Privsqd(server, "renew", {"alice", "--days", "5", "--out", server.profile()}).status,
            0);
  const Profile renewed = Must(ReadProfile(server.profile()));
  EXPECT_NE(renewed.key, old.key);
  EXPECT_EQ(renewed.server, server.address());
  for (const Profile& profile : {old, renewed})
    Must(RemoteOracle::Connect(profile, {.server = server.address()}));
  EXPECT_TRUE(absl::StrContains(Privsqd(server, "status").out, "privsqd renew"));
}

TEST(AccessTest, AnotherDirectorysCertificateGetsNoConnection) {
  const TestServer server = StartServer();
  const TestServer other = StartServer();
  Profile profile = Must(ReadProfile(other.profile()));
  profile.ca = Must(ReadProfile(server.profile())).ca;
  const ConnectOptions options{.server = server.address(),
                               .patience = std::chrono::milliseconds(0)};
  EXPECT_TRUE(absl::IsUnavailable(RemoteOracle::Connect(profile, options).status()));
  profile.key = profile.certificate = "";
  EXPECT_FALSE(RemoteOracle::Connect(profile, options).ok());
}

}  // namespace
}  // namespace privsq::testing
