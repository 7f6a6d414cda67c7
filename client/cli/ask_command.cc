// `privsq query`, `cdf` and `describe`.

#include "client/cli/asking.h"
#include "client/cli/result_output.h"
#include "client/sql/expression.h"
#include "client/sql/sql.h"
#include "client/stats/cdf.h"
#include "client/stats/describe.h"
#include "common/model/files.h"
#include "common/model/printable.h"
#include "common/model/program.h"

namespace privsq::cli {
namespace {

class QueryCommand final : public AskingCommand {
  void Declare(Flags& flags) override {
    flags.Add("sql", &sql_, "SELECT statements, separated by ';'").Placeholder("SQL");
    flags.Add("-f,--file", &file_, "Read them from a file, or - for standard input")
        .Placeholder("FILE");
    DeclareShared(flags);
    spend_.DeclareMargin(flags);
    flags
        .Add("--max-groups", &options_.open_groups,
             "The most values to show of a column with no public list (default 1000)")
        .Placeholder("N");
  }

  absl::Status Run() override {
    if (sql_.empty() == file_.empty()) {
      return BadInput(
          "give the SQL in quotes or with --file, as in: privsq query \"SELECT COUNT(*)\" "
          "--tolerance 0.01");
    }
    if (!file_.empty()) {
      PRIVSQ_ASSIGN_OR_RETURN(sql_, ReadFile(file_ == "-" ? "/dev/stdin" : file_));
    }
    PRIVSQ_ASSIGN_OR_RETURN(const SqlBatch batch, SqlBatch::Parse(sql_));
    PRIVSQ_RETURN_IF_ERROR(Open(batch.table()));
    return Show(batch.Run(oracle(), options_));
  }

  std::string sql_;
  std::string file_;
};

class CdfCommand final : public AskingCommand {
  void Declare(Flags& flags) override {
    flags.Add("column", &column_, "A column, or a SQL expression").Placeholder("COLUMN").Required();
    flags.Add("--where", &where_, "Only the rows where this SQL condition holds")
        .Placeholder("SQL");
    flags.Add("--at", &at_, "The points to evaluate at");
    flags.Add("--points", &request_.points, "Or the most points to choose").Placeholder("N");
    DeclareShared(flags);
  }

  absl::Status Run() override {
    PRIVSQ_RETURN_IF_ERROR(Open());
    const Schema& schema = oracle().dataset().schema;
    PRIVSQ_ASSIGN_OR_RETURN(request_.value, ParseSqlExpression(schema, column_));
    PRIVSQ_ASSIGN_OR_RETURN(request_.filter, Filter(where_));
    request_.name = request_.value.node().op == Op::kColumn ? request_.value.node().name : column_;
    PRIVSQ_ASSIGN_OR_RETURN(const ExprType type, TypeOf(schema, request_.value));
    for (const std::string& text : at_) {
      std::optional<Value> point = ParseValue(text, type.type);
      if (!point) return BadInput("--at: ", Quoted(text), " is not of type ", TypeName(type.type));
      request_.at.push_back(*std::move(point));
    }
    return Show(Cdf(oracle(), request_, options_));
  }

  void PrintTables(const std::vector<ResultTable>& tables) override {
    std::vector<ResultTable> with_bars = tables;
    for (ResultTable& table : with_bars) table.columns[1].counts = true;
    AskingCommand::PrintTables(with_bars);
  }

  std::string column_;
  std::string where_;
  std::vector<std::string> at_;
  CdfRequest request_;
};

class DescribeCommand final : public AskingCommand {
  void Declare(Flags& flags) override {
    flags.Add("--columns", &columns_, "Only these columns, each of which is then more accurate");
    flags.Add("--where", &where_, "Only the rows where this SQL condition holds")
        .Placeholder("SQL");
    DeclareShared(flags);
  }

  absl::Status Run() override {
    PRIVSQ_RETURN_IF_ERROR(Open());
    PRIVSQ_ASSIGN_OR_RETURN(const Expr filter, Filter(where_));
    return Show(Describe(oracle(), columns_, filter, options_));
  }

  void PrintTables(const std::vector<ResultTable>& tables) override {
    if (tables.empty()) return;
    PrintTableDownwards(tables[0], 2, spend_.confidence);
    PrintLine();
    if (tables[1].rows() > 0) AskingCommand::PrintTables({tables[1]});
  }

  std::vector<std::string> columns_;
  std::string where_;
};

const Registration<QueryCommand> kQuery(
    "query", "Answer SQL, with an interval on every answer", Section::kAsk,
    "privsq query \"SELECT sex, COUNT(*), AVG(age) FROM adult GROUP BY sex\" --tolerance 0.01\n"
    "privsq query --file batch.sql --epsilon 0.2 --quote");
const Registration<CdfCommand> kCdf(
    "cdf", "The share of rows at or below each value of a column", Section::kAsk,
    "privsq cdf age --tolerance 0.01\n"
    "privsq cdf age --where \"sex = 'Female'\" --at 30,45,60 --epsilon 0.1");
const Registration<DescribeCommand> kDescribe("describe", "Summarise every column, for one price",
                                              Section::kAsk, "privsq describe --epsilon 0.5");

}  // namespace
}  // namespace privsq::cli
