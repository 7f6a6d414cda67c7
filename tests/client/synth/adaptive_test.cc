#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>

#include "client/oracle/counting_oracle.h"
#include "client/release/release_oracle.h"
#include "tests/client/synth/people.h"
#include "tests/support/vault_oracle/vault_oracle.h"

namespace privsq::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr int kRows = 20'000;

const Table& Source() {
  static const Table table = People(kRows);
  return table;
}

ReleaseResult Make(ReleaseRequest request, const Guarantee& guarantee = kAmple) {
  VaultOracle oracle(Source(), guarantee);
  if (request.spend.amount == 0) request.spend = Spend::Epsilon(2);
  const ReleaseResult result = Must(ReleaseAdaptive(oracle, request));
  EXPECT_EQ(result.cost, oracle.spent());
  return result;
}

const ReleaseResult& Usual() {
  static const ReleaseResult result = Make({});
  return result;
}

// 0 in the source, and 0.375 if the two columns are independent.
double Mismatch(const Release& release) {
  return Share(release, Parity({Col("job") == "none", Col("wage") == 0}));
}

std::vector<std::vector<int>> MeasuredSets(const Release& release) {
  std::vector<std::vector<int>> sets;
  const Json state = release.State();
  for (const Json& table : state["measurements"]) {
    sets.emplace_back();
    for (const Json& axis : table["axes"]) sets.back().push_back(axis[0]);
  }
  return sets;
}

TEST(AdaptiveTest, SpendsNearlyAllOfItsQuoteAndNoMore) {
  VaultOracle oracle(Source(), kAmple);
  const ReleaseResult quote =
      Must(ReleaseAdaptive(oracle, {.spend = Spend::Epsilon(2), .quote_only = true}));
  EXPECT_EQ(oracle.spent(), Cost());
  EXPECT_EQ(quote.release, nullptr);
  EXPECT_TRUE(Usual().cost.FitsIn(quote.cost));
  EXPECT_GT(Usual().cost.real_loss(), 0.97 * quote.cost.real_loss());
}

TEST(AdaptiveTest, KeepsRelationsSpikesAndMissingValues) {
  const Release& release = *Usual().release;
  EXPECT_NEAR(release.size(), kRows, 100);
  EXPECT_LT(Mismatch(release), 0.02);
  EXPECT_NEAR(Share(release, Col("wage") == 0), 0.25, 0.01);
  EXPECT_NEAR(Share(release, Col("height") == -99.9), 0.2, 0.015);
  EXPECT_NEAR(Share(release, IsNull(Col("age"))), 0.1, 0.01);
  EXPECT_NEAR(Share(release, Col("height") > 1.7 && Col("a<b")), 0.4, 0.03);
  EXPECT_LT(Share(release, Col("age") > 55 && Col("born") > *Date::FromIso("1985-01-01")), 0.01);
}

TEST(AdaptiveTest, LooseBoundsDoNotScatterValues) {
  const Release& release = *Usual().release;
  EXPECT_NEAR(Must(release.Answer({Sum(Clamp(Col("wage"), 0, 1e6))}))[0][0] / release.size(),
              33'750, 700);
  EXPECT_GT(Share(release, Between(Extract(DatePart::kYear, Col("born")), 1950, 2003)), 0.98);
  EXPECT_GT(Share(release, Between(Col("height"), 1.49, 1.91) || Col("height") < -99), 0.98);
}

TEST(AdaptiveTest, LeavesOutFreeTextAndKeepsTheOtherFields) {
  const std::vector<Field>& fields = Source().schema().fields;
  EXPECT_EQ(Usual().release->schema().fields, std::vector(fields.begin(), fields.end() - 1));
  EXPECT_THAT(Usual().notes, ::testing::ElementsAre(HasSubstr("\"remark\" is left out")));
}

TEST(AdaptiveTest, WorksOnAPureDataset) {
  const ReleaseResult result = Make({}, {.epsilon = 100});
  EXPECT_LE(result.cost.real_loss(), 2);
  EXPECT_LT(Mismatch(*result.release), 0.03);
}

TEST(AdaptiveTest, WorksWithOnlyQuery) {
  VaultOracle vault(Source(), kAmple);
  CountingOracle oracle(vault);
  const ReleaseResult result = Must(ReleaseAdaptive(oracle, {.spend = Spend::Epsilon(2)}));
  EXPECT_TRUE(vault.spent().FitsIn(Must(kAmple.CostOfEpsilon(2))));
  EXPECT_LT(Mismatch(*result.release), 0.03);
}

TEST(AdaptiveTest, RehearsesOnItsOwnRelease) {
  ReleaseOracle oracle(Usual().release);
  const ReleaseResult again =
      Must(ReleaseAdaptive(oracle, {.columns = {"job", "wage"}, .spend = Spend::Epsilon(1)}));
  EXPECT_EQ(again.cost, Cost());
  EXPECT_LT(Mismatch(*again.release), 0.03);
}

TEST(AdaptiveTest, MeasuresOnlyPartsOfTheWorkload) {
  const std::vector<std::string> columns = {"job", "wage", "age", "a<b"};
  for (const auto& set : MeasuredSets(*Make({.columns = columns, .way = 1}).release)) {
    EXPECT_EQ(set.size(), 1);
  }
  for (const auto& set :
       MeasuredSets(*Make({.columns = columns, .way = 2, .target = "age"}).release)) {
    if (set.size() > 1) {
      EXPECT_THAT(set, Contains(2));
    }
  }
  const auto listed = Make({.columns = columns, .tables = {{{"wage", "job"}, 3}, {{"age"}}}});
  for (const auto& set : MeasuredSets(*listed.release)) {
    EXPECT_TRUE(set.size() == 1 || set == std::vector({0, 1}));
  }
  EXPECT_LT(Mismatch(*listed.release), 0.02);
}

TEST(AdaptiveTest, AToleranceBoundsTheNoiseOfEveryTable) {
  const ReleaseResult result =
      Make({.columns = {"job", "wage", "age"}, .spend = Spend::Tolerance(0.02)});
  const Json state = result.release->State();
  for (const Json& table : state["measurements"]) {
    EXPECT_LT(4 * table["noise"].get<double>(), 0.02 * kRows);
  }
}

TEST(AdaptiveTest, BadRequestsCostNothing) {
  VaultOracle oracle(Source(), kAmple);
  const auto fails = [&](ReleaseRequest request, absl::string_view words) {
    if (request.spend.amount == 0) request.spend = Spend::Epsilon(1);
    return Fails(ReleaseAdaptive(oracle, request), words);
  };
  EXPECT_TRUE(fails({.columns = {"remark"}}, "free text"));
  EXPECT_TRUE(fails({.columns = {"age", "age"}}, "twice"));
  EXPECT_TRUE(fails({.way = 0}, "at least 1"));
  EXPECT_TRUE(fails({.columns = {"age"}, .target = "job"}, "not among the released"));
  EXPECT_TRUE(fails({.target = "job", .tables = {{{"age"}}}}, "not both"));
  EXPECT_TRUE(fails({.tables = {{{"age"}, std::nan("")}}}, "weight"));
  EXPECT_TRUE(fails({.spend = Spend::Rho(1e-11)}, "too small"));
  EXPECT_TRUE(fails({.memory_bytes = 1000}, "memory"));
  EXPECT_EQ(oracle.spent(), Cost());
}

TEST(AdaptiveTest, TinyTablesGiveValidRowsAndAWarning) {
  for (const int rows : {0, 1, 6}) {
    for (const double delta : {0.0, 1e-9}) {
      VaultOracle oracle(People(rows), {.epsilon = 10, .delta = delta}, rows + 1);
      const ReleaseResult result = Must(ReleaseAdaptive(oracle, {.spend = Spend::Epsilon(1)}));
      EXPECT_THAT(result.notes, Contains(HasSubstr("too small to be of use")));
      EXPECT_EQ(Must(result.release->Sample(100, 1)).rows(), 100);  // A Table checks its cells.
    }
  }
}

TEST(AdaptiveTest, ASavedReleaseDrawsTheSameRows) {
  const Release& release = *Usual().release;
  const auto loaded = Must(LoadAdaptiveRelease(Must(ParseJson(DumpJson(release.State())))));
  const Table before = Must(release.Sample(500, 7)), after = Must(loaded->Sample(500, 7));
  for (int column = 0; column < release.schema().fields.size(); ++column) {
    EXPECT_EQ(before.Read(column, 0, 500).ranks, after.Read(column, 0, 500).ranks);
  }
  EXPECT_NE(before.Read(1, 0, 500).ranks, Must(loaded->Sample(500, 8)).Read(1, 0, 500).ranks);
  EXPECT_EQ(Must(loaded->Sample(0, 1)).rows(), 0);
}

TEST(AdaptiveTest, ADamagedReleaseIsRefused) {
  const std::map<std::string, Json> damages = {
      {"/rows", -1},
      {"/columns/0/order/0", 9},
      {"/columns/1/bins/0/0/0", -5},
      {"/columns/2/levels/0/1", 500},
      {"/factors/0/axes/0/1", 7},
      {"/factors/0/logs", {1}},
      {"/factors/0/logs/0", 1e30},
      {"/measurements/0", "text"},
  };
  for (const auto& [place, value] : damages) {
    Json state = Usual().release->State();
    state[Json::json_pointer(place)] = value;
    EXPECT_TRUE(Fails(LoadAdaptiveRelease(state), "damaged")) << place;
  }
}

TEST(AdaptiveTest, TheReportKeepsNamesAsText) {
  const Release& release = *Usual().release;
  const std::string page = Must(AdaptiveReport(release, Must(release.Sample(1000, 1))));
  EXPECT_THAT(page, HasSubstr("of the 21 pairs of columns were measured"));
  EXPECT_THAT(page, HasSubstr("&lt;clerk&gt;"));
  EXPECT_THAT(page, Not(HasSubstr("<clerk>")));
  EXPECT_THAT(page, Not(HasSubstr("a<b")));
}

}  // namespace
}  // namespace privsq::testing
