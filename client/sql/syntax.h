// SELECT statements as PostgreSQL's parser reads them, cut down to what can be answered.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/sql/source.h"
#include "common/model/value.h"

namespace privsq::sql {

inline constexpr size_t kMostStatementBytes = 4 << 20;

struct Syntax {
  enum Kind : uint8_t {
    kConstant,
    kColumn,
    kStar,
    kOperator,  // `name` is a sign, or words such as "and", "is null", "in" or "like".
    kFunction,
    kCast,  // `name` is the type, and its modifiers follow the argument.
    kCase,  // Conditions and results in turn, then the ELSE.
    kList,
  };

  Kind kind = kConstant;
  size_t at = 0;
  std::string name;
  std::vector<Syntax> args;
  Value value;  // A constant's own; or for a column, the table's name if that was written.

  // Of an aggregate. These lists have at most one entry.
  std::vector<Syntax> filter;
  std::vector<Syntax> within_group;
  bool descending = false;
  std::optional<std::vector<Syntax>> partition;  // Set by OVER.
};

struct SelectItem {
  Syntax value;
  std::string alias;
};

struct OrderItem {
  Syntax value;
  bool descending = false;
  bool nulls_first = false;
};

struct Select {
  std::vector<SelectItem> items;
  std::string table;  // Empty without FROM.
  std::string table_alias;
  size_t table_at = 0;
  std::optional<Syntax> where;
  std::vector<Syntax> group_by;
  std::optional<Syntax> having;
  std::vector<OrderItem> order_by;
  std::optional<Syntax> limit;
  std::optional<Syntax> offset;
};

absl::StatusOr<std::vector<Select>> Parse(const Source& source);

// Reads libpg_query's JSON for the text that starts at byte `offset`.
absl::StatusOr<std::vector<Select>> ReadTree(const Source& source, size_t offset, const char* json);

}  // namespace privsq::sql
