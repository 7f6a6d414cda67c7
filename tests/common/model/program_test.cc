// What lowering refuses and derives. tests/common/scan checks what it means against a plain
// evaluator.

#include "common/model/program.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/model/json.h"
#include "common/model/limits.h"
#include "tests/support/status.h"

namespace privsq {
namespace {

using testing::Fails;
using testing::Must;

const Schema& People() {
  static const Schema schema = Must(ParseSchema(R"({"fields": [
    {"name": "age", "type": "integer", "constraints": {"required": true, "minimum": 0, "maximum": 99}},
    {"name": "sex", "constraints": {"enum": ["F", "M"]}},
    {"name": "change", "type": "number", "constraints": {"minimum": -50, "maximum": 1}},
    {"name": "cost", "type": "number"},
    {"name": "id", "type": "integer", "constraints": {"required": true}},
    {"name": "town"},
    {"name": "admitted", "type": "date", "constraints": {"minimum": "2021-01-01", "maximum": "2022-12-31"}}]})"));
  return schema;
}

std::vector<std::string> Labels(const Key& key) {
  std::vector<std::string> labels;
  for (const Value& label : Must(GroupLabels(People(), key))) labels.push_back(ToString(label));
  return labels;
}

TEST(ProgramTest, EqualConditionsShareANode) {
  Program program(People());
  const auto node = [&](const Expr& condition) { return Must(program.AddCondition(condition)); };
  EXPECT_EQ(node(Col("age") > 40), node(!(Col("AGE") <= Expr(20) + 20.5)));
  EXPECT_EQ(node(Between(Col("age"), 3, 4)), node(In(Col("age"), {int64_t{4}, 3.0})));
  EXPECT_EQ(node(Col("sex") != "F"), node(Col("sex") == "M"));
  EXPECT_EQ(node(Col("age") < 30 && Col("sex") == "F" && Col("age") >= 30), kFalseNode);
  EXPECT_EQ(node(Col("sex") == "F" || Col("sex") == "M" || IsNull(Col("sex"))), kTrueNode);
  EXPECT_NE(node(Col("sex") == "F" || Col("sex") == "M"), kTrueNode);
}

TEST(ProgramTest, ComparesSixtyFourBitIntegersExactly) {
  Program program(People());
  const NodeId id = Must(program.AddCondition(Col("id") > INT64_MAX - 1));
  EXPECT_THAT(program.node(id).ranks, ::testing::ElementsAre(INT64_MAX, INT64_MAX));
  EXPECT_EQ(Must(program.AddCondition(Col("id") > INT64_MAX)), kFalseNode);
  EXPECT_EQ(Must(program.AddCondition(Col("id") < 1e19)), kTrueNode);
}

TEST(ProgramTest, ASquareTakesItsRangeFromTheFartherEnd) {
  const ExprType square = Must(TypeOf(People(), Col("change") * Col("change")));
  EXPECT_EQ(square.low, 0);
  EXPECT_EQ(square.high, 2500);
}

TEST(ProgramTest, AnUnboundedSumIsRefusedUntilClamped) {
  Program program(People());
  EXPECT_TRUE(Fails(program.AddStatistic(Sum(Col("cost"))), "no bounds"));
  EXPECT_TRUE(Fails(program.AddStatistic(Sum(1 / Col("change"))), "no bounds"));
  for (const Expr& clamped :
       {Clamp(Col("cost"), 0, 100), Least({Greatest({Col("cost"), 0}), 100})}) {
    const Grid grid = Must(program.AddStatistic(Sum(clamped))).grid;
    EXPECT_EQ(grid.low, 0);
    EXPECT_EQ(grid.high * grid.unit, 100);
  }
}

TEST(ProgramTest, GroupsComeFromTheSchema) {
  using ::testing::ElementsAre;
  EXPECT_THAT(Labels(Col("sex")), ElementsAre("F", "M", "null"));
  EXPECT_THAT(Labels(Extract(DatePart::kYear, Col("admitted"))),
              ElementsAre("2021", "2022", "null"));
  EXPECT_THAT(Labels(Col("age") > 9 && Col("id") > 0), ElementsAre("false", "true"));
  EXPECT_THAT(Labels(If(Col("age") < 18, "child", "adult")), ElementsAre("child", "adult"));
  EXPECT_THAT(Labels(Key::Bins(Col("age"), {int64_t{18}, int64_t{65}})),
              ElementsAre("< 18", "[18, 65)", ">= 65"));
  EXPECT_THAT(Labels(Key::Listed(Col("town"), {std::string("Ely")})),
              ElementsAre("Ely", "(other)", "null"));
  EXPECT_THAT(Labels(Key(Col("sex")).Merged({1, 0, 1})), ElementsAre("M", "F"));
}

TEST(ProgramTest, ErrorsNameTheCause) {
  Program program(People());
  EXPECT_TRUE(Fails(program.AddCondition(Col("agee") > 1), "no column \"agee\""));
  EXPECT_TRUE(Fails(program.AddCondition(Col("sex") == "female"), "'F', 'M'"));
  EXPECT_TRUE(Fails(program.AddCondition(Col("admitted") > 2021), "YYYY-MM-DD"));
  EXPECT_TRUE(Fails(program.AddCondition(Col("age")), "not a condition"));
  EXPECT_TRUE(Fails(program.AddCondition(Col("cost") > double{NAN}), "finite"));
  EXPECT_TRUE(Fails(program.AddKey(Col("town")), "no public list"));
  EXPECT_TRUE(Fails(program.AddKey(Col("id")), "bins"));
  EXPECT_TRUE(Fails(program.AddKey(Key(Col("sex")).Merged({0, 1})), "3 groups"));
  EXPECT_TRUE(Fails(program.AddTerm(Lookup({Col("sex")}, {1, 2})), "3 cells"));
  EXPECT_TRUE(Fails(program.AddTerm(Expr(ExprNode{.op = Op::kNot})), "wrong number"));
}

TEST(ProgramTest, RefusesWhatPassesTheLimits) {
  Program program(People());
  Expr deep = Col("age");
  for (int i = 0; i < limits::kDepth; ++i) deep = Abs(deep);
  EXPECT_TRUE(Fails(program.AddTerm(deep), "nested"));
  const Key age = Col("age");
  EXPECT_TRUE(Fails(program.AddStatistic(Count().By(age).By(age).By(age).By(age)), "cells"));
  std::vector<Expr> terms;
  for (int i = 0; i < 100'001; ++i) terms.push_back(age.source() * (i + 2));
  EXPECT_TRUE(Fails(program.AddTerm(Total(terms)), "arithmetic operations"));
}

TEST(ProgramTest, SharedSubexpressionsAreLoweredOnce) {
  Expr doubling = Col("age");
  for (int i = 0; i < 100; ++i) doubling = doubling - doubling;  // 2^100 leaves.
  Program program(People());
  Must(program.AddTerm(doubling));
  EXPECT_LT(program.nodes().size(), 120);
  EXPECT_THAT(ColumnsOf(doubling), ::testing::ElementsAre("age"));
  EXPECT_LT(ToString(doubling, 50).size(), 60);
}

TEST(ProgramTest, StatisticsPrintAsSql) {
  EXPECT_EQ(
      ToString(
          Sum(Col("a b") * (Col("c") + 1)).Where(Col("d") > 4 && Col("e") == "it's").By(Col("f"))),
      R"(SUM("a b" * (c + 1)) WHERE d > 4 AND e = 'it''s' GROUP BY f)");
}

}  // namespace
}  // namespace privsq
