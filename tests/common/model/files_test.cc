// What is saved as JSON, and how it reaches the disk.

#include "common/model/files.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "common/model/json.h"
#include "common/model/profile.h"
#include "tests/support/paths.h"
#include "tests/support/status.h"

namespace privsq {
namespace {

using testing::Fails;
using testing::Must;

TEST(JsonTest, ASchemaRoundTripsExactly) {
  const Schema schema{.fields = {{"id", Type::kInteger, true, INT64_MIN, INT64_MAX},
                                 {"x", Type::kNumber, false, 0.1 + 0.2, 1e300},
                                 {"day", Type::kDate, false, Date{Date::kFirst}, Date{0}},
                                 {.name = "code", .levels = {std::string("01"), std::string("é")}},
                                 {.name = "note", .max_length = 12}},
                      .missing_values = {"", "?"}};
  EXPECT_EQ(Must(ParseSchema(DumpJson(ToJson(schema)))), schema);
}

TEST(JsonTest, ABadSchemaNamesTheCause) {
  const auto field = [](const std::string& json) {
    return ParseSchema(R"({"fields": [{"name": "x", )" + json + "}]}");
  };
  EXPECT_TRUE(Fails(ParseSchema("{\n\"fields\": [,]}"), "line 2"));
  EXPECT_TRUE(Fails(ParseSchema(std::string(100000, '[')), "nested"));
  EXPECT_TRUE(Fails(field(R"("type": "float")"), "field \"x\": the type \"float\""));
  EXPECT_TRUE(Fails(field(R"("type": "integer", "minimum": 1)"), "inside \"constraints\""));
  EXPECT_TRUE(
      Fails(field(R"("type": "integer", "constraints": {"max": 1})"), "no such constraint"));
  EXPECT_TRUE(Fails(field(R"("type": "integer", "constraints": {"minimum": 2, "maximum": 1})"),
                    "above its maximum"));
  EXPECT_TRUE(Fails(field(R"("constraints": {"enum": ["a", "a"]})"), "twice"));
}

TEST(JsonTest, ExpressionsRoundTrip) {
  const Expr expr =
      If(In(Col("day"), {Date{5}, Missing{}}) && Col("id") == INT64_MAX,
         Lookup({Col("sex")}, {0.1, 2}), Hash(Col("town"), {1, UINT64_MAX, 3, 4}, 7) * 2.0);
  const std::string saved = DumpJson(ToJson(std::vector{expr}));
  const std::vector<Expr> read = Must(ExprsFromJson(Must(ParseJson(saved))));
  EXPECT_EQ(DumpJson(ToJson(read)), saved);
  EXPECT_EQ(ToString(read[0]), ToString(expr));
  EXPECT_TRUE(Fails(
      ExprsFromJson(Must(ParseJson(R"({"nodes": [{"op": "not", "args": [0]}], "roots": [0]})"))),
      "before it"));
}

TEST(FilesTest, AProfileIsForItsOwnerAlone) {
  const testing::TempDir dir;
  Must(WriteProfile(dir / "p.json", {.analyst = "alice", .key = "secret"}));
  EXPECT_EQ(status(dir / "p.json").permissions(), std::filesystem::perms(0600));
  EXPECT_EQ(Must(ReadProfile(dir / "p.json")).key, "secret");
  EXPECT_TRUE(Fails(ParseProfile("{}"), "not a profile"));
}

TEST(FilesTest, WritingReplacesAndLeavesNothingElse) {
  const testing::TempDir dir;
  Must(WriteFile(dir / "a", "a longer first text"));
  Must(WriteFile(dir / "a", "second"));
  EXPECT_EQ(Must(ReadFile(dir / "a")), "second");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir.path()), {}), 1);
  EXPECT_TRUE(Fails(WriteFile(dir / "none/a", ""), "none/a", absl::StatusCode::kNotFound));
}

}  // namespace
}  // namespace privsq
