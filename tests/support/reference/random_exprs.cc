#include "tests/support/reference/random_exprs.h"

#include <algorithm>
#include <cmath>

namespace privsq::testing {
namespace {

bool IsNumeric(const Field& field) {
  return field.type != Type::kString && field.type != Type::kDate;
}

// Whether a double holds each of its values.
bool FitsDouble(const Field& field) {
  return field.type != Type::kInteger || (field.bounded() && field.highest_rank() < 1LL << 53);
}

}  // namespace

int RandomExprs::ColumnWhere(const std::function<bool(const Field&)>& fits) {
  while (true) {
    const auto column = static_cast<int>(Uniform(rng_, 0, std::ssize(schema_.fields) - 1));
    if (!fits || fits(schema_.fields[column])) return column;
  }
}

Value RandomExprs::ConstantFor(int column) {
  const Value seen =
      rows_.empty() ? Value() : rows_[Uniform(rng_, 0, std::ssize(rows_) - 1)][column];
  return IsMissing(seen) || OneIn(rng_, 4) ? RandomValue(rng_, schema_.fields[column]) : seen;
}

std::vector<Value> RandomExprs::SortedConstants(int column) {
  std::vector<Value> values(Uniform(rng_, 1, OneIn(rng_, 3) ? 400 : 8));
  for (Value& value : values) value = ConstantFor(column);
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

std::vector<Expr> RandomExprs::Several(Expr (RandomExprs::*make)(int), int depth) {
  std::vector<Expr> items;
  for (int64_t left = Uniform(rng_, 1, 3); left > 0; --left) items.push_back((this->*make)(depth));
  return items;
}

Expr RandomExprs::Compare(const Expr& a, const Expr& b) {
  return Pick<Expr>(rng_, {a == b, a != b, a<b, a <= b, a> b, a >= b});
}

Expr RandomExprs::ColumnTest() {
  const int column = ColumnWhere(nullptr);
  const Field& field = schema_.fields[column];
  switch (Uniform(rng_, 0, 7)) {
    case 0:
      return IsNull(Named(column));
    case 1: {
      std::vector<Value> values = SortedConstants(column);
      if (OneIn(rng_, 8)) values.emplace_back();
      return In(Named(column), std::move(values));
    }
    case 2:
      if (field.open()) return Compare(ConstantFor(column), Named(column));
      return Compare(Named(column), Named(ColumnWhere([&](const Field& other) {
                       return other.type == field.type && other.listed() == field.listed();
                     })));
    case 3:
      return Compare(Named(ColumnWhere(IsNumeric)), static_cast<double>(Uniform(rng_, -9, 9)) / 2);
    case 4:
      return Named(ColumnWhere([](const Field& other) { return other.type == Type::kBoolean; }));
    default:
      return Compare(Named(column), ConstantFor(column));
  }
}

Expr RandomExprs::Condition(int depth) {
  if (depth-- <= 0) return ColumnTest();
  switch (Uniform(rng_, 0, 9)) {
    case 0:
      return !Condition(depth);
    case 1:
    case 2:
      return All(Several(&RandomExprs::Condition, depth));
    case 3:
      return Any(Several(&RandomExprs::Condition, depth));
    case 4:
      return Parity(Several(&RandomExprs::Condition, depth));
    case 5:
      return Compare(Number(depth), Number(depth));
    case 6:
      return OneIn(rng_, 2) ? IsNull(Number(depth)) : In(Number(depth), {1.0, 2.5, int64_t{7}});
    case 7:
      return OneIn(rng_, 2) ? Compare(AnyDate(depth), AnyDate(depth))
                            : Compare(AnyText(depth), AnyText(depth));
    case 8:
      return If(Condition(depth), Condition(depth), OneIn(rng_, 4) ? Value() : Condition(depth));
    default:
      return ColumnTest();
  }
}

Expr RandomExprs::Leaf() {
  if (OneIn(rng_, 4)) return Pick<Expr>(rng_, {0, 1, -3, 10, 0.5, -0.1});
  const int column = ColumnWhere(IsNumeric);
  return FitsDouble(schema_.fields[column]) ? Named(column) : Named(column) * 0.125;
}

Expr RandomExprs::AnyDate(int depth) {
  const Expr date =
      Named(ColumnWhere([](const Field& field) { return field.type == Type::kDate; }));
  if (depth <= 0 || OneIn(rng_, 2)) return date;
  return OneIn(rng_, 2) ? date + Uniform(rng_, -40, 40) : Coalesce({date, AnyDate(depth - 1)});
}

Expr RandomExprs::AnyText(int depth) {
  const Expr text = Named(ColumnWhere([](const Field& field) {
    return field.type == Type::kString && field.listed() && field.levels.size() < 50;
  }));
  if (depth <= 0) return text;
  return If(Condition(depth - 1), OneIn(rng_, 2) ? "other" : text, AnyText(depth - 1));
}

Expr RandomExprs::Number(int depth) {
  if (depth-- <= 0) return Leaf();
  switch (Uniform(rng_, 0, 12)) {
    case 0:
      return Total(Several(&RandomExprs::Number, depth));
    case 1:
      return Number(depth) - Number(depth);
    case 2:
      return Number(depth) * Number(depth);
    case 3:
      return Number(depth) / Number(depth);
    case 4:
      return Pick(rng_,
                  std::vector{Least, Greatest, Coalesce})(Several(&RandomExprs::Number, depth));
    case 5:
      return Pick(rng_, std::vector{Abs, Floor, Truncate})(Number(depth));
    case 6:
      return Clamp(Number(depth), -3, Pick<double>(rng_, {4, 20.5}));
    case 7:
      return If(Condition(depth), Number(depth), Number(depth));
    case 8:
      return Condition(depth);
    case 9:
      return Extract(static_cast<DatePart>(Uniform(rng_, 0, 4)), AnyDate(depth));
    case 10:
      return Hash(Named(ColumnWhere(nullptr)), {rng_(), rng_(), rng_(), rng_()},
                  static_cast<int>(Uniform(rng_, 1, 32)));
    default: {
      std::vector<Key> keys = {AnyKey(depth)};
      if (reference_.Groups(keys[0]) < 20 && OneIn(rng_, 2)) keys.push_back(AnyKey(0));
      std::vector<double> table(reference_.Groups(keys[0]) *
                                (keys.size() == 2 ? reference_.Groups(keys[1]) : 1));
      for (double& entry : table) entry = static_cast<double>(Uniform(rng_, -30, 30)) / 10;
      return Leaf() + Lookup(keys, std::move(table));
    }
  }
}

Key RandomExprs::SometimesMerged(const Key& key) {
  if (!OneIn(rng_, 3)) return key;
  std::vector<int32_t> merged(reference_.Groups(key));
  const int64_t last = Uniform(rng_, 0, 6);
  for (int32_t& group : merged) group = static_cast<int32_t>(Uniform(rng_, 0, last));
  return key.Merged(merged);
}

Key RandomExprs::ColumnKey(int column) {
  const Field& field = schema_.fields[column];
  const bool few = !field.open() && (field.listed() || field.type != Type::kNumber) &&
                   static_cast<uint64_t>(field.highest_rank()) - field.lowest_rank() <= 400;
  if (few && !OneIn(rng_, 4)) return SometimesMerged(Named(column));
  std::vector<Value> values = SortedConstants(column);
  if (field.type != Type::kString && !OneIn(rng_, 3)) {
    return SometimesMerged(Key::Bins(Named(column), std::move(values)));
  }
  std::ranges::reverse(values);
  return SometimesMerged(Key::Listed(Named(column), std::move(values)));
}

Key RandomExprs::AnyKey(int depth) {
  if (depth-- <= 0 || OneIn(rng_, 2)) return ColumnKey(ColumnWhere(nullptr));
  switch (Uniform(rng_, 0, 4)) {
    case 0:
      return SometimesMerged(Condition(depth));
    case 1:
      return SometimesMerged(Floor(Clamp(Number(depth), -2, 5)));
    case 2:
      return SometimesMerged(Key::Bins(Number(depth), {-1.5, 0.0, int64_t{1}, 2.5, 1e6}));
    case 3:
      return SometimesMerged(Key::Listed(Number(depth), {int64_t{1}, 0.0, 0.5}));
    default:
      return SometimesMerged(AnyText(depth));
  }
}

Statistic RandomExprs::AnyStatistic(int depth) {
  Statistic statistic = Count();
  if (OneIn(rng_, 2)) {
    Expr value = OneIn(rng_, 3) ? Leaf() - Uniform(rng_, 0, 1) : Number(depth);
    if (OneIn(rng_, 4)) value = Leaf();
    const ExprType type = TypeOf(schema_, value).value();
    statistic = Sum(type.low > -1e30 && type.high < 1e30 ? value : Clamp(value, -50, 1000.5));
  }
  if (!OneIn(rng_, 3)) statistic = statistic.Where(Condition(depth));
  int64_t cells = 1;
  for (int64_t left = Uniform(rng_, 0, 3); left > 0 && cells < 100; --left) {
    statistic = statistic.By(AnyKey(depth));
    cells *= reference_.Groups(statistic.keys.back());
  }
  return statistic;
}

}  // namespace privsq::testing
