// Releases through the real server and the real command.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "client/oracle/job.h"
#include "common/model/files.h"
#include "tests/client/synth/people.h"
#include "tests/support/server/test_server.h"

namespace privsq::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(ReleaseServerTest, AnInterruptedRunResumesAndPaysOnce) {
  TestServer server(People(5000), kAmple);
  const Cost before = Must(Remaining(*server.Connect()));
  ReleaseRequest request = {.spend = Spend::Epsilon(2), .run_id = "run"};
  request.progress = [](double done, absl::string_view) {
    return done > 0.5 ? absl::CancelledError("stop") : absl::OkStatus();
  };
  EXPECT_TRUE(absl::IsCancelled(ReleaseAdaptive(*server.Connect(), request).status()));
  server.Stop();
  server.Start();

  request.progress = {};
  const ReleaseResult result = Must(ReleaseAdaptive(*server.Connect(), request));
  EXPECT_TRUE(result.cost.FitsIn(Must(kAmple.CostOfEpsilon(2))));
  EXPECT_EQ(before - Must(Remaining(*server.Connect())), result.cost);
  // So a run whose output could not be written loses nothing either.
  const ReleaseResult again = Must(ReleaseAdaptive(*server.Connect(), request));
  EXPECT_EQ(again.release->State()["factors"], result.release->State()["factors"]);
  EXPECT_EQ(before - Must(Remaining(*server.Connect())), result.cost);
}

TEST(ReleaseServerTest, TheCommandWritesRowsThatItsSavedReleaseDrawsAgain) {
  const TestServer server(People(5000), kAmple);
  const TempDir files;
  const Outcome made =
      server.Privsq({"release", "--epsilon", "2", "--columns", "wage,job", "--out",
                     files / "rows.csv", "--save", files / "saved.json", "--json"});
  ASSERT_EQ(made.status, 0) << made.err;
  EXPECT_LE(Must(ParseJson(made.out))["cost"]["epsilon"].get<double>(), 2.001);
  EXPECT_FALSE(std::filesystem::exists(files / "rows.csv.resume"));
  const std::string rows = Must(ReadFile(files / "rows.csv"));
  EXPECT_THAT(rows, StartsWith("wage,job\n"));
  EXPECT_EQ(server.Privsq({"sample", files / "saved.json", "--out", files / "again.csv"}).status,
            0);
  EXPECT_TRUE(Must(ReadFile(files / "again.csv")) == rows);
}

TEST(ReleaseServerTest, TheCommandRefusesBeforeItSpends) {
  const TestServer server(People(100), {.epsilon = 1, .delta = 1e-9});
  const TempDir files;
  const Cost before = Must(Remaining(*server.Connect()));
  EXPECT_THAT(server.Privsq({"release", "--epsilon", "0.5"}).err, HasSubstr("--out"));
  EXPECT_EQ(server.Privsq({"release", "--epsilon", "0.5", "--out", files / "no/a.csv"}).status, 2);
  EXPECT_EQ(server.Privsq({"release", "--epsilon", "5", "--out", files / "a.csv"}).status, 3);
  EXPECT_EQ(server.Privsq({"release", "--epsilon", "5", "--quote"}).status, 0);
  EXPECT_TRUE(std::filesystem::is_empty(files.path()));
  EXPECT_EQ(Must(Remaining(*server.Connect())), before);
}

}  // namespace
}  // namespace privsq::testing
