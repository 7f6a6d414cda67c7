#include "client/sql/sql.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "client/sql/expression.h"
#include "client/sql/statement.h"
#include "client/stats/purchase.h"
#include "common/model/limits.h"
#include "common/model/printable.h"

namespace privsq {
namespace {

// The checks of a long batch start afresh this often, so that they need little memory.
constexpr size_t kStatementsPerProgram = 1000;

absl::StatusOr<Expr> ParseOne(const Schema& schema, absl::string_view text, bool condition) {
  constexpr absl::string_view kStart = "SELECT ";
  const sql::Source source(absl::StrCat(kStart, text), kStart.size());
  Program program(schema);
  sql::Syntax syntax{sql::Syntax::kColumn, kStart.size(), std::string(text)};
  if (!schema.Find(text).ok()) {
    if (absl::StripAsciiWhitespace(text).empty()) return BadInput("the expression is empty");
    PRIVSQ_ASSIGN_OR_RETURN(std::vector<sql::Select> statements, sql::Parse(source));
    const sql::Select& select = statements[0];
    if (statements.size() > 1 || select.items.size() > 1 || !select.items[0].alias.empty() ||
        !select.table.empty() || select.where || !select.group_by.empty() || select.having ||
        !select.order_by.empty() || select.limit || select.offset) {
      return source.Error(
          0,
          "write one expression, such as age > 40; a name that has spaces goes in double quotes");
    }
    syntax = select.items[0].value;
  }
  sql::Binder binder(source, program, {});
  PRIVSQ_ASSIGN_OR_RETURN(const sql::Bound bound,
                          condition ? binder.BindCondition(syntax) : binder.Bind(syntax));
  return bound.expr;
}

}  // namespace

struct SqlBatch::Parsed {
  sql::Source source;
  std::vector<sql::Select> selects;
};

absl::StatusOr<SqlBatch> SqlBatch::Parse(absl::string_view text) {
  if (text.size() > limits::kMessageBytes) {
    return BadInput("a batch may have at most ", limits::kMessageBytes >> 20, " MiB of SQL");
  }
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");  // A byte-order mark.
  auto parsed = std::make_shared<Parsed>(Parsed{sql::Source(std::string(text))});
  PRIVSQ_ASSIGN_OR_RETURN(parsed->selects, sql::Parse(parsed->source));
  if (parsed->selects.empty()) return BadInput("there is no statement; try SELECT COUNT(*)");
  SqlBatch batch;
  batch.parsed_ = std::move(parsed);
  return batch;
}

std::string SqlBatch::table() const { return parsed_->selects[0].table; }

absl::StatusOr<Results> SqlBatch::Run(Oracle& oracle, const AskOptions& options,
                                      bool any_table) const {
  const Dataset& dataset = oracle.dataset();
  std::optional<Program> program;
  std::vector<sql::Statement> statements;
  std::vector<Summary> summaries;
  for (const sql::Select& select : parsed_->selects) {
    if (!select.table.empty() && !any_table && !IsExact(oracle) &&
        !NamesDataset(select.table, dataset.name)) {
      return parsed_->source.Error(select.table_at, "the dataset is ", Quoted(dataset.name),
                                   ", not ", Quoted(select.table));
    }
    if (statements.size() % kStatementsPerProgram == 0) program.emplace(dataset.schema);
    PRIVSQ_ASSIGN_OR_RETURN(statements.emplace_back(),
                            sql::BindStatement(parsed_->source, *program, select));
    summaries.push_back(statements.back().summary);
  }
  PRIVSQ_ASSIGN_OR_RETURN(Results results, Summarize(oracle, summaries, options));
  for (size_t i = 0; i < results.tables.size(); ++i) {
    results.tables[i] = sql::Shape(statements[i], std::move(results.tables[i]));
  }
  return results;
}

absl::StatusOr<Results> RunSql(Oracle& oracle, absl::string_view text, const AskOptions& options) {
  PRIVSQ_ASSIGN_OR_RETURN(const SqlBatch batch, SqlBatch::Parse(text));
  return batch.Run(oracle, options);
}

bool NamesDataset(absl::string_view written, absl::string_view dataset) {
  constexpr size_t kLongestName = 63;  // PostgreSQL's parser cuts names short.
  return std::ranges::equal(written, dataset.substr(0, kLongestName), [](char a, char b) {
    return absl::ascii_tolower(a) == absl::ascii_tolower(b) ||
           (a == '_' && !absl::ascii_isalnum(b));
  });
}

absl::StatusOr<Expr> ParseSqlExpression(const Schema& schema, absl::string_view text) {
  return ParseOne(schema, text, /*condition=*/false);
}

absl::StatusOr<Expr> ParseSqlCondition(const Schema& schema, absl::string_view text) {
  return ParseOne(schema, text, /*condition=*/true);
}

}  // namespace privsq
