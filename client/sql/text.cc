#include "client/sql/text.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/stats/grouping.h"
#include "common/model/printable.h"

namespace privsq::sql {
namespace {

constexpr size_t kMostResults = 4096;

std::vector<absl::string_view> Characters(absl::string_view text) {
  std::vector<absl::string_view> characters;
  for (size_t first = 0, last = 1; first < text.size(); first = last++) {
    while (last < text.size() && (text[last] & 0xc0) == 0x80) ++last;
    characters.push_back(text.substr(first, last - first));
  }
  return characters;
}

// A mismatch goes back only to the last %, which is enough.
bool Matches(absl::string_view whole_text, const std::vector<absl::string_view>& pattern) {
  const std::vector<absl::string_view> text = Characters(whole_text);
  size_t t = 0;
  size_t p = 0;
  std::optional<std::pair<size_t, size_t>> retry;
  while (t < text.size()) {
    const bool escaped = p + 1 < pattern.size() && pattern[p] == "\\";
    if (p < pattern.size() && pattern[p] == "%") {
      retry = {t, ++p};
    } else if (p < pattern.size() && (pattern[p] == "_" || pattern[p + escaped] == text[t])) {
      ++t;
      p += 1 + escaped;
    } else if (retry) {
      t = ++retry->first;
      p = retry->second;
    } else {
      return false;
    }
  }
  return std::all_of(pattern.begin() + p, pattern.end(), [](auto rest) { return rest == "%"; });
}

// Characters `first` (from 1) up to but not including `last`.
std::string Slice(absl::string_view text, double first, double last) {
  std::string slice;
  double place = 1;
  for (const absl::string_view character : Characters(text)) {
    if (place >= first && place < last) absl::StrAppend(&slice, character);
    ++place;
  }
  return slice;
}

// On an open column, a prefix is a range in byte order.
absl::StatusOr<Bound> OpenLike(const Bound& x, std::string pattern, bool any_case) {
  const size_t special = pattern.find_first_of("%_\\");
  if (!any_case && special == std::string::npos) return Bound{x.expr == pattern, Type::kBoolean};
  if (any_case || pattern.find_first_not_of('%', special) != std::string::npos) {
    return BadInput(ToString(x.expr), " has no public list of values, so it takes only a prefix, ",
                    "as in LIKE 'San %'");
  }
  pattern.resize(special);
  if (pattern.empty()) return Bound{x.expr >= pattern, Type::kBoolean};
  // No character comes after U+10FFFF, which is itself never assigned.
  return Bound{x.expr >= pattern && x.expr <= pattern + "\U0010FFFF", Type::kBoolean};
}

}  // namespace

absl::StatusOr<Bound> MapValues(const Schema& schema, const Bound& x, Type type,
                                absl::FunctionRef<Value(const Value&)> function) {
  if (const std::optional<Value> constant = ConstantOf(x)) {
    return Bound{IsMissing(*constant) ? *constant : function(*constant), type};
  }
  if (x.noisy) return BadInput("an aggregate cannot be used as text");
  const absl::StatusOr<Grouping> groups = MakeGrouping(schema, {.value = x.expr});
  if (!groups.ok() || !groups->open_column.empty()) {
    return BadInput("this needs a public list of values, which ", ToString(x.expr, 80), " lacks");
  }
  std::map<Value, size_t> places;
  std::vector<Expr> results;
  std::vector<std::vector<Value>> sources;
  for (size_t i = 0; i < groups->labels.size(); ++i) {
    const Value& label = groups->labels[i];
    const Value result = IsMissing(label) || groups->others == i ? Missing{} : function(label);
    if (IsMissing(result)) continue;
    const auto [place, added] = places.emplace(result, results.size());
    if (added) results.emplace_back(result);
    sources.resize(results.size());
    sources[place->second].push_back(label);
  }
  if (results.size() > kMostResults)
    return BadInput("this has more than ", kMostResults, " values");
  if (type == Type::kBoolean && places.size() == 2) {
    return Bound{In(x.expr, sources[places[true]]), type};
  }
  std::vector<Expr> conditions;
  for (std::vector<Value>& values : sources) conditions.push_back(In(x.expr, std::move(values)));
  results.emplace_back(Value());
  return Bound{FirstThatHolds(conditions, results), type};
}

absl::StatusOr<Bound> Like(const Schema& schema, const Bound& x, const Bound& pattern,
                           bool any_case) {
  const Value constant = ConstantOf(pattern).value_or(Missing{});
  if (x.type != Type::kString || TypeOf(constant) != Type::kString) {
    return BadInput("LIKE takes text, and a pattern in single quotes");
  }
  const auto folded = [&](const Value& text) {
    return any_case ? absl::AsciiStrToLower(ToString(text)) : ToString(text);
  };
  const std::string text = folded(constant);
  const Field* field = FieldOf(schema, x.expr);
  if (field != nullptr && field->open()) return OpenLike(x, text, any_case);
  const std::vector<absl::string_view> characters = Characters(text);
  return MapValues(schema, x, Type::kBoolean,
                   [&](const Value& value) { return Value(Matches(folded(value), characters)); });
}

absl::StatusOr<Bound> Concatenate(const Schema& schema, const Bound& a, const Bound& b) {
  const std::optional<Value> before = ConstantOf(a);
  const std::optional<Value> constant = before ? before : ConstantOf(b);
  if (!constant) return BadInput("one side of || must be a constant; group by both values instead");
  if (IsMissing(*constant)) return Literal(Missing{});
  return MapValues(schema, before ? b : a, Type::kString, [&](const Value& value) {
    return Value(before ? ToString(*constant) + ToString(value)
                        : ToString(value) + ToString(*constant));
  });
}

std::optional<absl::StatusOr<Bound>> TextFunction(const Schema& schema, const std::string& name,
                                                  const std::vector<Bound>& args) {
  static const auto* const kMostNumbers = new std::map<std::string, size_t>{
      {"lower", 0}, {"upper", 0}, {"btrim", 0},  {"length", 0},
      {"left", 1},  {"right", 1}, {"substr", 2}, {"substring", 2}};
  const auto known = kMostNumbers->find(name);
  if (known == kMostNumbers->end()) return std::nullopt;
  std::vector<double> numbers;
  for (size_t i = 1; i < args.size(); ++i) {
    numbers.push_back(AsNumber(ConstantOf(args[i]).value_or(Missing{})).value_or(NAN));
  }
  if (args.empty() || args[0].type != Type::kString || numbers.size() > known->second ||
      numbers.empty() != (known->second == 0) ||
      std::ranges::any_of(numbers, [](double n) { return std::isnan(n); })) {
    return BadInput(absl::AsciiStrToUpper(name), " takes text",
                    known->second > 0 ? " and constant positions" : " alone");
  }
  const Type type = name == "length" ? Type::kInteger : Type::kString;
  return MapValues(schema, args[0], type, [&](const Value& value) -> Value {
    const std::string text = ToString(value);
    const auto length = static_cast<int64_t>(Characters(text).size());
    if (name == "lower") return absl::AsciiStrToLower(text);
    if (name == "upper") return absl::AsciiStrToUpper(text);
    if (name == "btrim") return std::string(absl::StripAsciiWhitespace(text));
    if (name == "length") return length;
    const double n = numbers[0];
    if (name == "left") return Slice(text, 1, (n < 0 ? length + n : n) + 1);
    if (name == "right") return Slice(text, (n < 0 ? -n : length - n) + 1, INFINITY);
    return Slice(text, n, numbers.size() > 1 ? n + numbers[1] : INFINITY);
  });
}

}  // namespace privsq::sql
