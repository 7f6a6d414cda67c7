// The closed expression language, as analysts write it:
//
//   const Expr long_hours = Col("hours-per-week") > 40 && Col("sex") == "Female";
//
// An expression is an immutable value that is cheap to copy. Building one never fails: names and
// types are checked against a schema by `Program`. Missing values follow SQL's rules, and no
// expression can fail on a row.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/model/value.h"

namespace privsq {

// The numbers are those of the protocol.
enum class Op : uint8_t {
  kColumn = 1,  // name
  kConstant,    // values[0]
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kIn,  // args[0] is one of `values`
  kIsMissing,
  kNot,
  kAnd,  // kAnd to kMultiply, kLeast, kGreatest and kCoalesce take any number of arguments
  kOr,
  kParity,
  kAdd,
  kMultiply,
  kSubtract,
  kDivide,
  kLeast,
  kGreatest,
  kClamp,  // numbers = {low, high}
  kAbs,
  kFloor,
  kTruncate,
  kSigmoid,
  kIf,
  kCoalesce,
  kDatePart,  // integers = {DatePart}
  kHash,      // integers = {a high, a low, b high, b low, bits}
  kLookup,    // args are keys; `numbers` is the table
  kLevels,    // The three kinds of key. `integers`, if any, merges their groups.
  kBins,      // values = edges
  kListed,    // values = the list
};

struct ExprNode;

class Expr {
 public:
  // Constants convert implicitly, so that `Col("age") > 40` reads as it should.
  // NOLINTBEGIN(google-explicit-constructor)
  Expr(Value constant);
  template <std::integral Integer>
  Expr(Integer constant)
      : Expr(std::same_as<Integer, bool> ? Value(constant != 0)
                                         : Value(static_cast<int64_t>(constant))) {}
  Expr(double constant) : Expr(Value(constant)) {}
  Expr(Date constant) : Expr(Value(constant)) {}
  Expr(std::string constant) : Expr(Value(std::move(constant))) {}
  Expr(const char* constant) : Expr(Value(std::string(constant))) {}
  // NOLINTEND(google-explicit-constructor)
  explicit Expr(ExprNode node);

  const ExprNode& node() const { return *node_; }
  // Whether another Expr holds the same node. A walk need remember only the nodes that are shared.
  bool shared() const { return node_.use_count() > 1; }

 private:
  std::shared_ptr<const ExprNode> node_;
};

struct ExprNode {
  Op op = Op::kConstant;
  std::vector<Expr> args;
  std::string name;
  std::vector<Value> values;
  std::vector<double> numbers;
  std::vector<int64_t> integers;
  int depth = 1;  // Set by Expr.
};

// Puts every row into exactly one of a public list of groups.
class Key {
 public:
  // One group for each possible value of `source`, and a last one for missing values if there can
  // be any. `source` is a listed column, a condition, a choice among strings, or a bounded integer
  // or date.
  Key(Expr source);  // NOLINT(google-explicit-constructor)

  // For rising `edges` e0, e1, ...: the groups x < e0, e0 <= x < e1, ..., x >= the last edge, and
  // then one for missing values if there can be any.
  static Key Bins(Expr source, std::vector<Value> edges);

  // One group for each of `values`, then one for all other values, and then one for missing values
  // if there can be any. This is how open columns are grouped.
  static Key Listed(Expr source, std::vector<Value> values);

  // Sends this key's group i, the missing one included, to group `merged[i]`.
  Key Merged(const std::vector<int32_t>& merged) const;

  // As an expression, a key is the index of the row's group.
  const Expr& expr() const { return expr_; }
  const Expr& source() const { return expr_.node().args[0]; }

 private:
  Expr expr_;
};

Expr Col(std::string name);

Expr operator==(Expr a, Expr b);
Expr operator!=(Expr a, Expr b);
Expr operator<(Expr a, Expr b);
Expr operator<=(Expr a, Expr b);
Expr operator>(Expr a, Expr b);
Expr operator>=(Expr a, Expr b);
Expr Between(const Expr& x, Expr low, Expr high);
Expr In(Expr x, std::vector<Value> values);
Expr IsNull(Expr x);

Expr operator!(Expr a);
Expr operator&&(Expr a, Expr b);
Expr operator||(Expr a, Expr b);
Expr All(std::vector<Expr> conditions);  // True if there are none.
Expr Any(std::vector<Expr> conditions);  // False if there are none.
// True if an odd number of `conditions` hold.
Expr Parity(std::vector<Expr> conditions);
// True if `condition` is true; false if it is false or missing.
Expr IsTrue(Expr condition);

// Arithmetic is in doubles. Conditions count as 0 and 1, and dates as days.
Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator-(Expr a);
Expr operator*(Expr a, Expr b);
Expr operator/(Expr a, Expr b);  // Real division. Missing where `b` is 0.
Expr Total(std::vector<Expr> terms);
Expr Least(std::vector<Expr> terms);  // Skips missing terms, as PostgreSQL does.
Expr Greatest(std::vector<Expr> terms);
Expr Clamp(Expr x, double low, double high);
Expr Abs(Expr x);
Expr Floor(Expr x);
Expr Truncate(Expr x);
Expr Sigmoid(Expr x);

// `otherwise` where `condition` is false or missing.
Expr If(Expr condition, Expr then, Expr otherwise);
Expr Coalesce(std::vector<Expr> choices);
Expr Extract(DatePart part, Expr date);

// `table[cell]`, where cells run over the groups of `keys` with the last key fastest.
Expr Lookup(const std::vector<Key>& keys, std::vector<double> table);

// A member of a pairwise-independent family: the top `bits` (1 to 32) of a * x + b modulo 2^128,
// where x is the rank of the column's value as an unsigned integer, or the Fingerprint of an open
// string. Draw all four words uniformly.
struct HashSeed {
  uint64_t a_high = 0, a_low = 0, b_high = 0, b_low = 0;
};
Expr Hash(Expr column, const HashSeed& seed, int bits);

// The name of an operation in saved files and messages.
absl::string_view OpName(Op op);

// SQL-like text for people, cut short after about `max_length` bytes.
std::string ToString(const Expr& expr, size_t max_length = 1000);

// The columns that `expr` names, each once, in order of first use.
std::vector<std::string> ColumnsOf(const Expr& expr);

}  // namespace privsq
