// Gives SQL's names and operators their meaning on a schema.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/sql/syntax.h"
#include "common/model/program.h"

namespace privsq::sql {

struct Bound {
  Expr expr = Value();
  // As PostgreSQL types it, which decides what `/` does. Empty for NULL.
  std::optional<Type> type;
  bool noisy = false;  // It holds an aggregate, so it is worked out from the answers.
};

Bound Literal(Value value);
// The value, if `bound` reads no row.
std::optional<Value> ConstantOf(const Bound& bound);
// Gives each literal the type of the other values, and returns the type that they share.
absl::StatusOr<std::optional<Type>> Unify(const std::vector<Bound*>& values);

// The first of `results` whose condition holds. There is one more result than conditions.
Expr FirstThatHolds(std::span<const Expr> conditions, std::span<const Expr> results);

class Binder {
 public:
  // Sees each column and call first. If it returns a value, that is its meaning.
  using Hook = std::function<absl::StatusOr<std::optional<Bound>>(const Syntax&)>;

  // `program` checks each part as it is bound, so that an error has its position.
  Binder(const Source& source, Program& program, std::vector<std::string> table_names,
         Hook hook = {})
      : source_(source),
        program_(program),
        tables_(std::move(table_names)),
        hook_(std::move(hook)) {}

  absl::StatusOr<Bound> Bind(const Syntax& syntax);
  absl::StatusOr<Bound> BindCondition(const Syntax& syntax);
  absl::StatusOr<double> BindNumber(const Syntax& syntax);  // A constant.

 private:
  absl::StatusOr<Bound> Column(const Syntax& syntax) const;
  absl::Status AddArguments(const Syntax& syntax, std::vector<Bound>& args);

  const Source& source_;
  Program& program_;
  std::vector<std::string> tables_;
  Hook hook_;
};

// What each kind of syntax makes of its bound arguments, among which lists are spread out.
absl::StatusOr<Bound> BindOperator(const Schema& schema, const Syntax& syntax,
                                   std::vector<Bound>& args);
absl::StatusOr<Bound> BindCase(const Syntax& syntax, std::vector<Bound>& args);
absl::StatusOr<Bound> BindFunction(const Schema& schema, const Syntax& syntax,
                                   std::vector<Bound>& args);
absl::StatusOr<Bound> BindCast(const Schema& schema, const Syntax& syntax,
                               std::vector<Bound>& args);

bool IsAggregate(absl::string_view function);

}  // namespace privsq::sql
