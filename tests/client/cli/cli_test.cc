// The real `privsq` against the real `privsqd`.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "common/model/files.h"
#include "common/model/json.h"
#include "tests/support/server/test_server.h"
#include "tests/support/status.h"

namespace privsq {
namespace {

using ::testing::HasSubstr;
using testing::Must;
using ::testing::Not;
using testing::Outcome;

class CliTest : public ::testing::Test {
 protected:
  void Serve(const std::string& epsilon = "20", const std::string& delta = "1e-9") {
    std::string csv = "age,sex,weight,cost,admitted\n";
    for (int i = 0; i < 6000; ++i) {
      absl::StrAppend(&csv, 30 + i % 20, i % 3 == 0 ? ",Female," : ",Male,",
                      i % 4 == 0 ? "NaN" : "65", ",", i,
                      i % 2 == 0 ? ",2021-03-01\n" : ",2022-03-01\n");
    }
    Must(WriteFile(files_ / "people.csv", csv));
    Must(WriteFile(files_ / "schema.json", R"({"fields": [
      {"name": "age", "type": "integer", "constraints": {"required": true, "minimum": 0, "maximum": 99}},
      {"name": "sex", "constraints": {"required": true, "enum": ["Female", "Male", "\u001b[2J"]}},
      {"name": "weight", "type": "number", "constraints": {"minimum": 0, "maximum": 99}},
      {"name": "cost", "type": "integer"},
      {"name": "admitted", "type": "date", "constraints": {"required": true, "minimum": "2021-01-01", "maximum": "2023-12-31"}}]})"));
    data_ = {"--data",    files_ / "people.csv",
             "--schema",  files_ / "schema.json",
             "--epsilon", epsilon,
             "--delta",   delta,
             "--no-draft"};
    server_.emplace(data_);
  }

  Outcome Privsq(std::vector<std::string> arguments) {
    return server_->Privsq(std::move(arguments));
  }

  Json Report(std::vector<std::string> arguments) {
    arguments.emplace_back("--json");
    const Outcome outcome = Privsq(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return Must(ParseJson(outcome.out));
  }

  // With intervals that all but always hold.
  Json Query(const std::string& sql, const std::string& flag = "--epsilon",
             const std::string& amount = "1") {
    return Report({"query", sql, flag, amount, "--confidence", "0.9999999"});
  }

  double Spent() { return Report({"budget"})["spent"]["epsilon"]; }

  testing::TempDir files_;
  std::vector<std::string> data_;
  std::optional<testing::TestServer> server_;
};

MATCHER_P(Covers, truth, "") { return arg["low"] <= truth && truth <= arg["high"]; }

TEST_F(CliTest, AnswersAQueryAndAnswersItAgainForFree) {
  Serve();
  const std::string sql = "SELECT sex, COUNT(*) AS n, AVG(age) FROM people GROUP BY sex";
  Json first = Query(sql, "--tolerance", "0.01");
  Json& female = first["tables"][0][0];
  EXPECT_EQ(female["sex"], "Female");
  EXPECT_THAT(female["n"], Covers(2000));
  EXPECT_LE(female["n"]["high"].get<int>() - female["n"]["low"].get<int>(), 120);
  EXPECT_THAT(female["avg"], Covers(39.5));
  EXPECT_GT(first["cost"]["rho"], 0);
  EXPECT_EQ(Report({"budget"})["spent"], first["cost"]);
  EXPECT_EQ(Report({"budget"})["remaining"], first["remaining"]);

  Json again = Query(sql, "--tolerance", "0.01");
  EXPECT_EQ(again["tables"], first["tables"]);
  EXPECT_EQ(again["cost"]["rho"], 0);
  EXPECT_EQ(Report({"history"})["history"].size(), 1);
  EXPECT_GT(Report({"query", sql, "--tolerance", "0.01", "--confidence", "0.9999999",
                    "--fresh"})["cost"]["rho"],
            0);
  EXPECT_EQ(Report({"history", "--limit", "1"})["history"].size(), 1);
}

TEST_F(CliTest, ARequestIdNamesOneRequest) {
  Serve();
  const auto ask = [&](const char* sql) {
    return Privsq({"query", sql, "--margin", "50", "--request-id", "mine"});
  };
  EXPECT_EQ(ask("SELECT COUNT(*) WHERE age > 40").status, 0);
  EXPECT_THAT(ask("SELECT COUNT(*) WHERE age > 40").out, HasSubstr("Cost: nothing"));
  EXPECT_EQ(ask("SELECT COUNT(*) WHERE age > 41").status, 2);
}

TEST_F(CliTest, ExitStatusSaysWhoIsAtFaultAndRefusalsAreFree) {
  Serve("1");
  const std::string count = "SELECT COUNT(*) FROM people WHERE age > 40";
  for (const auto& [arguments, words] :
       std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"query", count}, "--tolerance, --epsilon or --rho"},
           {{"query", count, "--epsilon", "1", "--rho", "1"}, "just one"},
           {{"query", count, "--tolerance", "nan"}, "tolerance"},
           {{"query", count, "--tolerance", "much"}, "--tolerance"},
           {{"query", "SELECT SUM(cost) FROM people", "--epsilon", "0.1"}, "does not bound"},
           {{"query", "SELECT COUNT(*) FROM adult", "--epsilon", "0.1"},
            "the dataset is \"people\""},
           {{"query", "SELECT AVG(age)", "--margin", "1"}, "counts and sums"},
           {{"query", "--file", files_ / "absent.sql", "--epsilon", "0.1"}, "absent.sql"},
           {{"cdf", "sex", "--epsilon", "0.1"}, "no order"},
           {{"describe", "--columns", "agee", "--epsilon", "0.1"}, "no column"}}) {
    const Outcome outcome = Privsq(arguments);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
  EXPECT_EQ(Privsq({"query", count, "--epsilon", "5"}).status, 3);
  Json quote = Report({"query", count, "--epsilon", "5", "--quote"});
  EXPECT_EQ(quote["affordable"], false);
  EXPECT_TRUE(quote["tables"].empty());
  EXPECT_EQ(Spent(), 0);
  server_->Stop();
  EXPECT_EQ(Privsq({"budget"}).status, 1);
}

TEST_F(CliTest, APureDatasetHasNoRhoAndTwentySumsCostOne) {
  Serve("3", "0");
  Must(
      WriteFile(files_ / "batch.sql",
                absl::StrJoin(std::vector<std::string>(20, "SELECT SUM(age) FROM people"), ";\n")));
  Json report = Report({"query", "--file", files_ / "batch.sql", "--epsilon", "1"});
  EXPECT_EQ(report["cost"], Json({{"epsilon", 1}}));
  ASSERT_EQ(report["tables"].size(), 20);
  EXPECT_EQ(report["tables"][0], report["tables"][19]);  // Averaging them gains nothing.
}

TEST_F(CliTest, DatesAreGroupedAndAveraged) {
  Serve();
  Json tables = Query(
      "SELECT EXTRACT(YEAR FROM admitted) AS year, COUNT(*) FROM people GROUP BY 1; SELECT "
      "AVG(admitted) FROM people")["tables"];
  ASSERT_EQ(tables[0].size(), 3);
  EXPECT_EQ(tables[0][2]["year"], 2023);
  EXPECT_THAT(tables[0][1]["count"], Covers(3000));
  EXPECT_THAT(tables[1][0]["avg"], Covers("2021-08-31"));
  EXPECT_GT(tables[1][0]["avg"]["low"], "2021-07-01");
}

TEST_F(CliTest, NanIsMissingInBins) {
  Serve();
  Json rows =
      Query("SELECT FLOOR(weight / 50) AS bin, COUNT(*) FROM people GROUP BY bin")["tables"][0];
  ASSERT_EQ(rows.size(), 3);
  EXPECT_TRUE(rows[2]["bin"].is_null());
  for (int i = 0; i < 3; ++i) {
    EXPECT_THAT(rows[i]["count"], Covers(std::array{0, 4500, 1500}[i]));
    EXPECT_LT(rows[i]["count"]["low"], rows[i]["count"]["high"]);
  }
}

TEST_F(CliTest, CdfDescribeAndSchemaPrintJson) {
  Serve();
  Json cdf =
      Report({"cdf", "age", "--tolerance", "0.05", "--confidence", "0.9999999"})["tables"][0];
  ASSERT_EQ(cdf.size(), 100);
  EXPECT_EQ(cdf[39]["age"], 39);
  EXPECT_THAT(cdf[39]["share"], Covers(0.5));
  EXPECT_EQ(Report({"describe", "--epsilon", "1"})["tables"][0][4]["column"], "admitted");
  EXPECT_EQ(Must(SchemaFromJson(Report({"schema"}))), server_->Connect()->dataset().schema);
}

TEST_F(CliTest, PeopleGetTablesBarsAndNoControlCharacters) {
  Serve();
  const Outcome query =
      Privsq({"query", "SELECT sex, COUNT(*) FROM people GROUP BY sex", "--epsilon", "1"});
  for (const char* words : {"95% interval", "████", "% of your budget"})
    EXPECT_THAT(query.out, HasSubstr(words));
  Privsq({"query", "SELECT COUNT(*) WHERE sex = '\x1b[2J'", "--epsilon", "1"});
  for (const std::string& out : {query.out, Privsq({"schema"}).out, Privsq({"history"}).out}) {
    EXPECT_THAT(out, HasSubstr("[2J"));
    EXPECT_THAT(out, Not(HasSubstr("\x1b")));
  }
  EXPECT_THAT(Privsq({"query", "SELECT COUNT(*) AS n", "--epsilon", "1", "--csv"}).out,
              ::testing::StartsWith("n,n_low,n_high\n"));
}

TEST_F(CliTest, FromChoosesAmongSeveralDatasets) {
  Serve();
  std::vector<std::string> add = {"privsqd", "add", server_->directory(), "--name", "more-people"};
  add.insert(add.end(), data_.begin(), data_.end());
  ASSERT_EQ(testing::RunProgram(add).status, 0);
  const Outcome granted =
      testing::RunProgram({"privsqd", "grant", server_->directory(), "alice", "--dataset",
                           "more-people", "--share", "1", "--out", server_->profile()});
  ASSERT_EQ(granted.status, 0) << granted.err;
  Query("SELECT COUNT(*) FROM more_people WHERE age > 40");
  EXPECT_THAT(Privsq({"budget"}).err, HasSubstr("--dataset"));
  EXPECT_EQ(Report({"budget", "--dataset", "people"})["spent"]["rho"], 0);
  EXPECT_GT(Report({"budget", "--dataset", "more-people"})["spent"]["rho"], 0);
}

}  // namespace
}  // namespace privsq
