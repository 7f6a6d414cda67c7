#include "common/model/schema.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "common/model/limits.h"

namespace privsq {
namespace {

// The rank of a value in an ordered column of its own type.
int64_t OrderedRank(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return *integer;
  if (const auto* number = std::get_if<double>(&value)) return RankOfNumber(*number);
  return static_cast<int64_t>(AsNumber(value).value_or(0));
}

int64_t LargestRank(Type type) {
  if (type == Type::kInteger) return INT64_MAX;
  if (type == Type::kNumber) return RankOfNumber(std::numeric_limits<double>::max());
  return type == Type::kDate ? Date::kLast : 1;
}

absl::Status CheckValue(const Field& field, const Value& value) {
  if (TypeOf(value) != field.type) {
    return BadInput(ToString(value), " is not of type ", TypeName(field.type));
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    if (text->size() <= limits::kTextBytes) return absl::OkStatus();
    return BadInput("a value is longer than ", limits::kTextBytes, " bytes");
  }
  const double number = *AsNumber(value);
  if (!std::isfinite(number) ||
      (field.type == Type::kDate && (number < Date::kFirst || number > Date::kLast))) {
    return BadInput("a bound or enum value is out of range");
  }
  return absl::OkStatus();
}

absl::Status CheckField(const Field& field) {
  for (const Value* bound : {&field.minimum, &field.maximum}) {
    if (IsMissing(*bound)) continue;
    if (field.type == Type::kString || field.type == Type::kBoolean) {
      return BadInput("a ", TypeName(field.type), " takes no minimum or maximum");
    }
    PRIVSQ_RETURN_IF_ERROR(CheckValue(field, *bound));
  }
  if (!IsMissing(field.minimum) && !IsMissing(field.maximum) && field.maximum < field.minimum) {
    return BadInput("its minimum ", ToString(field.minimum), " is above its maximum ",
                    ToString(field.maximum));
  }
  if (field.levels.size() > limits::kLevels) {
    return BadInput("its enum has more than ", limits::kLevels, " values");
  }
  for (const Value& level : field.levels) PRIVSQ_RETURN_IF_ERROR(CheckValue(field, level));
  std::vector<Value> sorted = field.levels;
  std::sort(sorted.begin(), sorted.end());
  if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end()) {
    return BadInput("its enum lists ", ToString(*twice), " twice");
  }
  if (field.max_length && (*field.max_length < 1 || *field.max_length > limits::kTextBytes)) {
    return BadInput("its maxLength must be from 1 to ", limits::kTextBytes);
  }
  return absl::OkStatus();
}

}  // namespace

bool Field::bounded() const {
  return listed() || type == Type::kBoolean || (!IsMissing(minimum) && !IsMissing(maximum));
}

int64_t Field::lowest_rank() const {
  if (listed() || type == Type::kBoolean || type == Type::kString) return 0;
  if (!IsMissing(minimum)) return OrderedRank(minimum);
  if (type == Type::kInteger) return INT64_MIN;
  return type == Type::kDate ? Date::kFirst : -LargestRank(type);
}

int64_t Field::highest_rank() const {
  if (listed()) return static_cast<int64_t>(levels.size()) - 1;
  return IsMissing(maximum) ? LargestRank(type) : OrderedRank(maximum);
}

Value Field::ValueOfRank(int64_t rank) const {
  if (listed()) return levels[rank];
  switch (type) {
    case Type::kInteger:
      return rank;
    case Type::kNumber:
      return NumberOfRank(rank);
    case Type::kBoolean:
      return rank != 0;
    case Type::kDate:
      return Date{static_cast<int32_t>(rank)};
    default:
      return Missing{};
  }
}

std::optional<int64_t> Field::RankOf(const Value& value) const {
  if (open() || TypeOf(value) != type) return std::nullopt;
  if (!listed()) return OrderedRank(value);
  const auto level = std::find(levels.begin(), levels.end(), value);
  if (level == levels.end()) return std::nullopt;
  return level - levels.begin();
}

absl::StatusOr<int> Schema::Find(absl::string_view name) const {
  int similar = -1;
  int similar_count = 0;
  for (int i = 0; i < fields.size(); ++i) {
    if (fields[i].name == name) return i;
    if (absl::EqualsIgnoreCase(fields[i].name, name)) {
      similar = i;
      ++similar_count;
    }
  }
  if (similar_count == 1) return similar;

  constexpr size_t kShown = 30;
  std::vector<absl::string_view> names;
  for (const Field& field : fields) {
    if (absl::StartsWith(field.name, name)) names.emplace_back(field.name);
  }
  const bool near = !names.empty();
  if (!near) {
    for (const Field& field : fields) names.emplace_back(field.name);
  }
  if (names.size() > kShown) {
    names.resize(kShown);
    names.emplace_back("...");
  }
  return BadInput("there is no column \"", name.substr(0, 200), "\"; ",
                  near ? "did you mean \"" : "the columns are \"", absl::StrJoin(names, "\", \""),
                  near ? "\"?" : "\"");
}

absl::Status Schema::Validate() const {
  if (fields.empty()) return BadInput("the schema has no fields");
  if (fields.size() > limits::kColumns) {
    return BadInput("the schema has more than ", limits::kColumns, " fields");
  }
  absl::flat_hash_set<absl::string_view> names;
  for (const Field& field : fields) {
    if (field.name.empty()) return BadInput("field ", names.size() + 1, " has no name");
    if (!names.insert(field.name).second) {
      return BadInput("the schema has two fields named \"", field.name, "\"");
    }
    PRIVSQ_RETURN_IF_ERROR(Within(absl::StrCat("field \"", field.name, "\""), CheckField(field)));
  }
  return absl::OkStatus();
}

}  // namespace privsq
