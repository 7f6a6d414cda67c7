// Intervals from the real server, on real tables, against the files' own answers.
#include <gtest/gtest.h>

#include <iostream>

#include "absl/strings/str_split.h"
#include "common/load/load.h"
#include "common/model/files.h"
#include "common/model/json.h"
#include "common/scan/scan.h"
#include "tests/support/server/test_server.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

constexpr int kRequests = 1000;

constexpr char kPumsSchema[] = R"({"fields": [
  {"name": "age", "type": "integer", "constraints": {"minimum": 18, "maximum": 95}},
  {"name": "sex", "type": "integer", "constraints": {"minimum": 0, "maximum": 1}},
  {"name": "race", "type": "integer", "constraints": {"minimum": 1, "maximum": 6}},
  {"name": "income", "type": "number", "constraints": {"minimum": 0, "maximum": 500000}}]})";

// Requests that reach every strategy, on columns that both tables have.
std::vector<QueryRequest> Requests(const Expr& amount, double tolerance) {
  const Expr age = Col("age");
  const Statistic by_sex = Count().By(Col("sex"));
  std::vector<Statistic> prefixes;
  std::vector<Statistic> decades;
  std::vector<Statistic> overlapping;
  for (int i = 0; i < 60; ++i) prefixes.push_back(Count().Where(age <= 20 + i));
  for (int i = 2; i < 9; ++i) {
    decades.push_back(Sum(amount).Where(age >= 10 * i && age < 10 * i + 10));
    overlapping.push_back(Count().Where(age > 10 * i || amount > 7 * i));
  }
  const Spend spend = Spend::Tolerance(tolerance);
  return {
      {{Count().Where(age > 40)}, spend},
      {{by_sex, Sum(age - 50).By(Col("sex"))}, spend},
      {{by_sex.By(Col("race")), by_sex, Count().By(Col("race")), Count()}, spend},
      {prefixes, spend},
      {decades, spend},
      {overlapping, spend},
      {overlapping, spend, /*as_shares=*/true},
      {{by_sex.Where(age < 30), Sum(amount)}, Spend::Epsilon(0.05)},
  };
}

// `kept` has the rows that the server keeps of the file that `flags` name.
void CheckCoverage(const std::filesystem::path& kept, const std::filesystem::path& schema,
                   std::vector<std::string> flags, bool pure,
                   const std::vector<QueryRequest>& requests) {
  const bool has_header = flags[0] != "--no-header";
  const Table table = Must(LoadFile({.file = kept,
                                     .options = {.header = has_header},
                                     .schema = Must(ParseSchema(Must(ReadFile(schema))))}))
                          .table;
  flags.insert(flags.end(), {"--schema", schema, "--epsilon", pure ? "1000" : "100", "--delta",
                             pure ? "0" : "1e-9"});
  const TestServer server(flags);
  const std::unique_ptr<RemoteOracle> oracle = server.Connect();

  int held = 0;
  for (const QueryRequest& request : requests) {
    Program program(table.schema());
    const std::vector<Tally> tallies = Must(program.AddStatistics(request.statistics));
    const auto sums = Scan(table, program, tallies);
    for (size_t run = 0; run < kRequests / requests.size(); ++run) {
      const QueryReply reply = Must(oracle->Query(request));
      bool all_hold = true;
      for (size_t i = 0; i < sums.size(); ++i) {
        const double unit = tallies[i].grid.unit / (request.as_shares ? table.rows() : 1);
        const Answer& answer = reply.answers.at(i);
        for (size_t cell = 0; cell < sums[i].size(); ++cell) {
          all_hold &= std::abs(answer.values.at(cell) - sums[i][cell] * unit) <= answer.margin;
        }
      }
      held += all_hold;
    }
  }
  std::cout << held << " of " << kRequests << " requests held every interval\n";
  // About 962 are expected. By chance, fewer than one run in a million falls outside.
  EXPECT_GE(held, 920);
  EXPECT_LE(held, 993);
}

class CoverageTest : public ::testing::TestWithParam<bool> {};

TEST_P(CoverageTest, Adult) {
  const auto data = SharedData("adult.data");
  const auto schema = SharedData("adult.schema.json");
  if (!data || !schema) GTEST_SKIP() << "adult.data is not in ../shared/data";
  CheckCoverage(*data, *schema, {"--no-header", "--data", *data}, GetParam(),
                Requests(Col("hours-per-week"), 0.01));
}

TEST_P(CoverageTest, PumsWithFourRowsAPerson) {
  const auto data = SharedData("pums-persons.csv");
  if (!data) GTEST_SKIP() << "pums-persons.csv is not in ../shared/data";
  const TempDir files;
  Must(WriteFile(files / "schema.json", kPumsSchema));
  // The server leaves out rows that name no person, in the last column.
  std::string people;
  for (const absl::string_view line : absl::StrSplit(Must(ReadFile(*data)), '\n')) {
    if (!line.empty() && line.back() != ',') absl::StrAppend(&people, line, "\n");
  }
  Must(WriteFile(files / "people.csv", people));
  CheckCoverage(files / "people.csv", files / "schema.json",
                {"--data", *data, "--person", "pid", "--max-rows", "4"}, GetParam(),
                Requests(Col("income") / 1000, 0.1));
}

INSTANTIATE_TEST_SUITE_P(Budgets, CoverageTest, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "Pure" : "Zcdp"; });

}  // namespace
}  // namespace privsq::testing
