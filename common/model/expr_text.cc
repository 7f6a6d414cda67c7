// Expressions as SQL-like text.

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "common/model/expr.h"
#include "common/model/expr_shape.h"

namespace privsq {
namespace {

// How tightly an operation binds, and how it is written between its arguments.
struct Infix {
  int strength = 0;
  const char* sign = nullptr;
  const char* mirrored = nullptr;
};

constexpr int kComparison = 4;

Infix InfixOf(Op op) {
  switch (op) {
    case Op::kOr:
      return {1, " OR "};
    case Op::kAnd:
      return {2, " AND "};
    case Op::kEqual:
      return {kComparison, " = ", " = "};
    case Op::kNotEqual:
      return {kComparison, " <> ", " <> "};
    case Op::kLess:
      return {kComparison, " < ", " > "};
    case Op::kLessOrEqual:
      return {kComparison, " <= ", " >= "};
    case Op::kAdd:
      return {5, " + "};
    case Op::kSubtract:
      return {5, " - "};
    case Op::kMultiply:
      return {6, " * "};
    case Op::kDivide:
      return {6, " / "};
    case Op::kNot:
      return {3};
    case Op::kIn:
    case Op::kIsMissing:
      return {kComparison};
    default:
      return {9};
  }
}

class Writer {
 public:
  explicit Writer(size_t max_length) : max_length_(max_length) {}

  void Write(const Expr& expr, int needed) {
    if (full()) return;
    const ExprNode& node = expr.node();
    if (!CheckShape(node).ok()) return Put("?");
    const Infix infix = InfixOf(node.op);
    if (infix.strength < needed) Put("(");
    if (infix.sign != nullptr) {
      WriteInfix(node, infix);
    } else {
      WriteOther(node);
    }
    if (infix.strength < needed) Put(")");
  }

  std::string Finish() && {
    if (!full()) return std::move(text_);
    size_t end = max_length_;
    while (end > 0 && (text_[end] & 0xC0) == 0x80) --end;  // Not inside a UTF-8 character.
    return text_.substr(0, end) + "...";
  }

 private:
  bool full() const { return text_.size() > max_length_; }
  void Put(absl::string_view text) { text_.append(text.data(), text.size()); }

  void WriteName(const std::string& name) {
    const bool plain = !name.empty() && !absl::ascii_isdigit(name[0]) &&
                       std::all_of(name.begin(), name.end(),
                                   [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
    Put(plain ? name : "\"" + absl::StrReplaceAll(name, {{"\"", "\"\""}}) + "\"");
  }

  void WriteValues(const std::vector<Value>& values) {
    for (size_t i = 0; i < values.size() && !full(); ++i) {
      if (i > 0) Put(", ");
      const std::string text = ToString(values[i]);
      const bool quoted = TypeOf(values[i]) == Type::kString || TypeOf(values[i]) == Type::kDate;
      Put(quoted ? "'" + absl::StrReplaceAll(text, {{"'", "''"}}) + "'" : text);
    }
  }

  void WriteInfix(const ExprNode& node, const Infix& infix) {
    if (node.args.empty()) {
      return Put(node.op == Op::kAnd   ? "true"
                 : node.op == Op::kOr  ? "false"
                 : node.op == Op::kAdd ? "0"
                                       : "1");
    }
    if (infix.mirrored != nullptr && node.args[0].node().op == Op::kConstant) {
      Write(node.args[1], infix.strength + 1);
      Put(infix.mirrored);
      return Write(node.args[0], infix.strength + 1);
    }
    for (size_t i = 0; i < node.args.size() && !full(); ++i) {
      if (i > 0) Put(infix.sign);
      Write(node.args[i], infix.strength + (i > 0 || infix.mirrored != nullptr ? 1 : 0));
    }
  }

  void WriteOther(const ExprNode& node) {
    switch (node.op) {
      case Op::kColumn:
        return WriteName(node.name);
      case Op::kConstant:
        return WriteValues(node.values);
      case Op::kNot:
        Put("NOT ");
        return Write(node.args[0], kComparison + 1);
      case Op::kIsMissing:
        Write(node.args[0], kComparison + 1);
        return Put(" IS NULL");
      case Op::kIn:
        Write(node.args[0], kComparison + 1);
        Put(" IN (");
        WriteValues(node.values);
        return Put(")");
      case Op::kLevels:
        if (node.integers.empty()) return Write(node.args[0], 0);
        return WriteCall("merged", node);
      case Op::kDatePart: {
        static constexpr std::array kParts = {"year", "quarter", "month", "day", "dow"};
        return WriteCall(kParts[static_cast<uint64_t>(node.integers[0]) % kParts.size()], node);
      }
      default:
        return WriteCall(OpName(node.op), node);
    }
  }

  void WriteCall(absl::string_view name, const ExprNode& node) {
    Put(name);
    Put("(");
    for (size_t i = 0; i < node.args.size() && !full(); ++i) {
      if (i > 0) Put(", ");
      Write(node.args[i], 0);
    }
    if (node.op == Op::kClamp) {
      Put(", ");
      WriteValues({node.numbers[0], node.numbers[1]});
    } else if (!node.values.empty()) {
      Put(", ");
      WriteValues(node.values);
    }
    Put(")");
  }

  size_t max_length_;
  std::string text_;
};

}  // namespace

std::string ToString(const Expr& expr, size_t max_length) {
  Writer writer(max_length);
  writer.Write(expr, 0);
  return std::move(writer).Finish();
}

}  // namespace privsq
