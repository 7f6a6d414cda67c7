// Learners and releases through a real server, with real noise.

#include <bit>

#include "client/catalog/saved_release.h"
#include "client/learn/learn.h"
#include "client/oracle/counting_oracle.h"
#include "client/oracle/job.h"
#include "client/release/methods.h"
#include "client/release/release_oracle.h"
#include "common/load/csv_writer.h"
#include "common/load/load.h"
#include "common/model/files.h"
#include "nlohmann/json.hpp"
#include "tests/client/learn/bit_tables.h"
#include "tests/support/server/test_server.h"

namespace privsq::testing {
namespace {

constexpr Guarantee kCap = {.epsilon = 10, .delta = 1e-9};

bool PlantedConjunction(uint64_t x) { return (x & 0x8084) == 0x8004; }

std::optional<Table> SharedTable(const std::string& data, const std::string& schema) {
  const auto path = SharedData(data);
  if (!path) return std::nullopt;
  return Must(LoadFile({.file = *path,
                        .schema = Must(ParseSchema(Must(ReadFile(*SharedData(schema)))))}))
      .table;
}

TEST(ThroughServer, RecoversPlantedRulesUnderLabelNoise) {
  for (const Guarantee& cap : {kCap, Guarantee{.epsilon = 10}}) {
    const TestServer server(Planted(20, 100'000, 0.1, PlantedConjunction), cap);
    const auto oracle = server.Connect();
    for (const char* method : {"pruned", "noise-tolerant"}) {
      const LearnResult result = Must(Learn(*oracle, {.learner = "conjunction",
                                                      .label = Col("y"),
                                                      .spend = Spend::Epsilon(1),
                                                      .method = method}));
      EXPECT_EQ(result.model->rule, "x2 = true AND x7 = false AND x15 = true");
      EXPECT_LE(cap.EpsilonOf(result.cost), 1);
    }
  }
  const TestServer server(
      Planted(20, 100'000, 0.1, [](uint64_t x) { return std::popcount(x & 0x8084) % 2 == 1; }),
      kCap);
  const auto oracle = server.Connect();
  CountingOracle query_only(*oracle);
  for (Oracle* used : std::initializer_list<Oracle*>{oracle.get(), &query_only}) {
    const LearnResult result =
        Must(Learn(*used, {.learner = "parity", .label = Col("y"), .spend = Spend::Epsilon(1)}));
    EXPECT_EQ(result.model->rule, "parity(x2 = true, x7 = true, x15 = true)");
  }
}

TEST(ThroughServer, AnAdaptiveReleaseFeedsReleaseToLearn) {
  const TestServer server(Planted(20, 100'000, 0.1, PlantedConjunction), kCap);
  const LearnResult result =
      Must(Learn(*server.Connect(), {.learner = "conjunction",
                                     .label = Col("y"),
                                     .features = {"x0", "x2", "x7", "x9", "x15"},
                                     .spend = Spend::Epsilon(1),
                                     .method = "from-synthetic"}));
  EXPECT_EQ(result.model->rule, "x2 = true AND x7 = false AND x15 = true");
  EXPECT_LE(kCap.EpsilonOf(result.cost), 1);
}

TEST(ThroughServer, AQuoteIsFreeAndBoundsTheCharge) {
  const TestServer server(Planted(34, 50'000, 0.1, PlantedConjunction),
                          {.epsilon = 1000, .delta = 1e-9});
  const auto oracle = server.Connect();
  const auto check = [&](auto request, auto run) {
    const Cost before = Must(Remaining(*oracle));
    request.quote_only = true;
    const Cost quote = Must(run(*oracle, request)).cost;
    EXPECT_EQ(Must(Remaining(*oracle)), before);
    request.quote_only = false;
    const auto result = Must(run(*oracle, request));
    EXPECT_GT(result.cost.loss, 0);
    EXPECT_TRUE(result.cost.FitsIn(quote));
    EXPECT_EQ(Must(Remaining(*oracle)), before - result.cost);
    return result;
  };
  for (const char* learner : {"conjunction", "disjunction", "parity", "stump", "decision-list"}) {
    SCOPED_TRACE(learner);
    check(LearnRequest{.learner = learner, .label = Col("y"), .spend = Spend::Tolerance(0.01)},
          Learn);
    const LearnResult result =
        check(LearnRequest{.learner = learner, .label = Col("y"), .alpha = 0.05}, Learn);
    // A decision list reports its whole error, which the noisy labels keep above alpha.
    EXPECT_LE(*result.model->excess_error,
              result.model->learner == "decision-list" ? 0.3 : 0.05 + 1e-9);
  }
  for (const char* method : {"mw", "mwem", "from-learner"}) {
    SCOPED_TRACE(method);
    check(
        ReleaseRequest{
            .method = method, .columns = {"x2", "x7", "x15", "y"}, .spend = Spend::Tolerance(0.02)},
        MakeRelease);
  }
  const Cost before = Must(Remaining(*oracle));
  EXPECT_TRUE(
      Fails(MakeRelease(*oracle, {.method = "mw", .spend = Spend::Epsilon(1)}), "`adaptive`"));
  EXPECT_TRUE(
      Fails(Learn(*oracle,
                  {.learner = "parity", .label = Col("y"), .spend = Spend::Epsilon(1), .width = 9}),
            "smaller width"));
  EXPECT_TRUE(IsNotEnoughBudget(
      Learn(*oracle, {.learner = "stump", .label = Col("y"), .spend = Spend::Epsilon(2000)})
          .status()));
  EXPECT_EQ(Must(Remaining(*oracle)), before);
}

TEST(ThroughServer, ComesCloseToTheBestRuleOnAdult) {
  const std::optional<Table> table = SharedTable("adult.data", "adult.schema.json");
  if (!table) GTEST_SKIP() << "adult.data is not in ../shared/data";
  const TestServer server(*table, kCap);
  const Expr label = Col("income") == ">50K";
  const LearnResult result = Must(Learn(
      *server.Connect(), {.learner = "conjunction", .label = label, .spend = Spend::Epsilon(1)}));
  TableOracle exact(*table);
  // The benchmark finds the best, 0.1791, by brute force.
  EXPECT_LT(LeastError(exact, result.model->outputs, label), 0.1791 + 0.02);
}

TEST(ThroughServer, ReleasesTenColumnsOfNltcsFromALearner) {
  const std::optional<Table> table = SharedTable("nltcs.csv", "nltcs.schema.json");
  if (!table) GTEST_SKIP() << "nltcs.csv is not in ../shared/data";
  const TestServer server(*table, kCap);
  ReleaseRequest request{.method = "from-learner", .spend = Spend::Epsilon(3)};
  std::vector<Statistic> tables;
  for (int i = 0; i < 10; ++i) {
    request.columns.push_back(table->schema().fields[i].name);
    for (int j = 0; j < i; ++j) {
      for (int k = 0; k < j; ++k)
        tables.push_back(Count()
                             .By(Col(request.columns[i]))
                             .By(Col(request.columns[j]))
                             .By(Col(request.columns[k])));
    }
  }
  const ReleaseResult result = Must(MakeRelease(*server.Connect(), request));
  ReleaseOracle saved(Must(ReleaseFromText(ReleaseToText(*result.release))));
  const QueryRequest query{tables, Spend::Tolerance(1), true};
  const QueryReply truth = Must(TableOracle(*table).Query(query));
  const QueryReply made = Must(saved.Query(query));
  for (size_t i = 0; i < tables.size() * 8; ++i)
    EXPECT_NEAR(made.answers[i / 8].values[i % 8], truth.answers[i / 8].values[i % 8], 0.05);
}

TEST(ThroughServer, SixRowsGiveValidValuesAndAWarning) {
  const TestServer server(Clustered(1, 6, 1), kCap);
  const auto oracle = server.Connect();
  for (const char* method : {"mw", "mwem", "from-learner"}) {
    const ReleaseResult result =
        Must(MakeRelease(*oracle, {.method = method, .spend = Spend::Epsilon(1)}));
    EXPECT_TRUE(absl::StrContains(result.notes.back(), "too small")) << method;
    TableOracle sample(Must(result.release->Sample(100, 1)));
    EXPECT_EQ(SharesOf(sample, {!IsNull(Bit(0)) && !IsNull(Col("y"))})[0], 1);
  }
  for (const char* learner : {"conjunction", "decision-list"}) {
    const LearnResult result =
        Must(Learn(*oracle, {.learner = learner, .label = Col("y"), .spend = Spend::Epsilon(1)}));
    EXPECT_TRUE(absl::StrContains(result.notes.back(), "too small")) << learner;
  }
}

TEST(ThroughServer, AnInterruptedReleaseResumesAndPaysOnce) {
  const TestServer server(Clustered(6, 20'000, 1), kCap);
  const Cost before = Must(Remaining(*server.Connect()));
  ReleaseRequest request{.method = "mwem", .spend = Spend::Epsilon(1), .run_id = "run"};
  request.progress = [](double done, absl::string_view) {
    return done > 0.5 ? absl::CancelledError() : absl::OkStatus();
  };
  EXPECT_TRUE(absl::IsCancelled(MakeRelease(*server.Connect(), request).status()));
  request.progress = nullptr;
  Must(MakeRelease(*server.Connect(), request));
  EXPECT_LE(kCap.EpsilonOf(before - Must(Remaining(*server.Connect()))), 1);
}

TEST(ThroughServer, CommandsLearnPredictAndEvaluate) {
  const Table table = Planted(16, 20'000, 0.1, PlantedConjunction);
  const TestServer server(table, kCap);
  const TempDir files;
  const std::string model = files / "model.json";
  const auto learn = [&](const std::string& out) {
    return server.Privsq(
        {"learn", "conjunction", "--label", "y", "--where", "x0", "--epsilon", "1", "--out", out});
  };
  const Cost before = Must(Remaining(*server.Connect()));
  EXPECT_EQ(learn(files / "absent" / "model.json").status, 2);
  EXPECT_EQ(Must(Remaining(*server.Connect())), before);
  EXPECT_TRUE(absl::StrContains(learn(model).out, "x2 = true AND x7 = false AND x15 = true"));
  EXPECT_TRUE(absl::StrContains(server.Privsq({"model", model}).out, "where x0"));

  Must(WriteFile(files / "rows.csv", "x15,x7,x2,x0\n1,0,1,1\n1,1,1,1\n"));
  EXPECT_EQ(server.Privsq({"predict", model, files / "rows.csv"}).out,
            "prediction,probability\n1,1\n0,0\n");

  const Outcome scored = server.Privsq({"evaluate", model, "--tolerance", "0.005", "--json"});
  const Json row = Must(ParseJson(scored.out))["tables"][0][0];
  EXPECT_NEAR(row["accuracy"]["value"].get<double>(), 0.9, 0.03);
  EXPECT_NEAR(row["auc"]["value"].get<double>(), 0.77, 0.06);
  EXPECT_NEAR(row["rows"]["value"].get<double>(), 10'000, 500);
}

}  // namespace
}  // namespace privsq::testing
