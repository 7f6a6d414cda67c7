#include "common/model/statistic.h"

#include "absl/strings/str_cat.h"

namespace privsq {
namespace {

bool IsConstant(const Expr& expr, const Value& value) {
  const ExprNode& node = expr.node();
  return node.op == Op::kConstant && node.values.size() == 1 && node.values[0] == value;
}

}  // namespace

Statistic Statistic::Where(Expr condition) const {
  return {value, IsConstant(filter, true) ? std::move(condition) : filter && condition, keys};
}

Statistic Statistic::By(Key key) const {
  Statistic grouped = *this;
  grouped.keys.push_back(std::move(key));
  return grouped;
}

Statistic Count() {
  static const Statistic& count = *new Statistic;
  return count;
}

Statistic Sum(Expr value) { return {std::move(value), Count().filter, {}}; }

std::string ToString(const Statistic& statistic, size_t max_length) {
  std::string text = IsConstant(statistic.value, int64_t{1})
                         ? "COUNT(*)"
                         : absl::StrCat("SUM(", ToString(statistic.value, max_length), ")");
  const auto append = [&](absl::string_view word, const Expr& expr) {
    if (text.size() < max_length)
      absl::StrAppend(&text, word, ToString(expr, max_length - text.size()));
  };
  if (!IsConstant(statistic.filter, true)) append(" WHERE ", statistic.filter);
  for (size_t i = 0; i < statistic.keys.size(); ++i) {
    append(i == 0 ? " GROUP BY " : ", ", statistic.keys[i].expr());
  }
  return text;
}

}  // namespace privsq
