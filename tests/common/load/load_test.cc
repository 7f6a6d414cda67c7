#include "common/load/load.h"

#include <gmock/gmock.h>
#include <zlib.h>

#include <random>

#include "absl/strings/str_replace.h"
#include "common/load/csv_writer.h"
#include "common/load/numbers.h"
#include "common/model/files.h"
#include "common/model/json.h"
#include "common/model/printable.h"
#include "tests/support/paths.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kClean =
    "name,age,city,weight,born,smoker\n"
    "Ann,30,Oslo,1061.5,1990-04-25,true\n"
    "Bo,41,Zürich,-72.25,1979-12-31,false\n"
    ",,Oslo,80,,true\n";

Schema People() {
  return Must(ParseSchema(R"({"fields": [{"name": "name"},
    {"name": "age", "type": "integer", "constraints": {"minimum": 0, "maximum": 100}},
    {"name": "city", "constraints": {"required": true, "enum": ["Oslo", "Zürich"]}},
    {"name": "weight", "type": "number"}, {"name": "born", "type": "date"},
    {"name": "smoker", "type": "boolean"}], "missingValues": ["", "-999"]})"));
}

absl::StatusOr<Loaded> LoadText(absl::string_view text, LoadRequest request = {}) {
  const TempDir folder;
  request.file = folder / "data.csv";
  Must(WriteFile(request.file, text));
  if (request.schema.fields.empty()) request.schema = People();
  return LoadFile(request);
}

std::string Reread(absl::string_view text, const ReadOptions& options = {}) {
  const absl::StatusOr<Loaded> loaded = LoadText(text, {.options = options});
  return loaded.ok() ? ToCsv(loaded->table) : std::string(loaded.status().message());
}

using Edits = std::vector<std::pair<std::string, std::string>>;
std::string Edited(const Edits& edits) { return absl::StrReplaceAll(kClean, edits); }

TEST(LoadTest, OrdinaryVariantsGiveTheCleanTable) {
  const std::string clean = kClean;
  for (const std::string& variant : std::vector<std::string>{
           clean,
           "\xef\xbb\xbf" + clean,
           "sep=;\n" + Edited({{",", ";"}}),
           "Patients, by name\nExported,today,,,,\n\n" + clean + ",,,,,\n \n",
           clean.substr(0, clean.size() - 1),
           Edited({{",", "\t"}}),
           Edited({{",", " | "}}),
           Edited({{",", ";"}, {".", ","}}),
           Edited({{"\n", "\r\n"}}),
           Edited({{"\n", "\r"}}),
           Edited({{"\n", ",\n"}}),
           Edited({{"Oslo", " \"OSLO\" "}, {"Zürich", "ZU\xcc\x88RICH"}, {"age", " Age"}}),
           Edited(
               {{"1061.5", "\"1,061.50\""}, {"-72.25", "(72.25)"}, {"30", "3e1"}, {"41", "41.0"}}),
           Edited({{"1061.5", "$1 061.5"},
                   {"-72.25",
                    "\xe2\x88\x92"
                    "72.25"},
                   {"\n,,", "\n,-999.0,"}}),
           Edited({{"1990-04-25", "25/04/1990"}, {"1979-12-31", "31.12.1979"}}),
           Edited({{"1990-04-25", "\"April 25th, 1990\""}, {"1979-12-31", "1979-12-31T23:59:00Z"}}),
           Edited({{"1990-04-25", "19900425"}, {"true", "Yes"}, {"false", "0"}}),
           Edited({{"\nBo", "\n---,---\nname,age,city,weight,born,smoker\nBo"}}),
           clean.substr(clean.find('\n') + 1),
           std::string("smoker,born,x,weight,city,age,name\nt,1990-04-25,,1061.5,Oslo,30,Ann\n"
                       "f,1979-12-31,\"a\nb\",-72.25,Zürich,41,Bo\nt,,5\" nail,80,Oslo,,\n")}) {
    EXPECT_EQ(Reread(variant), kClean) << variant;
  }
}

TEST(LoadTest, WhatIsAmbiguousNamesTheOptionThatSettlesIt) {
  const std::string dates = Edited({{"1990-04-25", "03/04/2020"}, {"1979-12-31", "25/04/2020"}});
  EXPECT_THAT(Reread(dates), HasSubstr("--date-order"));
  EXPECT_THAT(Reread(dates, {.date_order = DateOrder::kDayFirst}), HasSubstr("2020-04-03"));
  EXPECT_THAT(Reread(dates, {.date_order = DateOrder::kMonthFirst}), HasSubstr("2020-03-04"));

  const std::string years = Edited({{"1990-04-25", "25-Apr-45"}});
  EXPECT_THAT(Reread(years), HasSubstr("--first-year"));
  EXPECT_THAT(Reread(years, {.first_year = 1930}), HasSubstr("1945-04-25"));

  const std::string marks = Edited({{",", ";"}, {"1061.5", "1.061"}, {"72.25", "72,25"}});
  EXPECT_THAT(Reread(marks), HasSubstr("--decimal"));
  EXPECT_THAT(Reread(marks, {.decimal = DecimalMark::kComma}), HasSubstr(",1061,"));

  const std::string latin = Edited({{"ü", "\xfc"}});
  EXPECT_THAT(Reread(latin), HasSubstr("line 3 is not UTF-8"));
  EXPECT_EQ(Reread(latin, {.encoding = "windows-1252"}), kClean);
  EXPECT_THAT(Reread(latin, {.encoding = "ascii"}), HasSubstr("line 3 is not in the encoding"));
}

TEST(LoadTest, BadFilesNameTheCause) {
  for (const auto& [text, words] :
       Edits{{"", "it is empty"},
             {Edited({{"Bo,", "Bo,Jr,"}}), "line 3 has 7 cells"},
             {Edited({{"Bo", "\"Bo"}}), "line 3 has a quoted cell"},
             {Edited({{"Zürich", "Bern"}}), "line 3 has \"Bern\" for the required"},
             {Edited({{"weight", "mass"}}), "no column \"weight\""},
             {Edited({{"smoker", "age"}}), "twice"},
             {Edited({{".5,", ".5 kg,"}, {".25,", ".25 kg,"}}), "most of the column \"weight\""},
             {Edited({{"\nAnn", "\n,years,,kg,,\nAnn"}}), "line 2 looks like units"},
             {Edited({{"\nAnn", "\n,-,,-,,\nAnn"}}), "line 2 looks like units"},
             {kClean + std::string("Total,71,Oslo,,,\n"), "line 5 looks like a total"},
             {"PK\x03\x04 and so on", "workbook"},
             {"<stata_dta><header>", "export delimited"},
             {"\xff\xfen", "--encoding utf-16"}}) {
    EXPECT_TRUE(Fails(LoadText(text), words)) << text;
  }
  EXPECT_TRUE(Fails(LoadFile({.file = "/no/such.csv", .schema = People()}), "cannot be opened"));
}

TEST(LoadTest, ReportsWhatItChanged) {
  const Loaded loaded =
      Must(LoadText(Edited({{"Ann,30", "\"A\nnn\",130"}, {"41", "old\x1b[2J"}, {"80", "NaN"}})));
  EXPECT_EQ(loaded.table.At(0, 1), Value(int64_t{100}));
  EXPECT_TRUE(IsMissing(loaded.table.At(2, 3)));
  EXPECT_EQ(loaded.report.ToString(),
            "Read 3 rows.\n"
            "  age: 1 value clamped to the bounds (line 2: \"130\")\n"
            "  age: 1 value did not fit and became missing (line 4: \"old\\x1b[2J\")\n"
            "  weight: 1 value did not fit and became missing (line 5: \"NaN\")\n");
}

TEST(LoadTest, ReadsOnlyTheColumnsAskedFor) {
  const LoadRequest request = {.columns = {{"city", "age"}}, .allow_missing = true};
  EXPECT_EQ(ToCsv(Must(LoadText("City,Age\nOslo,3\n,4\n", request)).table),
            "age,city\n3,Oslo\n4,\n");
  EXPECT_EQ(Must(LoadText(kClean, {.columns = std::vector<std::string>()})).table.rows(), 3);
}

TEST(LoadTest, ReadsGzipAndNoticesWhenItIsCutShort) {
  const TempDir folder;
  for (const std::string& part : {std::string(kClean, 50), std::string(kClean + 50)}) {
    gzFile file = gzopen((folder / "a.gz").c_str(), "ab");
    gzputs(file, part.c_str());
    gzclose(file);
  }
  const std::string packed = Must(ReadFile(folder / "a.gz"));
  EXPECT_EQ(Reread(packed), kClean);
  EXPECT_THAT(Reread(packed.substr(0, packed.size() - 3)), HasSubstr("cut short"));
}

// The file is generated: kClean's rows in two row groups, with a dictionary, timestamps and a list.
TEST(LoadTest, ReadsParquet) {
  const std::string bytes = Must(ReadFile(SourceDir() / "tests/common/load/people.parquet"));
  if (Fails(LoadText(bytes), "without Apache Arrow")) GTEST_SKIP() << "built without Apache Arrow";
  EXPECT_EQ(Reread(bytes), kClean);
  EXPECT_TRUE(Fails(LoadText(bytes.substr(0, 200)), "Parquet file cannot be read"));
}

TEST(LoadTest, ReadsAdultTestAgainstTheTrainingSchema) {
  const auto file = SharedData("adult.test");
  if (!file) GTEST_SKIP() << "adult.test is not in ../shared/data";
  const Schema schema = Must(ParseSchema(Must(ReadFile(*SharedData("adult.schema.json")))));
  const Loaded loaded = Must(LoadFile({.file = *file, .schema = schema}));
  EXPECT_EQ(loaded.table.rows(), 16281);
  EXPECT_FALSE(loaded.report.changed_values());
  EXPECT_EQ(loaded.table.At(2, 14), Value(">50K"));
}

TEST(CsvWriterTest, TextIsNeverAFormula) {
  const std::vector<Value> values = {"=1+1", "@x", " -2", "'+", "it's", int64_t{-2}, Missing{}};
  EXPECT_EQ(CsvLine(values), "'=1+1,'@x,' -2,''+,it's,-2,\n");
}

// The file is many pieces long, so quotes and line ends also fall across their edges.
TEST(CsvWriterTest, RandomTablesReadBackTheSame) {
  const Schema schema =
      Must(ParseSchema(R"({"fields": [{"name": "=a"}, {"name": "b", "type": "integer"},
    {"name": "c", "type": "number"}, {"name": "d", "constraints": {"enum": ["=x", "'=x", "X", "x", " y"]}}]})"));
  std::mt19937_64 random(1);
  const std::vector<std::string> pieces = {"\"", ",", "\n", "\r\n", " ", "'",
                                           "=",  "é", "a",  ";",    "\t"};
  std::vector<std::vector<Value>> rows(30000);
  for (std::vector<Value>& row : rows) {
    std::string text;
    for (size_t left = 1 + random() % 20; left > 0; --left)
      text += pieces[random() % pieces.size()];
    row = {text + "z", static_cast<int64_t>(random()) >> random() % 64,
           std::ldexp(static_cast<double>(random() % 2001) - 1000, random() % 200 - 100) / 10,
           schema.fields[3].levels[random() % 5]};
    for (Value& value : row) value = random() % 4 == 0 ? Missing{} : value;
  }
  const Table table =
      Must(LoadText(ToCsv(Must(Table::FromRows(schema, rows))), {.schema = schema})).table;
  ASSERT_EQ(table.rows(), rows.size());
  for (int64_t row = 0; row < table.rows(); ++row) {
    for (int column = 0; column < 4; ++column)
      ASSERT_EQ(table.At(row, column), rows[row][column]) << row;
  }
}

TEST(LoadTest, NamesTheFirstBadLineOfALongFile) {
  std::string text = "name,age,city,weight,born,smoker\r\n";
  for (int i = 0; i < 50000; ++i) {
    text += i == 30000 || i == 45000 ? "a,1\r\n" : "\"a\nb\",1,Oslo,2,,\r\n";
  }
  EXPECT_TRUE(Fails(LoadText(text), "line 60002 has 2 cells"));
}

TEST(NumbersTest, TheFastPathAgreesWithTheGeneralOne) {
  std::mt19937_64 random(2);
  int read = 0;
  for (int i = 0; i < 100000; ++i) {
    std::string text(40, ' ');
    for (char& byte : text) byte = "00123456789.,-"[random() % 14];
    const absl::string_view cell(text.data(), random() % 18);
    const NumberStyle style = {i % 3 ? std::optional(DecimalMark(i % 3 - 1)) : std::nullopt,
                               i % 2 == 0};
    const std::optional<Number> fast = ParseShortNumber(cell, style.PlainMark());
    if (!fast) continue;
    ++read;
    const Number general = ParseNumber(cell, style).value();
    ASSERT_EQ(std::tie(fast->value, fast->whole, fast->hint),
              std::tie(general.value, general.whole, general.hint))
        << cell;
  }
  EXPECT_GT(read, 10000);
}

TEST(PrintableTest, EscapesWhatCouldMoveATerminal) {
  EXPECT_EQ(Printable("é\x1b[0m\n\x9b\xc2\x9b\xe2\x80\xae"), "é\\x1b[0m\\n\\x9b\\u009b\\u202e");
  EXPECT_EQ(PrintableLines("a\r\nb"), "a\\r\nb");
}

}  // namespace
}  // namespace privsq::testing
