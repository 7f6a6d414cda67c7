#include "common/model/expr_shape.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/model/limits.h"

namespace privsq {
namespace {

constexpr int kAny = -1;

// How many of each part an operation takes.
struct Shape {
  const char* name;
  int args = 0;
  int values = 0;
  int numbers = 0;
  int integers = 0;
};

// In the order of Op.
constexpr std::array<Shape, static_cast<size_t>(Op::kListed)> kShapes = {{
    {"column"},
    {"constant", 0, 1},
    {"equal", 2},
    {"not_equal", 2},
    {"less", 2},
    {"less_or_equal", 2},
    {"in", 1, kAny},
    {"is_missing", 1},
    {"not", 1},
    {"and", kAny},
    {"or", kAny},
    {"parity", kAny},
    {"add", kAny},
    {"multiply", kAny},
    {"subtract", 2},
    {"divide", 2},
    {"least", kAny},
    {"greatest", kAny},
    {"clamp", 1, 0, 2},
    {"abs", 1},
    {"floor", 1},
    {"truncate", 1},
    {"sigmoid", 1},
    {"if", 3},
    {"coalesce", kAny},
    {"date_part", 1, 0, 0, 1},
    {"hash", 1, 0, 0, 5},
    {"lookup", kAny, 0, kAny},
    {"levels", 1, 0, 0, kAny},
    {"bins", 1, kAny, 0, kAny},
    {"listed", 1, kAny, 0, kAny},
}};

bool Exists(Op op) { return op >= Op::kColumn && op <= Op::kListed; }

absl::Status CheckConstant(const Value& value) {
  if (const auto* number = std::get_if<double>(&value);
      number != nullptr && !std::isfinite(*number)) {
    return BadInput("a constant must be a finite number");
  }
  if (const auto* date = std::get_if<Date>(&value);
      date != nullptr && (date->days < Date::kFirst || date->days > Date::kLast)) {
    return BadInput("a date must be in the years 1 to 9999");
  }
  if (const auto* text = std::get_if<std::string>(&value);
      text != nullptr && text->size() > limits::kTextBytes) {
    return BadInput("a string may have at most ", limits::kTextBytes, " bytes");
  }
  return absl::OkStatus();
}

}  // namespace

absl::string_view OpName(Op op) {
  return Exists(op) ? kShapes[static_cast<size_t>(op) - 1].name : "unknown";
}

std::optional<Op> OpNamed(absl::string_view name) {
  for (size_t i = 0; i < kShapes.size(); ++i) {
    if (name == kShapes[i].name) return static_cast<Op>(i + 1);
  }
  return std::nullopt;
}

absl::Status CheckShape(const ExprNode& node) {
  if (!Exists(node.op)) return BadInput("an expression has an unknown operation");
  if (node.depth > limits::kDepth) {
    return BadInput("an expression is nested more than ", limits::kDepth, " deep");
  }
  const Shape& shape = kShapes[static_cast<size_t>(node.op) - 1];
  const auto fits = [](size_t size, int wanted) { return wanted == kAny || size == wanted; };
  if (!fits(node.args.size(), shape.args) || !fits(node.values.size(), shape.values) ||
      !fits(node.numbers.size(), shape.numbers) || !fits(node.integers.size(), shape.integers) ||
      (node.op != Op::kColumn && !node.name.empty())) {
    return BadInput("the operation \"", shape.name, "\" has the wrong number of parts");
  }
  if (node.values.size() > limits::kLevels) {
    return BadInput("a list may have at most ", limits::kLevels, " values");
  }
  for (const Value& value : node.values) PRIVSQ_RETURN_IF_ERROR(CheckConstant(value));
  if (!std::all_of(node.numbers.begin(), node.numbers.end(),
                   [](double x) { return std::isfinite(x); })) {
    return BadInput("the operation \"", shape.name, "\" takes only finite numbers");
  }
  return absl::OkStatus();
}

}  // namespace privsq
