#include "common/table/table.h"

#include <gmock/gmock.h>

#include <fstream>

#include "common/model/files.h"
#include "tests/support/paths.h"
#include "tests/support/reference/random_tables.h"
#include "tests/support/reference/targets.h"
#include "tests/support/status.h"

namespace privsq::testing {
namespace {

Field Integers(int64_t low, int64_t high, bool required = true) {
  return {"x", Type::kInteger, required, low, high};
}

void ExpectRows(const Table& table, const std::vector<Row>& rows) {
  ASSERT_EQ(table.rows(), rows.size());
  for (int column = 0; column < table.schema().fields.size(); ++column) {
    const Field& field = table.schema().fields[column];
    const Cells cells = table.Read(column, 0, table.rows());
    for (size_t row = 0; row < rows.size(); ++row) {
      const Value value = cells.is_missing(row) ? Value()
                          : field.open()        ? Value(cells.texts[row])
                                                : field.ValueOfRank(cells.ranks[row]);
      ASSERT_EQ(value, rows[row][column]) << "row " << row << " of " << field.name;
      if (row % 97 == 0) {
        ASSERT_EQ(table.At(row, column), value);
      }
    }
  }
}

TEST(Table, GivesBackItsRows) {
  Rng rng(1);
  for (const int64_t size : {0, 1, 511, 512, 513, 1500}) {
    const Schema schema = RandomSchema(rng);
    const std::vector<Row> rows = RandomRows(rng, schema, size);
    OnEveryTarget([&] { ExpectRows(Must(Table::FromRows(schema, rows)), rows); });
  }
}

TEST(Table, HoldsEveryWidthAcrossAppendsAndBlocks) {
  Rng rng(2);
  for (int width = 0; width <= 64; ++width) {
    const auto high =
        static_cast<int64_t>(width == 0 ? INT64_MIN : INT64_MIN + (UINT64_MAX >> (64 - width)));
    TableBuilder builder({.fields = {Integers(INT64_MIN, high)}});
    std::vector<int64_t> all;
    while (all.size() < 17'000) {
      Cells cells;
      cells.ranks.resize(Uniform(rng, 0, 3000));
      for (int64_t& rank : cells.ranks) rank = Uniform(rng, INT64_MIN, high);
      Must(builder.Append({&cells, 1}));
      all.insert(all.end(), cells.ranks.begin(), cells.ranks.end());
    }
    const Table table = std::move(builder).Finish();
    EXPECT_EQ(table.bytes(), 3 * 1024 * width);
    const int64_t first = Uniform(rng, 0, 9000);
    OnEveryTarget([&] {
      ASSERT_EQ(table.Read(0, first, 100'000).ranks, std::vector(all.begin() + first, all.end()));
    });
    uint64_t code = 0;
    table.ReadCodes(0, first, {&code, 1});
    EXPECT_EQ(code + INT64_MIN, all[first]);
  }
}

TEST(Table, ARefusedAppendAddsNothing) {
  Field text{.name = "s", .max_length = 3};
  TableBuilder builder({.fields = {text, Integers(1, 5)}});
  const auto append = [&](std::string s, Cells x) {
    return builder.Append(std::vector<Cells>{{.texts = {std::move(s)}}, std::move(x)});
  };
  EXPECT_TRUE(Fails(append("a", {.ranks = {6}}), "field \"x\": a value is outside its bounds"));
  EXPECT_TRUE(Fails(append("a", {.ranks = {0}}), "outside its bounds"));
  EXPECT_TRUE(Fails(append("a", {.ranks = {1}, .missing = {1}}), "required"));
  EXPECT_TRUE(Fails(append("a", {.ranks = {1, 2}}), "not as long"));
  EXPECT_TRUE(Fails(append("a", {.texts = {"1"}}), "takes ranks"));
  EXPECT_TRUE(Fails(append("abcd", {.ranks = {1}}), "longer than 3 bytes"));
  EXPECT_TRUE(Fails(builder.Append({}), "0 columns"));
  Must(append("b", {.ranks = {5}}));
  ExpectRows(std::move(builder).Finish(), {{std::string("b"), int64_t{5}}});
}

TEST(Table, RefusesRowsThatDoNotFit) {
  const Schema schema{.fields = {{.name = "c", .levels = {std::string("a")}}}};
  EXPECT_TRUE(Fails(Table::FromRows(schema, {{std::string("b")}}), "not in its enum"));
  EXPECT_TRUE(Fails(Table::FromRows(schema, {{1.5}}), "not of type string"));
  EXPECT_TRUE(Fails(Table::FromRows(schema, {{}}), "row 1 has 0 values"));
}

TEST(Table, TakesAnotherColumn) {
  const Table table =
      Must(Table::FromRows({.fields = {Integers(0, 9)}}, {{int64_t{4}}})).Padded(50);
  const Field label{.name = "y", .type = Type::kBoolean};
  const Table wider = Must(table.WithColumn(label, {.ranks = {1}}));
  ExpectRows(wider, {{int64_t{4}, true}});
  EXPECT_EQ(wider.capacity(), 50);
  EXPECT_TRUE(Fails(table.WithColumn(label, {.ranks = {1, 0}}), "one cell for each row"));
  EXPECT_TRUE(Fails(table.WithColumn(Integers(0, 1), {.ranks = {1}}), "two fields named"));
}

TEST(Dictionary, FindsPlacesInByteOrder) {
  Rng rng(3);
  const Schema schema{.fields = {{.name = "s", .required = true}}};
  for (const int64_t size : {0, 1, 2, 60}) {
    const Table table = Must(Table::FromRows(schema, RandomRows(rng, schema, size)));
    const Dictionary& dictionary = table.dictionary(0);
    std::vector<std::string> texts;
    for (uint64_t code = 0; code < dictionary.size(); ++code) texts.emplace_back(dictionary[code]);
    ASSERT_TRUE(std::ranges::is_sorted(texts));
    for (int i = 0; i < 200; ++i) {
      const auto text = std::get<std::string>(RandomValue(rng, schema.fields[0]));
      const auto [first, end] = std::equal_range(texts.begin(), texts.end(), text);
      EXPECT_EQ(dictionary.Find(text).first, first - texts.begin());
      EXPECT_EQ(dictionary.Find(text).end, end - texts.begin());
    }
  }
}

TEST(TableFile, GivesBackTheTable) {
  Rng rng(4);
  const TempDir dir;
  for (const int64_t size : {0, 700, 9000}) {
    const Schema schema = RandomSchema(rng);
    const std::vector<Row> rows = RandomRows(rng, schema, size);
    Must(Must(Table::FromRows(schema, rows)).Save(dir / "table"));
    const Table table = Must(Table::Open(dir / "table"));
    EXPECT_EQ(table.schema(), schema);
    ExpectRows(table, rows);
  }
  using std::filesystem::perms;
  EXPECT_EQ(status(dir / "table").permissions(), perms::owner_read | perms::owner_write);
}

TEST(TableFile, RefusesDamageAnywhere) {
  Rng rng(5);
  const TempDir dir;
  const Schema schema{.fields = {Integers(0, 5, false), {.name = "s"}}};
  const Table table = Must(Table::FromRows(schema, RandomRows(rng, schema, 20)));
  Must(table.Save(dir / "table"));
  const std::string sound = Must(ReadFile(dir / "table"));
  const auto refused = [&](const std::string& bytes, absl::string_view words) {
    std::ofstream(dir / "table", std::ios::binary) << bytes;
    return Fails(Table::Open(dir / "table"), words, absl::StatusCode::kDataLoss);
  };
  for (size_t at = 0; at < sound.size(); at += at < 300 || at + 400 > sound.size() ? 7 : 4999) {
    std::string bytes = sound;
    bytes[at] ^= static_cast<char>(1 << at % 8);
    ASSERT_TRUE(refused(bytes, at / 8 == 1 ? "format version" : "damaged")) << at;
    ASSERT_TRUE(refused(sound.substr(0, at), "damaged")) << at;
  }
  EXPECT_TRUE(refused(sound + "x", "after its end"));
  EXPECT_TRUE(Fails(Table::Open(dir / "absent"), "absent", absl::StatusCode::kNotFound));
  EXPECT_TRUE(Fails(table.Masked({}).Save(dir / "table"), "hidden rows"));
}

}  // namespace
}  // namespace privsq::testing
