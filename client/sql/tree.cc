// Turns PostgreSQL's parse tree into Syntax, and refuses whatever Syntax cannot say.

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/sql/syntax.h"

namespace privsq::sql {
namespace {

using Tree = nlohmann::json;

constexpr int kMostDepth = 500;

// The tree leaves out whatever is zero or empty.
const Tree& Part(const Tree& tree, const char* key) {
  static const Tree* const kNothing = new Tree;
  const auto part = tree.find(key);
  return part == tree.end() ? *kNothing : *part;
}

std::string Text(const Tree& tree, const char* key) {
  const Tree& part = Part(tree, key);
  return part.is_string() ? part.get<std::string>() : "";
}

std::string LastName(const Tree& names) { return Text(Part(names.back(), "String"), "sval"); }

Syntax Operator(size_t at, std::string name, std::vector<Syntax> args) {
  return {Syntax::kOperator, at, std::move(name), std::move(args)};
}

Syntax NotIf(bool negated, Syntax condition) {
  if (!negated) return condition;
  Syntax negation = Operator(condition.at, "not", {});
  negation.args.push_back(std::move(condition));
  return negation;
}

// Keeps the first refusal, so that the walk reads straight through.
class Reader {
 public:
  Reader(const Source& source, size_t offset) : source_(source), offset_(offset) {}

  const absl::Status& status() const { return status_; }

  Select Statement(const Tree& raw) {
    at_ = offset_ + raw.value("stmt_location", 0);
    at_ = source_.text().find_first_not_of(" \t\r\n;", at_);
    const Tree& tree = Part(Part(raw, "stmt"), "SelectStmt");
    Select select;
    if (tree.is_null()) Refuse("only SELECT statements can be asked");
    if (Text(tree, "op") != "SETOP_NONE")
      Refuse("UNION and the like are not supported; separate statements with ';'");
    if (tree.contains("withClause")) Refuse("WITH is not supported; write one SELECT on the table");
    if (tree.contains("distinctClause"))
      Refuse("DISTINCT is not supported; use GROUP BY with COUNT(*)");
    for (const char* clause : {"intoClause", "valuesLists", "windowClause", "lockingClause"}) {
      if (tree.contains(clause)) Refuse("INTO, VALUES, WINDOW and FOR UPDATE are not supported");
    }
    if (Text(tree, "limitOption") == "LIMIT_OPTION_WITH_TIES") Refuse("WITH TIES is not supported");
    if (!tree.contains("targetList")) Refuse("SELECT needs something to select, such as COUNT(*)");

    for (const Tree& item : Part(tree, "targetList")) {
      const Tree& target = Part(item, "ResTarget");
      select.items.push_back({Read(Part(target, "val")), Text(target, "name")});
    }
    ReadFrom(Part(tree, "fromClause"), select);
    select.where = Optional(tree, "whereClause");
    for (const Tree& key : Part(tree, "groupClause")) {
      AddAll(key.contains("RowExpr") ? Part(key["RowExpr"], "args") : key, select.group_by);
    }
    select.having = Optional(tree, "havingClause");
    for (const Tree& item : Part(tree, "sortClause")) select.order_by.push_back(Order(item));
    select.limit = Optional(tree, "limitCount");
    select.offset = Optional(tree, "limitOffset");
    return select;
  }

 private:
  void Refuse(absl::string_view message) {
    if (status_.ok()) status_ = source_.Error(at_, message);
  }

  size_t Locate(const Tree& tree) {
    const Tree& location = Part(tree, "location");
    if (location.is_number_unsigned()) at_ = offset_ + location.get<size_t>();
    return at_;
  }

  std::optional<Syntax> Optional(const Tree& tree, const char* key) {
    if (!tree.contains(key)) return std::nullopt;
    return Read(tree[key]);
  }

  // Adds each node of a list, or one node, or none.
  void AddAll(const Tree& trees, std::vector<Syntax>& list) {
    if (trees.is_object()) return list.push_back(Read(trees));
    for (const Tree& tree : trees) list.push_back(Read(tree));
  }

  std::vector<Syntax> All(const Tree& tree, std::initializer_list<const char*> keys) {
    std::vector<Syntax> list;
    for (const char* key : keys) AddAll(Part(tree, key), list);
    return list;
  }

  void ReadFrom(const Tree& tables, Select& select) {
    if (tables.empty()) return;
    const Tree& table = Part(tables[0], "RangeVar");
    const size_t from = absl::AsciiStrToLower(source_.From(at_).substr(0, 200)).find("from");
    if (from != std::string::npos) at_ += from;
    if (tables.size() > 1 || table.is_null() || Part(table, "alias").contains("colnames")) {
      Refuse("FROM takes the name of one dataset; joins and subqueries are not supported");
    }
    select.table = Text(table, "relname");
    select.table_alias = Text(Part(table, "alias"), "aliasname");
    select.table_at = Locate(table);
  }

  OrderItem Order(const Tree& item) {
    const Tree& tree = Part(item, "SortBy");
    OrderItem order{Read(Part(tree, "node")), Text(tree, "sortby_dir") == "SORTBY_DESC"};
    if (tree.contains("useOp")) Refuse("write ASC or DESC instead of USING");
    const std::string nulls = Text(tree, "sortby_nulls");
    order.nulls_first =
        nulls == "SORTBY_NULLS_DEFAULT" ? order.descending : nulls == "SORTBY_NULLS_FIRST";
    return order;
  }

  Syntax Read(const Tree& wrapper) {
    if (depth_ >= kMostDepth) Refuse("this expression is nested too deeply");
    if (!status_.ok() || wrapper.empty()) return {};
    ++depth_;
    Syntax syntax = ReadNode(wrapper.begin().key(), wrapper.front());
    --depth_;
    return syntax;
  }

  Syntax ReadNode(const std::string& type, const Tree& tree) {
    const size_t at = Locate(tree);
    if (type == "A_Const") return {.at = at, .value = Constant(tree)};
    if (type == "ColumnRef") return Column(Part(tree, "fields"));
    if (type == "A_Expr") return Operation(tree);
    if (type == "FuncCall") return Function(tree);
    if (type == "CaseExpr") return Case(tree);
    if (type == "List") return {Syntax::kList, at, "", All(tree, {"items"})};
    if (type == "A_ArrayExpr") return {Syntax::kList, at, "", All(tree, {"elements"})};
    if (type == "CoalesceExpr") return {Syntax::kFunction, at, "coalesce", All(tree, {"args"})};
    if (type == "MinMaxExpr") {
      const char* name = Text(tree, "op") == "IS_LEAST" ? "least" : "greatest";
      return {Syntax::kFunction, at, name, All(tree, {"args"})};
    }
    if (type == "BoolExpr") {
      const std::string name = absl::AsciiStrToLower(Text(tree, "boolop"));
      return Operator(at, name.substr(0, name.find('_')), All(tree, {"args"}));
    }
    if (type == "NullTest" || type == "BooleanTest") {
      const std::string test =
          absl::AsciiStrToLower(Text(tree, "nulltesttype") + Text(tree, "booltesttype"));
      const std::string name =
          absl::StrReplaceAll(test, {{"_not", ""}, {"_", " "}, {"unknown", "null"}});
      return NotIf(absl::StrContains(test, "_not"), Operator(at, name, All(tree, {"arg"})));
    }
    if (type == "TypeCast") {
      const Tree& to = Part(tree, "typeName");
      if (to.contains("arrayBounds")) Refuse("casts to arrays are not supported");
      Syntax cast{Syntax::kCast, Locate(to), LastName(Part(to, "names")), All(tree, {"arg"})};
      AddAll(Part(to, "typmods"), cast.args);
      return cast;
    }
    if (type == "SQLValueFunction") {
      size_t end = at;
      if (Text(tree, "op") == "SVFOP_CURRENT_DATE") return {Syntax::kFunction, at, "current_date"};
      return {Syntax::kColumn, at, source_.ReadName(end)};  // Such as a column called user.
    }
    Refuse(type == "SubLink"       ? "subqueries are not supported"
           : type == "GroupingSet" ? "ROLLUP, CUBE and GROUPING SETS are not supported; write a "
                                     "statement for each table, separated by ';'"
                                   : "this kind of expression is not supported");
    return {};
  }

  Value Constant(const Tree& tree) {
    if (tree.contains("sval")) return Text(tree["sval"], "sval");
    if (tree.contains("boolval")) return tree["boolval"].value("boolval", false);
    if (tree.contains("ival")) {
      return tree["ival"].empty() ? NegativeOrZero() : tree["ival"]["ival"].get<int64_t>();
    }
    if (tree.contains("isnull")) return Missing{};
    const std::string digits = Text(Part(tree, "fval"), "fval");
    if (int64_t integer = 0; absl::SimpleAtoi(digits, &integer)) return integer;
    if (double number = 0; absl::SimpleAtod(digits, &number) && std::isfinite(number))
      return number;
    Refuse("this is not a number that can be used");
    return Missing{};
  }

  // libpg_query 15-4.0 writes a negative integer as it does zero, so its digits are read again.
  int64_t NegativeOrZero() {
    absl::string_view rest = source_.From(at_);
    for (int comments = 0; !rest.empty() && (comments > 0 || !absl::ascii_isdigit(rest[0]));) {
      if (absl::ConsumePrefix(&rest, "/*")) {
        ++comments;
      } else if (comments > 0 && absl::ConsumePrefix(&rest, "*/")) {
        --comments;
      } else if (comments == 0 && absl::StartsWith(rest, "--")) {
        rest = absl::ClippedSubstr(rest, rest.find_first_of("\r\n"));
      } else {
        rest.remove_prefix(1);
      }
    }
    int64_t size = 0;
    if (!absl::SimpleAtoi(rest.substr(0, rest.find_first_not_of("0123456789")), &size)) {
      Refuse("this is not a number that can be used");
    }
    return -size;
  }

  Syntax Column(const Tree& fields) {
    if (fields.back().contains("A_Star")) return {Syntax::kStar, at_};
    Syntax column{Syntax::kColumn, at_};
    size_t next = at_;
    for (const Tree& field : fields) {
      const std::string parsed = Text(Part(field, "String"), "sval");
      const std::string typed = source_.ReadName(next);
      if (!column.name.empty()) column.value = column.name;
      column.name = absl::StartsWithIgnoreCase(typed, parsed) ? typed : parsed;
    }
    return column;
  }

  Syntax Operation(const Tree& tree) {
    const std::string kind = Text(tree, "kind");
    const std::string name = LastName(Part(tree, "name"));
    const size_t at = at_;
    const auto apply = [&](bool negated, std::string words) {
      return NotIf(negated, Operator(at, std::move(words), All(tree, {"lexpr", "rexpr"})));
    };
    if (kind == "AEXPR_OP") return apply(false, name);
    if (kind == "AEXPR_IN") return apply(name == "<>", "in");
    if (kind == "AEXPR_OP_ANY" && name == "=") return apply(false, "in");
    if (kind == "AEXPR_OP_ALL" && name == "<>") return apply(true, "in");
    if (kind == "AEXPR_LIKE") return apply(name[0] == '!', "like");
    if (kind == "AEXPR_ILIKE") return apply(name[0] == '!', "ilike");
    if (absl::EndsWith(kind, "_BETWEEN")) return apply(kind != "AEXPR_BETWEEN", "between");
    if (absl::EndsWith(kind, "_DISTINCT")) return apply(kind == "AEXPR_DISTINCT", "is the same as");
    if (kind == "AEXPR_NULLIF")
      return {Syntax::kFunction, at, "nullif", All(tree, {"lexpr", "rexpr"})};
    Refuse("this operator is not supported");
    return {};
  }

  Syntax Function(const Tree& tree) {
    Syntax call{Syntax::kFunction, at_, absl::AsciiStrToLower(LastName(Part(tree, "funcname")))};
    if (tree.contains("agg_distinct")) {
      Refuse("DISTINCT in an aggregate is not supported; GROUP BY the column to see its values");
    }
    const Tree& over = Part(tree, "over");
    constexpr int kOwnFrame = 1;  // FRAMEOPTION_NONDEFAULT
    if (over.contains("orderClause") || over.contains("name") || over.contains("refname") ||
        (over.is_object() && (over.value("frameOptions", 0) & kOwnFrame) != 0)) {
      Refuse("OVER takes only PARTITION BY; for running totals, ask for a cdf");
    }
    const Tree& order = Part(tree, "agg_order");
    if (order.size() != (tree.contains("agg_within_group") ? 1 : 0)) {
      Refuse("only WITHIN GROUP takes an ORDER BY here, with one value");
    }
    call.args = All(tree, {"args"});
    if (tree.contains("agg_star")) call.args.push_back({Syntax::kStar, call.at});
    call.filter = All(tree, {"agg_filter"});
    for (const Tree& item : order) {
      OrderItem value = Order(item);
      call.descending = value.descending;
      call.within_group.push_back(std::move(value.value));
    }
    if (!over.is_null()) call.partition = All(over, {"partitionClause"});
    return call;
  }

  // The subject of `CASE x WHEN ...` comes first, and is named.
  Syntax Case(const Tree& tree) {
    Syntax choice{Syntax::kCase, at_, tree.contains("arg") ? "subject" : "", All(tree, {"arg"})};
    for (const Tree& branch : Part(tree, "args")) {
      AddAll(Part(Part(branch, "CaseWhen"), "expr"), choice.args);
      AddAll(Part(Part(branch, "CaseWhen"), "result"), choice.args);
    }
    choice.args.push_back(Optional(tree, "defresult").value_or(Syntax{.at = choice.at}));
    return choice;
  }

  const Source& source_;
  size_t offset_;
  size_t at_ = 0;  // Of the last node that had a location.
  int depth_ = 0;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<std::vector<Select>> ReadTree(const Source& source, size_t offset,
                                             const char* json) {
  const Tree tree = Tree::parse(json, nullptr, /*allow_exceptions=*/false);
  if (tree.is_discarded()) return source.Error(offset, "a string here is not UTF-8 text");
  Reader reader(source, offset);
  std::vector<Select> statements;
  for (const Tree& raw : Part(tree, "stmts")) {
    statements.push_back(reader.Statement(raw));
    PRIVSQ_RETURN_IF_ERROR(reader.status());
  }
  return statements;
}

}  // namespace privsq::sql
