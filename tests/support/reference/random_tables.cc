#include "tests/support/reference/random_tables.h"

#include <algorithm>
#include <cmath>

namespace privsq::testing {
namespace {

Field Integers(int64_t low, int64_t high) {
  return {.type = Type::kInteger, .minimum = low, .maximum = high};
}

Field Categories(int64_t count) {
  Field field;
  // Not in byte order.
  for (int64_t i = 0; i < count; ++i) field.levels.emplace_back(absl::StrCat("v", count - i));
  return field;
}

std::string RandomText(Rng& rng) {
  std::string text = Pick<std::string>(rng, {"", "", "a long start that many share/"});
  for (int64_t left = Uniform(rng, 0, 3); left > 0; --left) {
    text += Pick<std::string>(rng, {"a", "b", "é", std::string(1, '\0')});
  }
  return text;
}

}  // namespace

int64_t Uniform(Rng& rng, int64_t low, int64_t high) {
  const uint64_t count = static_cast<uint64_t>(high) - low + 1;
  return static_cast<int64_t>(low + (count == 0 ? rng() : rng() % count));
}

Schema RandomSchema(Rng& rng) {
  const int64_t low = Uniform(rng, -40, 40);
  const auto day = static_cast<int32_t>(Uniform(rng, -40'000, 40'000));
  Schema schema;
  schema.fields = {
      {.type = Type::kBoolean},
      Integers(0, 1),
      Integers(low, low + Uniform(rng, 0, 8)),
      Integers(low, low + Pick<int64_t>(rng, {15, 16, 99, 127, 254, 255, 256, 1000})),
      Integers(-low, int64_t{1} << Uniform(rng, 10, 40)),
      {.type = Type::kInteger},
      {.type = Type::kInteger, .minimum = INT64_MAX - 9, .maximum = INT64_MAX},
      {.type = Type::kInteger, .levels = {int64_t{7}, int64_t{-2}, int64_t{30}}},
      {.type = Type::kNumber, .minimum = OneIn(rng, 2) ? 0.0 : -7.5, .maximum = 100.25},
      {.type = Type::kNumber},
      {.type = Type::kDate, .minimum = Date{day}, .maximum = Date{day + Pick<int>(rng, {9, 900})}},
      {.type = Type::kDate},
      Categories(Uniform(rng, 1, 6)),
      Categories(Uniform(rng, 2, 45)),
      Categories(Uniform(rng, 2, 400)),
      {.type = Type::kString},
  };
  for (int i = 0; i < 4; ++i) schema.fields.push_back(Pick(rng, schema.fields));
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    schema.fields[i].name = absl::StrCat("c", i);
    schema.fields[i].required = OneIn(rng, 2);
  }
  return schema;
}

Value RandomValue(Rng& rng, const Field& field) {
  if (field.open()) return RandomText(rng);
  int64_t low = field.lowest_rank();
  int64_t high = field.highest_rank();
  if (field.ordered() && field.type == Type::kNumber) {
    // Products of these neither overflow nor become denormal.
    const double scale = Pick<double>(rng, {1, 0.25, 0.001, field.bounded() ? 0.1 : 1e12});
    const double number = static_cast<double>(Uniform(rng, -20, 120)) * scale;
    return field.ValueOfRank(std::clamp(RankOfNumber(number), low, high));
  }
  if (OneIn(rng, 8)) return field.ValueOfRank(OneIn(rng, 2) ? low : high);
  if (field.ordered() && low < 0 && high > 1000 && OneIn(rng, 2)) {
    low = std::max<int64_t>(low, -10);
    high = 10;
  }
  return field.ValueOfRank(Uniform(rng, low, high));
}

std::vector<Row> RandomRows(Rng& rng, const Schema& schema, int64_t count) {
  std::vector<Row> rows(count);
  for (Row& row : rows) {
    for (const Field& field : schema.fields) {
      row.push_back(!field.required && OneIn(rng, 5) ? Value() : RandomValue(rng, field));
    }
  }
  return rows;
}

Table TableOfPicks(const Schema& schema, const std::vector<Row>& rows,
                   std::span<const int32_t> picks) {
  const Table few = Table::FromRows(schema, rows).value();
  std::vector<Cells> columns(schema.fields.size());
  for (int column = 0; column < columns.size(); ++column) {
    const Cells source = few.Read(column, 0, few.rows());
    for (const int32_t pick : picks) {
      if (!source.ranks.empty()) columns[column].ranks.push_back(source.ranks[pick]);
      if (!source.texts.empty()) columns[column].texts.push_back(source.texts[pick]);
      if (!source.missing.empty()) columns[column].missing.push_back(source.missing[pick]);
    }
  }
  return Table::FromColumns(schema, columns).value();
}

}  // namespace privsq::testing
