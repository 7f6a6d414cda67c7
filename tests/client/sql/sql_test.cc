// SQL's meaning, on an oracle with no noise.
#include "client/sql/sql.h"

#include <gmock/gmock.h>

#include "absl/strings/str_join.h"
#include "client/oracle/table_oracle.h"
#include "client/sql/expression.h"
#include "common/model/json.h"
#include "tests/support/status.h"

namespace privsq {
namespace {

using testing::Fails;
using testing::Must;

const std::string kLongName = "How satisfied were you with the time that it took to be seen by a ";

Table People() {
  Schema schema = Must(ParseSchema(R"({"fields": [
    {"name": "age", "type": "integer", "constraints": {"required": true, "minimum": 17, "maximum": 64}},
    {"name": "Sex", "constraints": {"required": true, "enum": ["Female", "Male"]}},
    {"name": "job", "constraints": {"enum": ["Self-emp", "Local-gov", "State-gov"]}},
    {"name": "hours-per-week", "type": "number", "constraints": {"minimum": 0, "maximum": 80}},
    {"name": "seen", "type": "date", "constraints": {"minimum": "2020-01-01", "maximum": "2022-12-31"}},
    {"name": "city"},
    {"name": "cost", "type": "integer"},
    {"name": "user", "type": "boolean", "constraints": {"required": true}}]})"));
  for (const char* who : {"nurse", "doctor"}) {
    schema.fields.push_back({kLongName + who, Type::kBoolean, true});
  }
  const char* const kRows[][10] = {
      {"23", "Female", "Self-emp", "40", "2020-02-29", "Oslo", "5", "true", "true", "true"},
      {"35", "Male", "Local-gov", "20.5", "2020-07-04", "Oslo", "-8", "false", "false", "true"},
      {"38", "Female", "", "", "2021-12-31", "San José", "900", "true", "false", "true"},
      {"52", "Male", "State-gov", "60", "", "", "", "false", "false", "false"},
      {"52", "Female", "Local-gov", "39.5", "2021-01-01", "San Diego", "7", "true", "false",
       "false"}};
  std::vector<std::vector<Value>> rows;
  for (const auto& texts : kRows) {
    std::vector<Value>& row = rows.emplace_back();
    for (const absl::string_view text : texts) {
      row.push_back(text.empty() ? Value() : *ParseValue(text, schema.fields[row.size()].type));
    }
  }
  return Must(Table::FromRows(schema, rows));
}

class SqlTest : public ::testing::Test {
 protected:
  absl::StatusOr<Results> Run(const std::string& sql) {
    return RunSql(oracle_, sql, {Spend::Tolerance(0.01)});
  }

  // Cells are joined by spaces, rows by "; " and tables by " | ".
  std::string Ask(const std::string& sql) {
    const absl::StatusOr<Results> results = Run(sql);
    if (!results.ok()) return results.status().ToString();
    std::vector<std::string> tables;
    for (const ResultTable& table : results->tables) {
      std::vector<std::string> rows(table.rows());
      for (const ResultColumn& column : table.columns) {
        for (size_t i = 0; i < rows.size(); ++i) {
          const auto* number = std::get_if<double>(&column.values[i]);
          absl::StrAppend(&rows[i], rows[i].empty() ? "" : " ",
                          number != nullptr ? absl::StrCat(*number) : ToString(column.values[i]));
        }
      }
      tables.push_back(absl::StrJoin(rows, "; "));
    }
    return absl::StrJoin(tables, " | ");
  }

  std::string Names(const std::string& sql) {
    std::vector<std::string> names;
    const Results results = Must(Run(sql));
    for (const ResultColumn& column : results.tables[0].columns) names.push_back(column.name);
    return absl::StrJoin(names, " ");
  }

  TableOracle oracle_{People()};
};

using Cases = std::vector<std::pair<std::string, std::string>>;

TEST_F(SqlTest, ConditionsFollowSql) {
  for (const auto& [condition, count] : Cases{
           {"\"hours-per-week\" > 39.5", "2"},
           {"NOT \"hours-per-week\" > 39.5", "2"},
           {"SEX = 'Female' and AGE between 23 and 38", "2"},
           {"age NOT BETWEEN 30 AND 40 OR job IS NULL", "4"},
           {"job != 'Self-emp'", "3"},
           {"job IS DISTINCT FROM 'Self-emp'", "4"},
           {"job NOT IN ('Self-emp', NULL)", "0"},
           {"job = ANY(ARRAY['Self-emp', 'State-gov'])", "2"},
           {"(job = 'Self-emp') IS NOT TRUE", "4"},
           {"(job = 'Self-emp') IS UNKNOWN", "1"},
           {"job LIKE '%-gov'", "3"},
           {"job NOT ILIKE 's_A%'", "3"},
           {"lower(sex) = 'male'", "2"},
           {"substring(job from 1 for 5) = 'Local'", "2"},
           {"city LIKE 'San %'", "2"},
           {"city IN ('Oslo', 'San José')", "3"},
           {"cost = -8", "1"},
           {"cost > - /* 3 */ (9)", "4"},
           {"cost < 0", "1"},
           {"cost % 5 = -3", "1"},
           {"age / 10 = 3", "2"},
           {"age / 10.0 = 3.5", "1"},
           {"age::float / 10 > 3", "4"},
           {"CAST(\"hours-per-week\" AS int) = 40", "2"},
           {"age = '52'", "2"},
           {"age IN (20 + 3, cost + 45)", "2"},
           {"seen >= '2021-01-01'", "2"},
           {"seen < DATE '2020-02-28' + INTERVAL '2 days'", "1"},
           {"seen - '2020-01-01'::date = 366", "1"},
           {"EXTRACT(MONTH FROM seen) = 7", "1"},
           {"date_part('isodow', seen) = 6", "2"},
           {"user", "3"},
           {"p.user = false", "2"},
           {"COALESCE(cost, 0) + NULLIF(age, 52) > 0", "3"},
           {"\"" + kLongName + "doctor\"", "3"},
       }) {
    EXPECT_EQ(Ask("select count(*) from people p where " + condition), count) << condition;
  }
}

TEST_F(SqlTest, Aggregates) {
  for (const auto& [items, row] : Cases{
           {"COUNT(*), COUNT(1), COUNT(job), COUNT(city), COUNT(NULL)", "5 5 4 4 0"},
           {"SUM(age), AVG(age), AVG(\"hours-per-week\")", "200 40 40"},
           {"VARIANCE(age), VAR_POP(age), STDDEV(age)", "151.5 121.2 12.3085"},
           {"MEDIAN(age), MEDIAN(cost), MEDIAN(\"hours-per-week\"), MEDIAN(city)",
            "38 5 39.5 Oslo"},
           {"PERCENTILE_DISC(ARRAY[0, 0.2, 0.21, 1]) WITHIN GROUP (ORDER BY age)", "23 23 35 52"},
           {"AVG(seen), MEDIAN(seen)", "2020-12-01 2020-07-04"},
           {"COUNT(*) FILTER (WHERE user) / COUNT(*), AVG(user::int)", "0.6 0.6"},
           {"SUM(CASE WHEN age > 36 THEN 1 ELSE 0 END), SUM(age / 10)", "3 18"},
           {"ROUND(100.0 * COUNT(job) / SUM(age - 1), 2)", "2.05"},
           {"SUM(LEAST(GREATEST(cost, 0), 100))", "112"},
           {"AVG(age) FILTER (WHERE age > 60), 'all'", "null all"},
       }) {
    EXPECT_EQ(Ask("SELECT " + items + " FROM people"), row) << items;
  }
}

TEST_F(SqlTest, GroupsAreTheValuesThatCanOccur) {
  for (const auto& [key, rows] : Cases{
           {"job", "Self-emp 1; Local-gov 2; State-gov 1; null 1"},
           {"age / 10 * 10", "10 0; 20 1; 30 2; 40 0; 50 2; 60 0"},
           {"age % 2", "0 3; 1 2"},
           {"age > 36", "false 2; true 3"},
           {"FLOOR(\"hours-per-week\" / 30) * 30", "0 1; 30 2; 60 1; null 1"},
           {"ROUND(\"hours-per-week\" / 400, 1)", "0 0; 0.1 3; 0.2 1; null 1"},
           {"width_bucket(cost, 0, 10, 2)", "0 1; 1 0; 2 2; 3 1; null 1"},
           {"width_bucket(age, ARRAY[30, 50])", "0 1; 1 2; 2 2"},
           {"CASE WHEN age < 30 THEN 'young' WHEN age < 50 THEN 'middle' ELSE 'old' END",
            "young 1; middle 2; old 2"},
           {"CASE WHEN cost < 0 THEN -100 WHEN age < 30 THEN 0.5 ELSE 100 END",
            "-100 1; 0.5 1; 100 3"},
           {"CASE sex WHEN 'Male' THEN 'M' END", "M 2; null 3"},
           {"COALESCE(right(job, 3), 'none')", "emp 1; gov 3; none 1"},
           {"age / 30 * 30 || '+'", "0+ 1; 30+ 4; 60+ 0"},
           {"EXTRACT(YEAR FROM seen)", "2020 2; 2021 2; 2022 0; null 1"},
           {"date_trunc('year', seen)", "2020-01-01 2; 2021-01-01 2; 2022-01-01 0; null 1"},
           {"city", "Oslo 2; San Diego 1; San José 1; null 1"},
       }) {
    EXPECT_EQ(Ask("SELECT " + key + " AS k, COUNT(*) FROM people GROUP BY k"), rows) << key;
  }
  EXPECT_EQ(Ask("SELECT date_trunc('quarter', seen), date_trunc('month', seen), COUNT(*) n "
                "GROUP BY 1, 2 HAVING n > 0 LIMIT 4"),
            "2020-01-01 2020-02-01 1; 2020-07-01 2020-07-01 1; 2021-01-01 2021-01-01 1; "
            "2021-10-01 2021-12-01 1");
  EXPECT_EQ(Ask("SELECT city, COUNT(*) WHERE city IN ('Rome', 'Oslo') GROUP BY 1"),
            "Rome 0; Oslo 2; null 0");
}

TEST_F(SqlTest, ShapesTheResult) {
  const std::string by_job = "SELECT job, COUNT(*) AS n FROM people GROUP BY job ";
  EXPECT_EQ(Ask(by_job + "ORDER BY n DESC, 1 LIMIT 3"), "Local-gov 2; Self-emp 1; State-gov 1");
  EXPECT_EQ(Ask(by_job + "ORDER BY job DESC LIMIT 2"), "null 1; State-gov 1");
  EXPECT_EQ(Ask(by_job + "ORDER BY job DESC NULLS LAST OFFSET 2"), "Local-gov 2; null 1");
  EXPECT_EQ(Ask(by_job + "HAVING AVG(age) > 40 ORDER BY SUM(age)"), "State-gov 1; Local-gov 2");
  EXPECT_EQ(Ask(by_job + "HAVING job LIKE 'S%' AND n >= 1 LIMIT ALL"), "Self-emp 1; State-gov 1");
  EXPECT_EQ(Ask("SELECT upper(sex), COUNT(*) / SUM(COUNT(*)) OVER () GROUP BY sex"),
            "FEMALE 0.6; MALE 0.4");
  EXPECT_EQ(Ask("SELECT SUM(COUNT(*)) OVER (PARTITION BY sex) GROUP BY sex, age > 30"),
            "3; 3; 2; 2");
  EXPECT_EQ(Ask("SELECT age / 40 * 40, COUNT(*) GROUP BY age / 40"), "0 3; 40 2");
}

TEST_F(SqlTest, NamesOutputsAsPostgresDoes) {
  EXPECT_EQ(Names("SELECT sex, COUNT(*), Avg(age), COUNT(job), SUM(age) + 1, SUM(age)::int, "
                  "COUNT(*) AS N, COUNT(*) AS \"N\" GROUP BY 1"),
            "Sex count avg count_2 ?column? sum n N");
}

TEST_F(SqlTest, ReadsFilesAsEditorsSaveThem) {
  EXPECT_EQ(
      Ask("\xEF\xBB\xBF-- ages; all\r\nSELECT COUNT(*)\r\nFROM people;;\r\nSELECT SUM(age);\r\n"),
      "5 | 200");
}

TEST_F(SqlTest, ALongBatchKeepsItsOrderAndItsPositions) {
  std::string batch;
  std::vector<std::string> expected;
  for (int i = 0; i < 1200; ++i) {
    absl::StrAppend(&batch, "SELECT COUNT(*) + ", i, " FROM people WHERE cost > -1;\n");
    expected.push_back(absl::StrCat(3 + i));
  }
  EXPECT_EQ(Ask(batch), absl::StrJoin(expected, " | "));
  EXPECT_TRUE(Fails(Run(batch + "oops;" + batch), "line 1201, column 1: syntax error"));
  EXPECT_TRUE(Fails(Run(batch + "SELECT SUM(agee)"), "line 1201, column 12"));
}

TEST_F(SqlTest, RefusalsSayWhereAndWhatToDo) {
  for (const auto& [sql, words] : Cases{
           {"SELECT * FROM people", "column 8: rows cannot be read"},
           {"SELECT age, COUNT(*) FROM people", "\"age\" must be in GROUP BY"},
           {"SELECT sex FROM people GROUP BY sex", "needs an aggregate"},
           {"SELECT 'é' é é", "column 14: syntax error"},
           {"SELECT AVG(hours-per-week)", "double quotes: \"hours-per-week\""},
           {"SELECT AVG(`age`)", "double quotes"},
           {"SELECT COUNT(*) WHERE sex = \"Male\"", "single quotes: 'Male'"},
           {"SELECT COUNT(*) WHERE sex = ‘Male’", "straight quotes"},
           {"SELECT COUNT(*)\nWHERE age > 1 AND sex = 'male'", "line 2, column 23"},
           {"SELECT COUNT(*) WHERE seen > '1/2/2020'", "YYYY-MM-DD"},
           {"SELECT COUNT(*) WHERE age", "not a condition"},
           {"SELECT COUNT(*) WHERE COUNT(*) > 1", "HAVING"},
           {"SELECT COUNT(*) WHERE city LIKE '%o'", "only a prefix"},
           {"SELECT SUM(cost)", "does not bound"},
           {"SELECT AVG(job)", "is text"},
           {"SELECT MEDIAN(job)", "no order"},
           {"SELECT MAX(age)", "PERCENTILE_DISC(0.99)"},
           {"SELECT PERCENTILE_DISC(90) WITHIN GROUP (ORDER BY age)", "from 0 to 1"},
           {"SELECT COUNT(DISTINCT job)", "DISTINCT"},
           {"SELECT COUNT(*) GROUP BY cost", "bins"},
           {"SELECT COUNT(*) GROUP BY 2", "from 1 to 1"},
           {"SELECT COUNT(*) GROUP BY ROLLUP (sex)", "ROLLUP"},
           {"SELECT COUNT(*) FROM a JOIN b ON true", "joins"},
           {"SELECT COUNT(*) WHERE age > (SELECT AVG(age))", "subqueries"},
           {"SELECT SUM(COUNT(*)) OVER (ORDER BY age) GROUP BY age", "cdf"},
           {"SELECT COUNT(*) UNION SELECT COUNT(*)", "UNION"},
           {"SELECT sqrt(COUNT(*))", "no function"},
           {"SELECT COUNT(*) LIMIT -1", "negative"},
           {"DROP TABLE people", "only SELECT"},
           {" ; -- nothing", "no statement"},
           {std::string("S\0E\0", 4), "UTF-8"},
       }) {
    EXPECT_TRUE(Fails(Run(sql), words)) << sql;
  }
}

TEST_F(SqlTest, HugeExpressionsAreAnsweredOrRefusedWithoutCrashing) {
  const auto repeated = [](absl::string_view text, int times) {
    return absl::StrJoin(std::vector(times, text), "");
  };
  EXPECT_TRUE(Fails(Run("SELECT SUM(1" + repeated("+1", 100'000) + ")"), "nested too deeply"));
  EXPECT_FALSE(Run("SELECT SUM(" + repeated("(", 100'000) + ")").ok());
  EXPECT_EQ(Ask("SELECT COUNT(*) GROUP BY age" + repeated(" % 2", 30)), "3; 2");
  EXPECT_EQ(Ask("SELECT COUNT(*) WHERE age IN (" + repeated("1, ", 10'000) + "23)"), "1");
  EXPECT_EQ(Ask("SELECT SUM(CASE age" + repeated(" WHEN 1 THEN 0", 500) +
                " WHEN 52 THEN 1 WHEN 52 THEN 9 END)"),
            "2");
}

TEST_F(SqlTest, OneExpression) {
  const Schema& schema = oracle_.dataset().schema;
  EXPECT_EQ(Must(ParseSqlExpression(schema, "hours-per-week")).node().name, "hours-per-week");
  EXPECT_THAT(ColumnsOf(Must(ParseSqlCondition(schema, "sex = 'Male' AND AGE > 3"))),
              ::testing::ElementsAre("Sex", "age"));
  EXPECT_TRUE(Fails(ParseSqlCondition(schema, "age"), "not a condition"));
  EXPECT_TRUE(Fails(ParseSqlCondition(schema, "age > 3 FROM t"), "one expression"));
  EXPECT_TRUE(Fails(ParseSqlCondition(schema, "age > x"), "column 7"));
}

TEST(NamesDatasetTest, IgnoresCaseAndPunctuation) {
  EXPECT_TRUE(NamesDataset("pums_persons", "PUMS-persons"));
  EXPECT_FALSE(NamesDataset("adul_", "adult"));
}

}  // namespace
}  // namespace privsq
