#include "server/draft/ingest.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "common/load/csv_writer.h"
#include "common/model/files.h"
#include "common/model/json.h"
#include "nlohmann/json.hpp"
#include "tests/support/paths.h"
#include "tests/support/seeded_random.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

using ::testing::ElementsAre;

constexpr Guarantee kGuarantee = {3, 1e-9};

class IngestTest : public ::testing::Test {
 protected:
  absl::StatusOr<Ingested> Run(const std::filesystem::path& file, IngestRequest request = {}) {
    request.file = file;
    if (request.guarantee.epsilon == 0) request.guarantee = kGuarantee;
    request.charge = [this](const Cost& cost) {
      charges_.push_back(cost);
      return charge_status_;
    };
    return Ingest(request, random_);
  }

  absl::StatusOr<Ingested> RunText(absl::string_view text, const IngestRequest& request = {}) {
    Must(WriteFile(folder_ / "data.csv", text));
    return Run(folder_ / "data.csv", request);
  }

  static std::string Survey(int rows = 20000) {
    std::string text = "id,even,sex,code,year,pay,when,ok,zip,gain\n";
    for (int i = 0; i < rows; ++i) {
      absl::StrAppend(&text, "p", i, ",", i % 2001 / 100.0, ",",
                      i % 9 == 0 ? "MALE"
                      : i % 2    ? "Male"
                                 : "Female",
                      ",", 1 + i % 3, ",", 2018 + i % 3, ",", i % 3 ? "N" : absl::StrCat(i - 5000),
                      ",", 2021 + i % 2, "-03-04,", i % 4 ? "no" : "yes", ",0", 2134 + i % 2, ",",
                      i % 20 ? 0 : 5000 + i % 3000, "\n");
    }
    return text;
  }

  TempDir folder_;
  SeededRandom random_;
  std::vector<Cost> charges_;
  absl::Status charge_status_;
};

TEST_F(IngestTest, DraftsEachKindOfColumn) {
  const Ingested ingested = Must(RunText(Survey()));
  EXPECT_THAT(charges_, ElementsAre(kGuarantee.Cap().Share(0.05)));
  EXPECT_EQ(ingested.draft_cost, charges_[0]);
  const std::vector<Field>& fields = ingested.table.schema().fields;
  EXPECT_TRUE(fields[0].open());
  // Bounds that cut into an even spread would bias its mean.
  EXPECT_EQ(fields[1].type, Type::kNumber);
  EXPECT_LE(fields[1].minimum, Value(0.0));
  EXPECT_GE(fields[1].maximum, Value(20.0));
  EXPECT_THAT(fields[2].levels, ElementsAre(Value("Female"), Value("Male")));
  EXPECT_LE(fields[3].highest_rank() - fields[3].lowest_rank(), 15);
  EXPECT_THAT(fields[4].levels, ElementsAre(Value(2018), Value(2019), Value(2020)));
  EXPECT_EQ(fields[5].type, Type::kInteger);
  EXPECT_LE(fields[5].minimum, Value(-4096));
  EXPECT_EQ(fields[6].type, Type::kDate);
  EXPECT_GE(fields[6].minimum, Value(*Date::FromIso("2017-01-01")));
  EXPECT_EQ(fields[7].type, Type::kBoolean);
  EXPECT_THAT(fields[8].levels, ElementsAre(Value("02134"), Value("02135")));
  EXPECT_GE(fields[9].maximum, Value(8000));
  for (const Field& field : fields) EXPECT_FALSE(field.required);

  // The written schema reloads to the same table, for nothing.
  const PartialSchema written = Must(ParsePartialSchema(DumpJson(ToJson(ingested.schema))));
  const Ingested again = Must(RunText(Survey(), {.schema = written, .draft_share = 0}));
  EXPECT_TRUE(ToCsv(again.table) == ToCsv(ingested.table));
  EXPECT_EQ(charges_.size(), 1);
}

TEST_F(IngestTest, APureDatasetLeavesStringsOpen) {
  const Schema schema = Must(RunText(Survey(), {.guarantee = {10, 0}})).schema;
  EXPECT_EQ(charges_[0].delta, 0);
  EXPECT_TRUE(schema.fields[2].open());
  EXPECT_TRUE(schema.fields[1].bounded());
}

TEST_F(IngestTest, CompletesAPartialSchemaAndKeepsWhatItDeclares) {
  const PartialSchema partial = Must(ParsePartialSchema(R"({"fields": [{"name": "sex"},
    {"name": "even", "type": "number", "constraints": {"minimum": 2}}, {"name": "zip", "type": "string"}]})"));
  const Schema schema = Must(RunText(Survey(), {.schema = partial})).schema;
  ASSERT_EQ(schema.fields.size(), 3);
  EXPECT_TRUE(schema.fields[0].listed());
  EXPECT_EQ(schema.fields[1].minimum, Value(2.0));
  EXPECT_GE(schema.fields[1].maximum, Value(20.0));
  EXPECT_TRUE(schema.fields[2].open());
}

TEST_F(IngestTest, AFewRowsShowNothing) {
  const PartialSchema partial = Must(
      ParsePartialSchema(R"({"fields": [{"name": "cost", "type": "integer"}, {"name": "sex"}]})"));
  EXPECT_EQ(Must(RunText("cost,sex\n5,f\n8,f\n900,m\n", {.schema = partial})).schema,
            partial.schema);
}

TEST_F(IngestTest, NothingIsDraftedWithoutAChargeOrWithoutRandomness) {
  charge_status_ = NotEnoughBudget("spent");
  EXPECT_TRUE(IsNotEnoughBudget(RunText(Survey(100)).status()));
  FailingRandom failing;
  const auto free = [](const Cost&) { return absl::OkStatus(); };
  EXPECT_FALSE(
      Ingest({.file = folder_ / "data.csv", .guarantee = kGuarantee, .charge = free}, failing)
          .ok());
}

TEST_F(IngestTest, ALineThatCouldBeARowIsNotTheHeader) {
  for (const char* text :
       {"Ann,30\nBo,41\n", "Ann,f,unknown\nBo,f,41\nCy,m,5\n", "Ann,Oslo\nBo,Lima\n",
        "Title\nAnn,2020-01-01\nBo,2020-02-02\n", "Ann,n/a\nBo,41\nCy,5\n"}) {
    EXPECT_TRUE(Fails(RunText(text), "--no-header")) << text;
  }
  for (const bool numbers : {false, true}) {
    std::string text = "Ada Byron,Zoroastrian\n";
    for (char i = 0; i < 26; ++i) {
      absl::StrAppend(&text, "Ann Le", std::string(1, 'a' + i), numbers ? ",41\n" : ",Catholic\n");
    }
    EXPECT_TRUE(Fails(RunText(text), "--no-header")) << text;
  }
  EXPECT_TRUE(charges_.empty());
  EXPECT_EQ(
      Must(RunText("Ann,30\nBo,41\n", {.settings = {{.header = false}}})).schema.fields[1].name,
      "column2");
  EXPECT_EQ(
      Must(RunText("name,2020\nBo,41\n", {.settings = {{.header = true}}})).schema.fields[1].name,
      "2020");
  EXPECT_EQ(Must(RunText("Staff,,\n,name,age\n0,Bo,41\n1,Cy,5\n")).schema.fields[0].name, "name");
}

TEST_F(IngestTest, KeepsAFewOfEachPersonsOwnRowsAndHidesTheirId) {
  const IngestRequest request = {
      .settings = {.person = "PID", .max_rows = 2},
      .schema = Must(
          ParsePartialSchema(R"({"fields": [{"name": "pid"}, {"name": "n", "type": "integer"}]})")),
      .draft_share = 0};
  std::string with = "pid,n\n7,-1\n007,-1\n\" 7.0\",-1\n,-2\n";
  std::string without = "pid,n\n";
  for (int i = 0; i < 4000; ++i) {
    const std::string row = absl::StrCat(i % 2 ? "a-rather-long-id-" : "x", i % 400, ",", i, "\n");
    absl::StrAppend(&with, row, i % 100 == 0 ? "7,-1\n" : "");
    without += row;
  }
  const Ingested more = Must(RunText(with, request));
  const Ingested fewer = Must(RunText(without, request));
  EXPECT_EQ(more.table.schema().fields.size(), 1);
  EXPECT_EQ(more.schema.fields.size(), 2);
  EXPECT_EQ(more.report.people, 401);
  EXPECT_EQ(more.report.most_rows, 43);
  EXPECT_EQ(more.report.nameless.count, 1);

  std::vector<int64_t> kept = more.table.Read(0, 0, more.table.rows()).ranks;
  EXPECT_EQ(std::erase(kept, -1), 2);
  EXPECT_EQ(kept, fewer.table.Read(0, 0, fewer.table.rows()).ranks);
  ASSERT_EQ(kept.size(), 800);
  // Early rows are not favoured.
  EXPECT_NEAR(std::accumulate(kept.begin(), kept.end(), 0.0) / 800, 2000, 120);
}

TEST_F(IngestTest, OnePersonsManyRowsCountOnceInTheDraft) {
  std::string text = Survey();
  for (int i = 0; i < 5000; ++i) text += "big,1e9,Rare,1,2018,1,2021-03-04,no,02134,0\n";
  const Schema schema =
      Must(RunText(text, {.settings = {.person = "id", .max_rows = 5000}})).table.schema();
  EXPECT_LT(schema.fields[0].maximum, Value(1e3));
  EXPECT_EQ(schema.fields[1].levels.size(), 2);
}

TEST_F(IngestTest, DraftsFromAPipeAndLeavesNoCopy) {
  const std::filesystem::path pipe = folder_ / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const std::jthread writer([&pipe] { std::ofstream(pipe) << Survey(); });
  EXPECT_EQ(Must(Run(pipe, {.scratch = folder_.path()})).table.rows(), 20000);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.path()), {}), 1);
}

TEST_F(IngestTest, EveryPublicTableLoadsWithNoSchema) {
  if (!SharedData("adult.data")) GTEST_SKIP() << "../shared/data is absent";
  for (const auto& [name, rows] : std::map<std::string, int>{{"adult.data", 32561},
                                                             {"adult.test", 16281},
                                                             {"adult-coded.csv", 48842},
                                                             {"nltcs.csv", 21574},
                                                             {"acs-ma2019.csv", 7634},
                                                             {"pums-persons.csv", 1948},
                                                             {"mushroom.data", 8124},
                                                             {"magic.csv", 19020}}) {
    IngestRequest request;
    if (!name.ends_with(".csv")) {
      EXPECT_TRUE(Fails(Run(*SharedData(name)), "--no-header")) << name;
      request.settings.read.header = false;
    }
    EXPECT_EQ(Must(Run(*SharedData(name), request)).table.rows(), rows) << name;
  }
}

TEST_F(IngestTest, AdultsAgesAndHoursSurviveTheDraft) {
  const auto file = SharedData("adult.data");
  if (!file) GTEST_SKIP() << "adult.data is not in ../shared/data";
  for (int run = 0; run < 10; ++run) {
    const Ingested ingested = Must(Run(*file, {.settings = {{.header = false}}}));
    for (const int column : {0, 9, 12}) {
      EXPECT_TRUE(ingested.schema.fields[column].bounded());
      EXPECT_EQ(ingested.report.columns[column].clamped.count, 0);
      EXPECT_EQ(ingested.report.columns[column].made_missing.count, 0);
    }
  }
}

TEST(DataSettingsTest, SurviveBeingStored) {
  const DataSettings settings = {
      {false, 2, '\t', "latin1", DecimalMark::kComma, DateOrder::kMonthFirst, 1930}, "pid", 4};
  EXPECT_EQ(Must(DataSettings::Parse(settings.Serialize())), settings);
  EXPECT_FALSE(DataSettings::Parse(R"({"version": 2})").ok());
}

}  // namespace
}  // namespace privsq::testing
