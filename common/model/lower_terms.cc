// Columns, constants, arithmetic and choices.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "common/model/limits.h"
#include "common/model/lowering.h"

namespace privsq {
namespace {

bool IsWhole(std::optional<Type> type) { return type != Type::kNumber; }

// A date plus or minus days is a date. Any other arithmetic on dates is on their days.
Type ResultType(Op op, const std::vector<Lowered>& args) {
  const auto dates =
      std::count_if(args.begin(), args.end(), [](const auto& x) { return x.type == Type::kDate; });
  const bool whole =
      std::all_of(args.begin(), args.end(), [](const auto& x) { return IsWhole(x.type); });
  if (!whole || op == Op::kDivide) return Type::kNumber;
  const bool shifted = op == Op::kAdd || (op == Op::kSubtract && args[0].type == Type::kDate);
  return dates == 1 && shifted ? Type::kDate : Type::kInteger;
}

}  // namespace

absl::StatusOr<Lowered> Lowering::Lower(const Expr& expr) {
  return Remember(terms_, expr, [&] { return MakeTerm(expr); });
}

absl::StatusOr<Lowered> Lowering::LowerNumber(const Expr& expr) {
  PRIVSQ_ASSIGN_OR_RETURN(Lowered term, Lower(expr));
  if (term.type == Type::kString)
    return BadInput(ToString(expr, 200), " is a string, where a number is needed");
  return term;
}

absl::StatusOr<Lowered> Lowering::MakeTerm(const Expr& expr) {
  const ExprNode& node = expr.node();
  switch (node.op) {
    case Op::kColumn:
      return Column(node.name);
    case Op::kConstant:
      return Constant(node.values[0]);
    case Op::kAdd:
    case Op::kSubtract:
    case Op::kMultiply:
    case Op::kDivide:
      return Arithmetic(node);
    case Op::kClamp:
    case Op::kAbs:
    case Op::kFloor:
    case Op::kTruncate:
    case Op::kSigmoid:
      return Function(node);
    case Op::kLeast:
    case Op::kGreatest:
    case Op::kCoalesce:
      return Fold(node);
    case Op::kIf: {
      PRIVSQ_ASSIGN_OR_RETURN(const Truth condition, LowerCondition(node.args[0], true));
      PRIVSQ_ASSIGN_OR_RETURN(Lowered then, Lower(node.args[1]));
      PRIVSQ_ASSIGN_OR_RETURN(Lowered otherwise, Lower(node.args[2]));
      return Choice(condition.node, std::move(then), std::move(otherwise));
    }
    case Op::kDatePart:
      return DatePartOf(node);
    case Op::kHash:
      return HashOf(node);
    case Op::kLookup:
      return LookupOf(node);
    case Op::kLevels:
    case Op::kBins:
    case Op::kListed: {
      PRIVSQ_ASSIGN_OR_RETURN(const NodeId group, LowerKey(expr));
      std::vector<double> indexes(graph_[group].groups);
      std::iota(indexes.begin(), indexes.end(), 0.0);
      return Lowered{.type = Type::kInteger, .number = graph_.Lookup({group}, std::move(indexes))};
    }
    default: {
      PRIVSQ_ASSIGN_OR_RETURN(const Truth holds, LowerCondition(expr, true));
      Lowered term{.type = Type::kBoolean, .number = graph_.Indicator(holds.node)};
      if (!holds.nullable) return term;
      PRIVSQ_ASSIGN_OR_RETURN(const Truth fails, LowerCondition(expr, false));
      term.missing = graph_.Not(graph_.Or({holds.node, fails.node}));
      return term;
    }
  }
}

absl::StatusOr<Lowered> Lowering::Column(const std::string& name) {
  if (const auto known = columns_.find(name); known != columns_.end()) return known->second;
  PRIVSQ_ASSIGN_OR_RETURN(const int column, graph_.schema().Find(name));
  const Field& source = field(column);
  Lowered term{.type = source.type, .missing = graph_.Missing(column), .column = column};
  graph_.AddWork(graph_.schema().fields.size());

  if (source.listed()) {
    term.levels = &source.levels;
    std::vector<double> numbers;
    std::vector<RankRange> ones;
    for (const Value& level : source.levels) {
      const auto rank = static_cast<int64_t>(numbers.size());
      numbers.push_back(AsNumber(level).value_or(rank));
      if (numbers.back() == 1) ones.push_back({rank, rank});
    }
    if (numbers.size() == 2 && ones.size() == 1 && numbers[0] + numbers[1] == 1) {
      term.number = graph_.Indicator(graph_.Member(column, std::move(ones), false));
    } else {
      // The same node as a key on this column, in which a missing cell has the last group.
      Node group = ByLevel(term);
      group.groups = static_cast<int32_t>(numbers.size());
      group.map.resize(numbers.size());
      std::iota(group.map.begin(), group.map.end(), 0);
      group.map.push_back(source.required ? 0 : group.groups++);
      numbers.resize(group.groups, numbers[0]);
      term.number = graph_.Lookup({graph_.Intern(std::move(group))}, std::move(numbers));
    }
  } else if (source.type != Type::kNumber && !source.open() && source.lowest_rank() == 0 &&
             source.highest_rank() == 1) {
    term.number = graph_.Indicator(graph_.Member(column, {{1, 1}}, false));
  } else if (!source.open()) {
    term.number = graph_.Intern({.step = Step::kValue,
                                 .column = column,
                                 .low = AsNumber(source.minimum).value_or(-INFINITY),
                                 .high = AsNumber(source.maximum).value_or(INFINITY),
                                 .whole = IsWhole(source.type)});
  }
  return columns_[name] = term;
}

Lowered Lowering::Constant(const Value& value) {
  Lowered term{.type = TypeOf(value), .number = graph_.Constant(AsNumber(value).value_or(0))};
  if (IsMissing(value)) {
    term.missing = kTrueNode;
    return term;
  }
  term.constant = value;
  if (term.type == Type::kString) {
    const std::vector<Value>*& levels = string_constants_[std::get<std::string>(value)];
    if (levels == nullptr)
      levels = level_lists_.emplace_back(std::make_unique<std::vector<Value>>(1, value)).get();
    term.levels = levels;
  }
  return term;
}

absl::StatusOr<Lowered> Lowering::Arithmetic(const ExprNode& node) {
  std::vector<Lowered> args;
  std::vector<NodeId> numbers;
  std::vector<NodeId> missing;
  for (const Expr& arg : node.args) {
    PRIVSQ_ASSIGN_OR_RETURN(args.emplace_back(), LowerNumber(arg));
    numbers.push_back(args.back().number);
    missing.push_back(args.back().missing);
  }
  Lowered term{.type = ResultType(node.op, args), .number = kOneNode};
  if (node.op == Op::kAdd) {
    term.number = graph_.Add(std::move(numbers));
  } else if (node.op == Op::kMultiply) {
    for (const NodeId factor : numbers)
      term.number = graph_.Binary(Step::kMultiply, term.number, factor);
  } else if (node.op == Op::kSubtract) {
    term.number = graph_.Binary(Step::kSubtract, numbers[0], numbers[1]);
  } else {
    term.number = graph_.Binary(Step::kDivide, numbers[0], numbers[1]);
    if (graph_[numbers[1]].low <= 0 && graph_[numbers[1]].high >= 0) {
      missing.push_back(graph_.Equal(numbers[1], graph_.Constant(0)));
    }
  }
  term.missing = graph_.Or(std::move(missing));
  // So that `age > 20 + 20` is as plain a test as `age > 40`.
  if (const Node& result = graph_[term.number];
      result.step == Step::kConstant && term.missing == kFalseNode) {
    const double number = result.numbers[0];
    if (term.type != Type::kDate) {
      term.constant = number;
    } else if (number >= Date::kFirst && number <= Date::kLast) {
      term.constant = Date{static_cast<int32_t>(number)};
    }
  }
  return term;
}

absl::StatusOr<Lowered> Lowering::Function(const ExprNode& node) {
  PRIVSQ_ASSIGN_OR_RETURN(const Lowered x, LowerNumber(node.args[0]));
  Lowered term{.type = IsWhole(x.type) ? Type::kInteger : Type::kNumber, .missing = x.missing};
  if (node.op == Op::kClamp) {
    if (node.numbers[0] > node.numbers[1])
      return BadInput("a clamp's low end is above its high end");
    term.number = graph_.Binary(Step::kMax, x.number, graph_.Constant(node.numbers[0]));
    term.number = graph_.Binary(Step::kMin, term.number, graph_.Constant(node.numbers[1]));
    if (x.type == Type::kDate) term.type = Type::kDate;
    if (!graph_[term.number].whole) term.type = Type::kNumber;
  } else if (node.op == Op::kAbs) {
    term.number = graph_.Unary(Step::kAbs, x.number);
  } else if (node.op == Op::kSigmoid) {
    term.number = graph_.Unary(Step::kSigmoid, x.number);
    term.type = Type::kNumber;
  } else {
    term.number = graph_.Unary(node.op == Op::kFloor ? Step::kFloor : Step::kTruncate, x.number);
    term.type = Type::kInteger;
  }
  return term;
}

absl::StatusOr<Lowered> Lowering::DatePartOf(const ExprNode& node) {
  PRIVSQ_ASSIGN_OR_RETURN(Lowered date, Lower(node.args[0]));
  PRIVSQ_RETURN_IF_ERROR(Coerce(date, {.type = Type::kDate}));
  if (date.type.value_or(Type::kDate) != Type::kDate)
    return BadInput(ToString(node.args[0], 200), " is not a date");
  if (node.integers[0] < 0 || node.integers[0] > static_cast<int>(DatePart::kDayOfWeek)) {
    return BadInput("there is no such part of a date");
  }
  const auto year = [](double days) -> double {
    return PartOf(Date{static_cast<int32_t>(std::clamp<double>(days, Date::kFirst, Date::kLast))},
                  DatePart::kYear);
  };
  const std::array<std::pair<double, double>, 5> ranges = {
      {{year(graph_[date.number].low), year(graph_[date.number].high)},
       {1, 4},
       {1, 12},
       {1, 31},
       {0, 6}}};
  const auto [low, high] = ranges[node.integers[0]];
  return Lowered{.type = Type::kInteger,
                 .number = graph_.Intern({.step = Step::kDatePart,
                                          .args = {date.number},
                                          .ranks = node.integers,
                                          .low = low,
                                          .high = high,
                                          .whole = true}),
                 .missing = date.missing};
}

absl::StatusOr<Lowered> Lowering::HashOf(const ExprNode& node) {
  PRIVSQ_ASSIGN_OR_RETURN(const Lowered x, Lower(node.args[0]));
  if (x.column < 0) return BadInput("only a column can be hashed");
  const int64_t bits = node.integers[4];
  if (bits < 1 || bits > 32) return BadInput("a hash has 1 to 32 bits");
  return Lowered{.type = Type::kInteger,
                 .number = graph_.Intern({.step = Step::kHash,
                                          .column = x.column,
                                          .ranks = node.integers,
                                          .high = std::ldexp(1.0, static_cast<int>(bits)) - 1,
                                          .whole = true}),
                 .missing = x.missing};
}

absl::StatusOr<Lowered> Lowering::LookupOf(const ExprNode& node) {
  if (node.args.size() > limits::kKeys)
    return BadInput("a lookup may have at most ", limits::kKeys, " keys");
  std::vector<NodeId> groups;
  double cells = 1;
  for (const Expr& key : node.args) {
    PRIVSQ_ASSIGN_OR_RETURN(groups.emplace_back(), LowerKey(key));
    cells *= graph_[groups.back()].groups;
  }
  if (cells != static_cast<double>(node.numbers.size())) {
    return BadInput("a lookup's keys have ", cells,
                    " cells (a key that can be missing has a group for that), but its table has ",
                    node.numbers.size(), " entries");
  }
  return Lowered{.type = Type::kNumber, .number = graph_.Lookup(std::move(groups), node.numbers)};
}

absl::StatusOr<Lowered> Lowering::Fold(const ExprNode& node) {
  Lowered result = Constant(Missing{});
  for (const Expr& arg : node.args) {
    PRIVSQ_ASSIGN_OR_RETURN(Lowered next, Lower(arg));
    if (!result.type) {
      result = std::move(next);
      continue;
    }
    PRIVSQ_RETURN_IF_ERROR(Coerce(next, result));
    PRIVSQ_RETURN_IF_ERROR(Coerce(result, next));
    const NodeId missing = graph_.And({result.missing, next.missing});
    PRIVSQ_ASSIGN_OR_RETURN(Lowered first, Choice(result.missing, next, result));
    if (node.op != Op::kCoalesce) {
      if (first.type == Type::kString)
        return BadInput(OpName(node.op), " takes numbers or dates, not strings");
      // Each side stands in for the other where that is missing. A side that is never missing
      // bounds the result, so LEAST(x, 100) is at most 100 even if x has no bound.
      const Step step = node.op == Op::kLeast ? Step::kMin : Step::kMax;
      const NodeId other =
          next.type ? graph_.If(next.missing, result.number, next.number) : result.number;
      first.number = graph_.Binary(step, first.number, other);
    }
    first.missing = missing;
    result = std::move(first);
    PRIVSQ_RETURN_IF_ERROR(graph_.CheckSize());
  }
  return result;
}

absl::StatusOr<Lowered> Lowering::Choice(NodeId condition, Lowered then, Lowered otherwise) {
  PRIVSQ_RETURN_IF_ERROR(Coerce(then, otherwise));
  PRIVSQ_RETURN_IF_ERROR(Coerce(otherwise, then));
  for (const Lowered* branch : {&then, &otherwise}) {
    if (branch->number < 0) {
      return BadInput("\"", field(branch->column).name,
                      "\" has no list of values, so it can only be compared with constants");
    }
  }
  Lowered term{.missing = graph_.Choose(condition, then.missing, otherwise.missing)};
  if (!then.type || !otherwise.type) {
    const Lowered& present = then.type ? then : otherwise;
    return Lowered{.type = present.type,
                   .number = present.number,
                   .missing = term.missing,
                   .levels = present.type == Type::kString ? present.levels : nullptr};
  }
  for (const Type apart : {Type::kString, Type::kDate}) {
    if ((then.type == apart) != (otherwise.type == apart)) {
      return BadInput("a choice mixes the types ", TypeName(*then.type), " and ",
                      TypeName(*otherwise.type));
    }
  }
  term.type = then.type == otherwise.type                     ? *then.type
              : IsWhole(then.type) && IsWhole(otherwise.type) ? Type::kInteger
                                                              : Type::kNumber;
  if (term.type == Type::kString) {
    auto levels = std::make_unique<std::vector<Value>>();
    std::map<Value, int32_t> places;
    for (const Lowered* branch : {&then, &otherwise}) {
      for (const Value& level : *branch->levels) {
        if (places.emplace(level, levels->size()).second) levels->push_back(level);
      }
    }
    then.number = Recode(then, places);
    otherwise.number = Recode(otherwise, places);
    term.levels = level_lists_.emplace_back(std::move(levels)).get();
  }
  term.number = graph_.If(condition, then.number, otherwise.number);
  return term;
}

absl::Status Lowering::Coerce(Lowered& term, const Lowered& other) {
  if (!term.constant || term.type != Type::kString ||
      other.type.value_or(Type::kString) == Type::kString) {
    return absl::OkStatus();
  }
  const std::string text = std::get<std::string>(*term.constant);
  std::optional<Value> value = ParseValue(text, *other.type);
  if (!value && other.type == Type::kInteger) value = ParseValue(text, Type::kNumber);
  if (!value) {
    return BadInput("'", text.substr(0, 200), "' is not of type ", TypeName(*other.type),
                    other.type == Type::kDate ? " (write 'YYYY-MM-DD')" : "");
  }
  term = Constant(*value);
  return absl::OkStatus();
}

NodeId Lowering::Recode(const Lowered& strings, const std::map<Value, int32_t>& all) {
  // Copying and comparing a string is far more work than a list entry.
  graph_.AddWork(64 * strings.levels->size());
  std::vector<double> places;
  bool same = true;
  for (const Value& level : *strings.levels) {
    places.push_back(all.at(level));
    same &= places.back() == static_cast<double>(places.size() - 1);
  }
  if (same) return strings.number;
  Node group = ByLevel(strings);
  group.groups = static_cast<int32_t>(places.size());
  group.map.resize(places.size() + 1);
  std::iota(group.map.begin(), group.map.end() - 1, 0);
  return graph_.Lookup({graph_.Intern(std::move(group))}, std::move(places));
}

}  // namespace privsq
