#include "tests/support/reference/reference.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "absl/numeric/int128.h"
#include "absl/time/civil_time.h"

namespace privsq::testing {
namespace {

double Number(const Value& value) { return AsNumber(value).value(); }

// Holds every 64-bit integer and every double exactly.
long double Exact(const Value& value) {
  const auto* integer = std::get_if<int64_t>(&value);
  return integer != nullptr ? static_cast<long double>(*integer) : Number(value);
}

bool Less(const Value& a, const Value& b) {
  return TypeOf(a) == Type::kString ? a < b : Exact(a) < Exact(b);
}
bool Equal(const Value& a, const Value& b) {
  return TypeOf(a) == Type::kString ? a == b : Exact(a) == Exact(b);
}
bool IsTrueValue(const Value& value) { return !IsMissing(value) && Number(value) != 0; }

Value Computed(const Value& value) {
  return IsMissing(value) || TypeOf(value) == Type::kString ? value : Value(Number(value));
}

Value Connect(const std::vector<Value>& args, bool decisive) {
  bool unknown = false;
  for (const Value& arg : args) {
    if (!IsMissing(arg) && IsTrueValue(arg) == decisive) return decisive;
    unknown |= IsMissing(arg);
  }
  return unknown ? Value() : Value(!decisive);
}

Value Choose(Op op, const std::vector<Value>& args) {
  Value best;
  for (const Value& arg : args) {
    if (IsMissing(arg)) continue;
    if (IsMissing(best) || (op == Op::kLeast && Less(arg, best)) ||
        (op == Op::kGreatest && Less(best, arg))) {
      best = arg;
    }
  }
  return Computed(best);
}

Value InList(const Value& x, const std::vector<Value>& values) {
  std::vector<Value> tests;
  tests.reserve(values.size());
  for (const Value& value : values) tests.push_back(IsMissing(value) ? Value() : Equal(x, value));
  return Connect(tests, true);
}

double PartOfDays(double days, DatePart part) {
  const absl::CivilDay day = absl::CivilDay(1970, 1, 1) +
                             static_cast<int>(std::clamp<double>(days, Date::kFirst, Date::kLast));
  switch (part) {
    case DatePart::kYear:
      return static_cast<double>(day.year());
    case DatePart::kQuarter:
      return std::ceil(day.month() / 3.0);
    case DatePart::kMonth:
      return day.month();
    case DatePart::kDay:
      return day.day();
    default:
      return (static_cast<int>(absl::GetWeekday(day)) + 1) % 7;
  }
}

// The operations whose result is missing if an argument is, given that none is.
Value Strict(const ExprNode& node, const std::vector<Value>& args) {
  double result = node.op == Op::kMultiply ? 1 : 0;
  switch (node.op) {
    case Op::kEqual:
      return Equal(args[0], args[1]);
    case Op::kNotEqual:
      return !Equal(args[0], args[1]);
    case Op::kLess:
      return Less(args[0], args[1]);
    case Op::kLessOrEqual:
      return !Less(args[1], args[0]);
    case Op::kIn:
      return InList(args[0], node.values);
    case Op::kNot:
      return !IsTrueValue(args[0]);
    case Op::kParity:
      return std::ranges::count_if(args, IsTrueValue) % 2 == 1;
    case Op::kAdd:
      for (const Value& arg : args) result += Number(arg);
      return result;
    case Op::kMultiply:
      for (const Value& arg : args) result *= Number(arg);
      return result;
    case Op::kSubtract:
      return Number(args[0]) - Number(args[1]);
    case Op::kDivide:
      return Number(args[1]) == 0 ? Value() : Value(Number(args[0]) / Number(args[1]));
    case Op::kClamp:
      return std::clamp(Number(args[0]), node.numbers[0], node.numbers[1]);
    case Op::kAbs:
      return std::abs(Number(args[0]));
    case Op::kFloor:
      return std::floor(Number(args[0]));
    case Op::kTruncate:
      return std::trunc(Number(args[0]));
    case Op::kSigmoid:
      return 1 / (1 + std::exp(-Number(args[0])));
    case Op::kDatePart:
      return PartOfDays(Number(args[0]), static_cast<DatePart>(node.integers[0]));
    default:
      throw std::logic_error("the reference does not know this operation");
  }
}

}  // namespace

Value Reference::Evaluate(const Expr& expr, const Row& row) {
  const ExprNode& node = expr.node();
  if (node.op == Op::kColumn) return row[schema_.Find(node.name).value()];
  if (node.op == Op::kConstant) return node.values[0];
  if (node.op >= Op::kLevels) return static_cast<double>(GroupOf(expr, row));
  if (node.op == Op::kLookup) {
    return node.numbers.at(CellOf(std::vector<Key>(node.args.begin(), node.args.end()), row));
  }
  std::vector<Value> args;
  args.reserve(node.args.size());
  for (const Expr& arg : node.args) args.push_back(Evaluate(arg, row));
  switch (node.op) {
    case Op::kIsMissing:
      return IsMissing(args[0]);
    case Op::kAnd:
    case Op::kOr:
      return Connect(args, node.op == Op::kOr);
    case Op::kLeast:
    case Op::kGreatest:
    case Op::kCoalesce:
      return Choose(node.op, args);
    case Op::kIf:
      return Computed(args[IsTrueValue(args[0]) ? 1 : 2]);
    default:
      if (std::ranges::any_of(args, IsMissing)) return Missing{};
      return node.op == Op::kHash ? HashOf(node, args[0]) : Strict(node, args);
  }
}

Value Reference::HashOf(const ExprNode& node, const Value& value) const {
  const Field& field = schema_.fields[schema_.Find(node.args[0].node().name).value()];
  const uint64_t x =
      field.open() ? Fingerprint(std::get<std::string>(value)) : field.RankOf(value).value();
  const std::vector<int64_t>& seed = node.integers;
  const absl::uint128 sum =
      absl::MakeUint128(seed[0], seed[1]) * x + absl::MakeUint128(seed[2], seed[3]);
  return static_cast<double>(sum >> static_cast<int>(128 - seed[4]));
}

const std::vector<Value>& Reference::UnmergedLabels(const Key& key) {
  auto known = labels_.find(&key.expr().node());
  if (known == labels_.end()) {
    ExprNode unmerged = key.expr().node();
    unmerged.integers.clear();
    std::vector<Value> labels = GroupLabels(schema_, Expr(std::move(unmerged))).value();
    known = labels_.emplace(&key.expr().node(), std::pair(key, std::move(labels))).first;
  }
  return known->second.second;
}

int64_t Reference::Groups(const Key& key) {
  const std::vector<int64_t>& merged = key.expr().node().integers;
  return merged.empty() ? std::ssize(UnmergedLabels(key)) : std::ranges::max(merged) + 1;
}

int64_t Reference::GroupOf(const Key& key, const Row& row) {
  const ExprNode& node = key.expr().node();
  const Value value = Evaluate(key.source(), row);
  const auto same = [&](const Value& other) {
    return IsMissing(value) || IsMissing(other) ? value == other : Equal(value, other);
  };
  int64_t group = 0;
  if (IsMissing(value) || node.op == Op::kLevels) {
    const std::vector<Value>& labels = UnmergedLabels(key);
    group = std::ranges::find_if(labels, same) - labels.begin();
    if (group == labels.size()) throw std::logic_error("no group holds " + ToString(value));
  } else if (node.op == Op::kBins) {
    group = std::ranges::count_if(node.values, [&](const Value& e) { return !Less(value, e); });
  } else {
    group = std::ranges::find_if(node.values, same) - node.values.begin();
  }
  return node.integers.empty() ? group : node.integers.at(group);
}

int64_t Reference::CellOf(std::span<const Key> keys, const Row& row) {
  int64_t cell = 0;
  for (const Key& key : keys) cell = cell * Groups(key) + GroupOf(key, row);
  return cell;
}

std::vector<int64_t> Reference::Sums(const Statistic& statistic, const Grid& grid,
                                     std::span<const Row> rows, std::span<const int64_t> repeats) {
  int64_t cells = 1;
  for (const Key& key : statistic.keys) cells *= Groups(key);
  std::vector<int64_t> sums(cells);
  for (size_t i = 0; i < rows.size(); ++i) {
    const Value value = Evaluate(statistic.value, rows[i]);
    if (IsMissing(value) || !IsTrueValue(Evaluate(statistic.filter, rows[i]))) continue;
    // Not clamped, so that a range that is too narrow shows. A condition's grid is that of a count.
    const auto steps = static_cast<int64_t>(std::nearbyint(Number(value) / grid.unit));
    sums[CellOf(statistic.keys, rows[i])] += steps * (repeats.empty() ? 1 : repeats[i]);
  }
  return sums;
}

}  // namespace privsq::testing
